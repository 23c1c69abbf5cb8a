// A model behind an AnyModel. It makes no Eigen object: see any_model.hpp.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <typeinfo>
#include <utility>
#include <vector>

#include "leftinv/model/access.hpp"
#include "leftinv/model/erased.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

// What does not depend on the type.
template <class T>
class ErasedNetwork : public Erased<T> {
 public:
  [[nodiscard]] Network<T>& network() override { return *network_; }

  void answer(Question question, PlainRows<T> rows, PlainManner<T> how, T* out,
              T* log_det) const override {
    const Manner<T> manner = manner_of(how);
    const Route<T> route(stages_, manner);
    const auto results = [&](Index width) { return Samples<T>{out, rows.rows, width, width}; };
    const auto run = [&](Task task, const char* call, const Samples<T>& first,
                         const Samples<T>& second = {}) {
      require_task(claims(), task, call);
      route.run(task, of_width(rows, reads_output(task) ? this->outputs : this->inputs), first,
                second);
    };
    switch (question) {
      case Question::forward: return run(Task::forward, "forward", results(this->outputs));
      case Question::inverse: return run(Task::inverse, "inverse", results(this->inputs));
      case Question::forward_with_log_det:
        return run(Task::forward_with_log_det, "forward_with_log_det", results(this->outputs),
                   {log_det, rows.rows, 1, 1});
      case Question::inverse_with_log_det:
        return run(Task::inverse_with_log_det, "inverse_with_log_det", results(this->inputs),
                   {log_det, rows.rows, 1, 1});
      case Question::log_volume:
        require_task(claims(), Task::inverse, "log_volume");
        return route.log_volume(of_width(rows, this->inputs), out);
      case Question::base_log_prob: return run(Task::base_log_prob, "base_log_prob", results(1));
      case Question::log_det: return run(Task::forward_with_log_det, "log_det", {}, results(1));
      case Question::log_prob: return run(Task::log_prob, "log_prob", results(1));
    }
  }

  void sample(Index count, Seed seed, PlainManner<T> how, T* out) const override {
    require_task(claims(), Task::latent, "sample");
    const Manner<T> manner = manner_of(how);
    const Route<T> route(stages_, manner);
    std::vector<T> numbers(static_cast<std::size_t>(count * this->inputs));
    const Samples<T> z{numbers.data(), count, this->inputs, this->inputs};
    route.draw_latents(seed, z);
    route.run(Task::forward, z.read_only(), {out, count, this->outputs, this->outputs});
  }

  [[nodiscard]] InverseChecks check(PlainRows<T> y, PlainManner<T> how, const T* x) const override {
    const Manner<T> manner = manner_of(how);
    return Route<T>(stages_, manner)
        .check_inverse(of_width(y, this->outputs), {x, y.rows, this->inputs, this->inputs},
                       claims().fills, default_tolerance<T>());
  }

 protected:
  void attach(Network<T>& network) {
    network_ = &network;
    stages_ = {{{&network}}};
    this->inputs = stages_[0].input().numbers();
    this->outputs = stages_[0].output().numbers();
    this->context_size = network.outline().context_size;
    this->injective = claims().injective;
    this->surjective = claims().surjective;
    this->description = network.definition().description;
    this->grid = &network.grid();
    this->parameters = network.stored().first(network.outline().parameters);
  }

 private:
  [[nodiscard]] const Claims& claims() const { return network_->definition().claims; }

  static Manner<T> manner_of(const PlainManner<T>& how) {
    const PlainRows<T>& context = how.context;
    return {
        {{context.data, context.rows, context.columns, context.stride}, {}}, nullptr, how.threads};
  }

  static Samples<const T> of_width(const PlainRows<T>& rows, Index width) {
    if (rows.columns != width)
      fail("input: expected ", width, " numbers in each row, found ", rows.columns);
    return {rows.data, rows.rows, width, rows.stride};
  }

  Network<T>* network_ = nullptr;
  std::array<Stage<T>, 1> stages_;
};

// `Typed` is a Model, or anything else whose copies are deep and that Access finds a network in.
template <class Typed>
class ErasedAs final : public ErasedNetwork<typename Typed::Scalar> {
 public:
  explicit ErasedAs(Typed model) : model_(std::move(model)) {
    this->attach(Access::network(model_));
  }

  [[nodiscard]] std::shared_ptr<Erased<typename Typed::Scalar>> copy() const override {
    return std::make_shared<ErasedAs>(model_);
  }

  [[nodiscard]] const void* as(const std::type_info& type) const override {
    return type == typeid(Typed) ? &model_ : nullptr;
  }

 private:
  Typed model_;
};

}  // namespace leftinv::detail
