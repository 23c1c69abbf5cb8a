// A model behind an AnyModel. It makes no Eigen object: see any_model.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <typeinfo>
#include <utility>
#include <vector>

#include "leftinv/language/describe.hpp"
#include "leftinv/model/erased.hpp"
#include "leftinv/model/evaluator.hpp"

namespace leftinv::detail {

template <class Typed>
class ErasedAs final : public Erased<typename Typed::Scalar> {
  using F = typename Typed::Type;
  using T = typename Typed::Scalar;

 public:
  explicit ErasedAs(Typed model) : model_(std::move(model)), stages_(Access::stages(model_)) {
    this->inputs = stages_[0].extents(false).numbers();
    this->outputs = stages_[0].extents(true).numbers();
    this->context_size = leftinv::context_size<F>;
    this->injective = injectivity<F>;
    this->surjective = surjectivity<F>;
    this->description = description_of<F>();
  }

  void answer(Question question, PlainRows<T> rows, PlainRows<T> context, T* out) const override {
    const Manner<T> manner = manner_at(context);
    const Route<T> route(stages_, manner);
    const auto results = [&](Index width) { return Samples<T>{out, rows.rows, width, width}; };
    switch (question) {
      case Question::forward:
        return route.run(Task::forward, of_width(rows, this->inputs), results(this->outputs));
      case Question::inverse:
        if (!InjectiveMap<F>) refuse("inverse");
        return route.run(Task::inverse, of_width(rows, this->outputs), results(this->inputs));
      case Question::log_det:
        if (!rule::Obeyed<decltype(as_bijection<F>())>) refuse("log_det");
        return route.run(Task::forward_with_log_det, of_width(rows, this->inputs), {}, results(1));
      case Question::log_prob:
        if (!rule::Obeyed<decltype(as_density<F>())>) refuse("log_prob");
        return route.run(Task::log_prob, of_width(rows, this->outputs), results(1));
    }
  }

  void sample(Index count, Seed seed, PlainRows<T> context, T* out) const override {
    if (missing_base<F>) fail("sample: ", to_string(Rule::restricted_input_needs_a_base));
    const Manner<T> manner = manner_at(context);
    const Route<T> route(stages_, manner);
    std::vector<T> numbers(static_cast<std::size_t>(count * this->inputs));
    const Samples<T> z{numbers.data(), count, this->inputs, this->inputs};
    draw_latents(route, noise_of<F>, seed, z);
    route.run(Task::forward, z.read_only(), {out, count, this->outputs, this->outputs});
  }

  [[nodiscard]] InverseChecks check(PlainRows<T> y, PlainRows<T> context,
                                    const T* x) const override {
    const Manner<T> manner = manner_at(context);
    return check_inverse<T>({stages_, manner}, of_width(y, this->outputs),
                            {x, y.rows, this->inputs, this->inputs}, summary_of<F>.fills.proved(),
                            default_tolerance<T>());
  }

  [[nodiscard]] const void* as(const std::type_info& type) const override {
    return type == typeid(Typed) ? &model_ : nullptr;
  }

 private:
  static Manner<T> manner_at(const PlainRows<T>& context) {
    return {{{context.data, context.rows, context.columns, context.stride}, {}}};
  }

  static Samples<const T> of_width(const PlainRows<T>& rows, Index width) {
    if (rows.columns != width)
      fail("input: expected ", width, " numbers in each row, found ", rows.columns);
    return {rows.data, rows.rows, width, rows.stride};
  }

  [[noreturn]] static void refuse(const char* call) {
    const Summary& facts = summary_of<F>;
    const Violation& broken = facts.obstacle ? facts.obstacle : facts.shortfall;
    if (!broken) fail(call, ": expected a model with a base distribution, found none");
    fail(call, ": expected a model that has it, found at layer ", path_text(broken.path), ": ",
         to_string(broken.rule));
  }

  Typed model_;
  std::array<Stage<T>, 1> stages_;
};

}  // namespace leftinv::detail
