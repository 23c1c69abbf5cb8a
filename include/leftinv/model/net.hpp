// The `net` that a loss receives: both directions of a network, its density and its samples.
#pragma once

#include "leftinv/base/results.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/model/operations.hpp"

namespace leftinv::detail {

// Stands for the type of an AnyModel, whose facts are checked when a loss is read.
struct UnknownNetwork {};
template <>
constexpr auto as_invertible<UnknownNetwork>() {
  return rule::none_is_broken{};
}
template <>
constexpr auto as_bijection<UnknownNetwork>() {
  return rule::none_is_broken{};
}
template <>
constexpr auto as_generator<UnknownNetwork>() {
  return rule::none_is_broken{};
}

template <class F, class T>
class Net : public Operations<T> {
 public:
  using Tensor = detail::Tensor<T>;

  explicit Net(Tracer& tracer) : Operations<T>(tracer), tracer_(tracer) {}

  [[nodiscard]] Tensor operator()(const Tensor& x) const { return forward(x); }
  [[nodiscard]] Tensor forward(const Tensor& x) const { return ask(Task::forward, x).values; }

  [[nodiscard]] Tensor inverse(const Tensor& y) const
    requires rule::Obeyed<decltype(as_invertible<F>())>
  {
    return ask(Task::inverse, y).values;
  }

  [[nodiscard]] WithLogDet<Tensor, Tensor> forward_with_log_det(const Tensor& x) const
    requires rule::Obeyed<decltype(as_bijection<F>())>
  {
    return ask(Task::forward_with_log_det, x);
  }

  [[nodiscard]] WithLogDet<Tensor, Tensor> inverse_with_log_det(const Tensor& y) const
    requires rule::Obeyed<decltype(as_bijection<F>())>
  {
    return ask(Task::inverse_with_log_det, y);
  }

  [[nodiscard]] Tensor base_log_prob(const Tensor& z) const
    requires rule::Obeyed<decltype(as_generator<F>())>
  {
    return ask(Task::base_log_prob, z).values;
  }

  [[nodiscard]] Tensor log_prob(const Tensor& y) const
    requires rule::Obeyed<decltype(as_density<F>())>
  {
    return ask(Task::log_prob, y).values;
  }

  // A sample of the base, from the rows that its Noise counts.
  [[nodiscard]] Tensor latent(const Tensor& noise) const { return ask(Task::latent, noise).values; }

 private:
  [[nodiscard]] WithLogDet<Tensor, Tensor> ask(Task task, const Tensor& x) const {
    const auto [values, log_det] = tracer_.ask(task, x.handle());
    return {{tracer_, values}, {tracer_, log_det}};
  }

  Tracer& tracer_;
};

}  // namespace leftinv::detail
