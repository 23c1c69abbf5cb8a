// Reverse-mode differentiation. The cotangent of a value is the gradient of the result with respect
// to it. Each primitive's `pull` records, in the same graph, how its inputs' cotangents follow from
// its outputs'. So gradients are planned and run like any other program.
#pragma once

#include <algorithm>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/transforms/recomputation.hpp"

namespace leftinv::detail {

class Pullback {
 public:
  // Differentiates with respect to the unfrozen parameters and to the values `sources`.
  LEFTINV_SETUP Pullback(Builder& builder, const std::vector<View>& sources)
      : builder_(builder),
        recomputation_(builder),
        sources_(sources),
        instructions_(builder.graph().instruction_count()),
        active_(builder.graph().value_count()),
        cotangents_(active_.size()) {
    const Graph& graph = builder.graph();
    for (const View& source : sources) active_[source.value] = true;
    for (int index = 0; index < graph.value_count(); ++index) {
      const Value& value = graph.value(index);
      if (value.arena == Arena::stored && value.phase == Phase::prepared) active_[index] = true;
      if (value.producer == nothing) continue;
      for (const View& input : graph.instruction(value.producer).inputs) {
        if (is_active(input)) active_[index] = true;
      }
    }
  }

  // The values inside `segments` are computed again instead of being kept.
  LEFTINV_SETUP void run(const View& output, const Rows& output_seed,
                         std::vector<Segment> segments = {}) {
    accumulate(output, output_seed);
    for (int index = instructions_; index-- > 0;) {
      for (; !segments.empty() && segments.back().end > index; segments.pop_back()) {
        recomputation_.replay(segments.back());
      }
      current_ = builder_.graph().instruction(index);
      bool reached = false;
      for (int i = 0; i < current_.outputs; ++i) reached |= has(current_.first_output + i);
      if (!reached) continue;
      if (current_.primitive->pull == nullptr)
        fail(current_.primitive->name, ": expected a first derivative, found a second");
      current_.primitive->pull(*this);
      for (int i = 0; i < current_.outputs; ++i) forget(current_.first_output + i);
    }
  }

  // Whether the value has a cotangent. A block that the loss never reads has none, and may be
  // recorded only after this object was made.
  [[nodiscard]] bool has(int value) const {
    return value < std::ssize(cotangents_) && !cotangents_[value].empty();
  }

  // After `run`, the cotangent of a source or of a block.
  LEFTINV_SETUP Rows cotangent(int value) {
    const Rows like = cotangent_like(value);
    return builder_.listing(has(value) ? cotangents_[value] : std::vector<Row>(like.rows), like);
  }

  // For a primitive's `pull`: the inputs and outputs of its instruction. seed(i) is the cotangent
  // of output i, and wants(i) says whether input i needs one.
  Builder& op() { return builder_; }
  [[nodiscard]] const Attributes& attributes() const { return current_.attributes; }
  [[nodiscard]] int option() const { return attributes().options[0]; }
  [[nodiscard]] int inputs() const { return static_cast<int>(current_.inputs.size()); }
  Rows in(int i) { return recomputation_.stand_in(builder_.rows_of(current_.inputs[i])); }
  Rows out(int i = 0) { return recomputation_.stand_in(builder_.whole(current_.first_output + i)); }
  Rows seed(int i = 0) { return cotangent(current_.first_output + i); }
  [[nodiscard]] bool wants(int i) const { return is_active(current_.inputs[i]); }
  // Adds to the cotangent of input i, summing over whatever that input was repeated along.
  void add(int i, const Rows& term) { accumulate(current_.inputs[i], term); }

 private:
  [[nodiscard]] bool is_active(const View& view) const {
    return view.value != nothing && active_[view.value];
  }

  void forget(int value) {
    if (std::ranges::find(sources_, value, &View::value) == sources_.end())
      cotangents_[value] = std::vector<Row>();
  }

  [[nodiscard]] Rows cotangent_like(int index) const {
    const Value& value = builder_.graph().value(index);
    return {value.shape, value.phase == Phase::sample ? Phase::sample : Phase::finish};
  }

  LEFTINV_SETUP void accumulate(View target, Rows term) {
    if (!is_active(target)) return;
    const Rows like = cotangent_like(target.value);
    if (target.step == 0) target.rows = 1;
    const Shape shape{target.rows, like.sites, like.lanes};
    const bool is_total = term.phase == Phase::sample && like.phase != Phase::sample;
    if (is_total || shape != term) term = builder_.sum({&term, 1}, shape, is_total);

    std::vector<Row>& rows = cotangents_[target.value];
    rows.resize(like.rows);
    std::vector<int> shared;
    std::vector<Row> old;
    for (int i = 0; i < target.rows; ++i) {
      Row& slot = rows[target.first + i * target.step];
      if (slot.value == nothing) {
        slot = builder_.row(term, i);
      } else if (builder_.row(term, i).value != nothing) {
        shared.push_back(i);
        old.push_back(slot);
      }
    }
    if (shared.empty()) return;
    const Rows both = builder_.add(builder_.listing(old, like), builder_.pick(term, shared));
    for (int k = 0; k < both.rows; ++k) {
      rows[target.first + shared[k] * target.step] = builder_.row(both, k);
    }
  }

  Builder& builder_;
  Recomputation recomputation_;
  std::vector<View> sources_;
  int instructions_;
  std::vector<bool> active_;  // whether a value depends on a source or on a trained block
  std::vector<std::vector<Row>> cotangents_;  // for each value, a row or nothing for each row
  Instruction current_;
};

}  // namespace leftinv::detail
