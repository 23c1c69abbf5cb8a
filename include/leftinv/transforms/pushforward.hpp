// Forward-mode differentiation. Each primitive records the instructions of its tangent in the same
// graph, so Jacobian-vector products are planned and run like any other program.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/graph/builder.hpp"

namespace leftinv::detail {

class Pushforward {
 public:
  // The value `source` moves along `direction`.
  LEFTINV_SETUP Pushforward(Builder& builder, int source, const Rows& direction)
      : builder_(builder), tangents_(builder.graph().value_count()) {
    tangents_[source] = direction;
    const int count = builder.graph().instruction_count();
    for (int index = 0; index < count; ++index) {
      current_ = builder.graph().instruction(index);
      bool reached = false;
      for (int i = 0; i < inputs(); ++i) reached |= moves(i);
      if (!reached) continue;
      if (current_.primitive->push == nullptr) {
        fail("forward mode: expected layers that have a rule for tangents, found ",
             current_.primitive->name);
      }
      current_.primitive->push(*this);
    }
  }

  // Rows that do not depend on the source get zeros.
  LEFTINV_SETUP Rows tangent_of(const Rows& x) {
    std::vector<Row> rows;
    for (int i = 0; i < x.rows; ++i) {
      const Row row = builder_.row(x, i);
      rows.push_back(has_tangent(row.value) ? builder_.row(tangents_[row.value], row.index)
                                            : Row{});
    }
    return builder_.listing(rows, x);
  }

  // For a primitive's `push`: the inputs and outputs of its instruction. moves(i) says whether
  // input i depends on the source.
  Builder& op() { return builder_; }
  [[nodiscard]] const Attributes& attributes() const { return current_.attributes; }
  [[nodiscard]] int inputs() const { return static_cast<int>(current_.inputs.size()); }
  [[nodiscard]] bool moves(int i) const { return has_tangent(current_.inputs[i].value); }
  Rows in(int i) { return builder_.rows_of(current_.inputs[i]); }
  Rows out(int i = 0) { return builder_.whole(current_.first_output + i); }
  Rows tangent(int i) { return tangent_of(in(i)); }

  // Adds to the tangent of output i.
  LEFTINV_SETUP void add(const Rows& term, int i = 0) {
    Rows& sum = tangents_[current_.first_output + i];
    sum = sum.rows == 0 ? builder_.broadcast(term, out(i)) : builder_.add(sum, term);
  }

  // The rule of a linear instruction: it runs again, on the tangents of the inputs that move.
  // Inputs from `kept` on, such as a bias, are left out.
  LEFTINV_SETUP void repeat_on_tangents(int kept) {
    std::vector<View> views(current_.inputs.begin(), current_.inputs.begin() + kept);
    for (int i = 0; i < kept; ++i) {
      if (moves(i)) views[i] = builder_.view(tangent(i), views[i].step == 1);
    }
    const int first = builder_.record(current_.primitive->name, std::move(views), out(),
                                      attributes(), current_.outputs);
    for (int i = 0; i < current_.outputs; ++i) add(builder_.whole(first + i), i);
  }

  // Adds sum_i p_i tangent(i) to the tangent of `output`, where the value `first` + i holds its
  // partial derivative p_i.
  LEFTINV_SETUP void add_partials(int first, int output) {
    for (int i = 0; i < inputs(); ++i) {
      if (!moves(i)) continue;
      const std::array factors{builder_.whole(first + i), tangent(i)};
      add(builder_.whole(builder_.map(tape_function<Operation<Op::multiply>>(), factors)), output);
    }
  }

 private:
  [[nodiscard]] bool has_tangent(int value) const {
    return value != nothing && tangents_[value].rows > 0;
  }

  Builder& builder_;
  std::vector<Rows> tangents_;  // of each value; without rows if it stands still
  Instruction current_;
};

}  // namespace leftinv::detail
