// The Tracer. It records each call of a layer or a loss in a graph, which gives the shape of its
// result, and keeps the calls as the statements of a script.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/passes.hpp"
#include "leftinv/graph/recording.hpp"
#include "leftinv/graph/tracer.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/transforms/pushforward.hpp"

namespace leftinv::detail {

class Tracing final : public Tracer {
 public:
  explicit Tracing(Recording& recording) : recording_(recording), passes_(recording) {}

  [[nodiscard]] const Rows& rows(Handle x) const { return tensors_[x.tensor]; }

  Handle handle(const Rows& x) {
    tensors_.push_back(x);
    return {static_cast<int>(tensors_.size()) - 1, x.rows, x.sites};
  }

  // The script of text(x), where x is shaped like `argument`.
  LEFTINV_SETUP Script script_of(const Rows& argument, const std::function<Handle(Handle)>& text) {
    tensors_.clear();
    statements_.clear();
    const int result = text(handle(argument)).tensor;
    return {std::move(statements_), result};
  }

  // Traces one function of the layer at `position`. Unlike `walk`, it does not check the shape of
  // the result.
  LEFTINV_SETUP Handle read(LayerText text, std::size_t position, Direction way, Handle x) {
    add({"enter", {x.tensor}, {static_cast<int>(position), static_cast<int>(way)}});
    const Handle y = text(*this, x);
    add({"leave"});
    return y;
  }

  [[nodiscard]] const Definition& definition() const override { return recording_.definition(); }
  [[nodiscard]] const LayerOutline& layer() const override { return recording_.layer(); }

  LEFTINV_SETUP Handle call(const char* name, std::span<const Handle> in,
                            std::span<const int> integers, const FunctionText& function) override {
    Statement statement{name, tensors_of(in), {integers.begin(), integers.end()}};
    if (function.trace != nullptr) {
      SharedFunction& known = functions_[{function.trace, function.loops}];
      if (known == nullptr)
        known = std::make_shared<const TapeFunction>(*function.trace, function.loops);
      statement.function = known;
    }
    return add(std::move(statement));
  }

  LEFTINV_SETUP Handle call_with_table(const char* name, std::span<const Handle> in, int rows,
                                       int columns, std::vector<double> table) override {
    const auto fresh = std::make_shared<const std::vector<double>>(std::move(table));
    const std::string_view bytes(reinterpret_cast<const char*>(fresh->data()),
                                 fresh->size() * sizeof(double));
    return add(
        {name, tensors_of(in), {rows, columns}, tables_.try_emplace(bytes, fresh).first->second});
  }

  Handle number(double value) override { return call_with_table("constant", {}, 1, 1, {value}); }
  Handle block(std::size_t index) override { return add({"block", {}, {static_cast<int>(index)}}); }

  void add_log_det(Handle term, int copies) override {
    if (adds_log_det_) add({"log_det", {term.tensor}, {copies}});
  }

  void expose(const char* name, Handle matrix) override {
    add({.name = "expose", .inputs = {matrix.tensor}, .label = layer().path + "." + name});
  }

  LEFTINV_SETUP Handle walk(const LayerText* texts, Direction way,
                            std::span<const std::size_t> layers, Handle x,
                            bool adds_log_det) override {
    const bool before = std::exchange(adds_log_det_, adds_log_det_ && adds_log_det);
    for (std::size_t turn = 0; turn < layers.size(); ++turn) {
      const std::size_t i = way == Direction::forward ? turn : layers.size() - 1 - turn;
      x = read(texts[i], layers[i], way, x);
      recording_.require_as_described(layers[i], way, rows(x));
    }
    adds_log_det_ = before;
    return x;
  }

  Handle input(int channels, int sites) override {
    return handle(recording_.input(channels, sites));
  }

  LEFTINV_SETUP std::pair<Handle, Handle> ask(Task task, Handle x) override {
    require_task(definition().claims, task, "the loss");
    return handles(passes_.answer(task, Rows(rows(x))));
  }

  std::pair<Handle, Handle> part(Direction way, std::size_t first, std::size_t last,
                                 Handle x) override {
    return handles(passes_.part(way, first, last, Rows(rows(x))));
  }

  LEFTINV_SETUP Handle gradient(Handle total, Handle by) override {
    const View output = recording_.view(rows(total));
    const View source = recording_.view(rows(by));
    Pullback pullback(recording_, {source});
    pullback.run(output, recording_.for_each_sample(recording_.scalar(1), 1));
    return handle(pullback.cotangent(source.value));
  }

  LEFTINV_SETUP Handle tangent(Handle y, Handle x, Handle direction) override {
    return handle(Pushforward(recording_, recording_.row(rows(x), 0).value, rows(direction))
                      .tangent_of(rows(y)));
  }

 private:
  static std::vector<int> tensors_of(std::span<const Handle> in) {
    std::vector<int> tensors;
    for (const Handle& x : in) tensors.push_back(x.tensor);
    return tensors;
  }

  std::pair<Handle, Handle> handles(const Pass& pass) {
    return {handle(pass.values), handle(pass.log_det)};
  }

  LEFTINV_SETUP Handle add(Statement statement) {
    statements_.push_back(std::move(statement));
    return handle(recording_.execute(statements_.back(), tensors_));
  }

  Recording& recording_;
  Passes passes_;
  std::vector<Rows> tensors_;
  std::vector<Statement> statements_;
  bool adds_log_det_ = true;
  std::map<std::pair<const Trace*, const CompiledLoops*>, SharedFunction> functions_;
  std::unordered_map<std::string_view, SharedTable> tables_;  // by their bytes
};

}  // namespace leftinv::detail
