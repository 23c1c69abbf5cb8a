// An injective model as searches over its latent space use it: in the coordinates of its Chart, in
// double at the interface, and with gradients for its inputs.
// A row's result does not depend on the rows beside it.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/finite_entries.hpp"
#include "leftinv/base/team.hpp"
#include "leftinv/manifold/chart.hpp"
#include "leftinv/manifold/descent.hpp"
#include "leftinv/manifold/parts.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/procedure.hpp"

namespace leftinv::detail {

inline Task task_of(Direction way) {
  return way == Direction::forward ? Task::forward : Task::inverse;
}

// The terms that a search may add to its objective, for a forward pass of f = g after h.
struct PriorWeights {
  double surprise = 0;  // of -ln p(z) under the base
  double log_det = 0;   // of ln |det h'(z)|
};

// Returns a new input, and the model's values there.
template <class F, class T>
std::array<Tensor<T>, 2> record_values(Tracer& tracer, Direction way) {
  using Coordinates = Chart<F, T>;
  const auto through = [&](const Tensor<T>& x) -> Tensor<T> {
    return {tracer, tracer.ask(task_of(way), x.handle()).first};
  };
  if (way == Direction::forward) {
    const Tensor<T> u = Coordinates::input(tracer);
    return {u, through(Coordinates::latent_at(tracer, u))};
  }
  const Tensor<T> y = FlowParts<T>{tracer, 0}.input(way);
  return {y, Coordinates::coordinates_of(tracer, through(y))};
}

// (x, v, weights) -> (the gradient of v . values(x) + s(x), s(x)), where s is the weighted terms.
template <class F, class T>
LEFTINV_SETUP Ports record_slopes(Tracer& tracer, Direction way) {
  const FlowParts<T> parts{tracer, cut_of<F>};
  auto [x, values] = record_values<F, T>(tracer, way);
  const Tensor<T> w(tracer, tracer.input(2, 1));
  Tensor<T> terms = 0 * w.slice(0, 1);
  if (way == Direction::forward && tracer.definition().claims.no_base.empty()) {
    const auto [code, log_det] = parts.h(way, Chart<F, T>::latent_at(tracer, x));
    values = parts.g(way, code);
    terms = w.slice(1, 1) * log_det + w.slice(0, 1) * Chart<F, T>::surprise(tracer, x);
  }
  const Tensor<T> v(tracer, tracer.input(values.rows(), values.sites()));
  const Handle gradient = tracer.gradient((sum(v * values) + terms).handle(), x.handle());
  return {{x.handle(), v.handle(), w.handle()}, {gradient, terms.handle()}};
}

// The latents at these coordinates.
template <class F, class T>
Batch<T> latents_at(const Model<F, T>& model, const Batch<double>& coordinates) {
  if constexpr (HasModelSpace<F>) {
    const auto text = [](Tracer& tracer) -> Ports {
      const Tensor<T> u = Chart<F, T>::input(tracer);
      return {{u.handle()}, {Chart<F, T>::latent_at(tracer, u).handle()}};
    };
    const Batch<T>& u = coordinates.cast<T>();
    Batch<T> z(u.rows(), input_space<F>.size());
    Procedure<T>(Access::network(model), text, u.rows()).run({rows_in(u)}, {rows_in(z)});
    return z;
  } else {
    return coordinates.cast<T>();
  }
}

// One direction of a model.
template <class T>
class Mapping {
 public:
  // If `pulls` is false, `pull` must not be called, and the mapping takes half the memory.
  template <Direction Way, class F>
  static Mapping of(const Model<F, T>& model, Index rows, bool pulls = true) {
    const Network<T>& network = Access::network(model);
    Index width = 0;
    const auto values = [&](Tracer& tracer) -> Ports {
      const auto [x, y] = record_values<F, T>(tracer, Way);
      width = Index{y.rows()} * y.sites();
      return {{x.handle()}, {y.handle()}};
    };
    Procedure<T> of_values(network, values, rows);
    const auto slopes = [](Tracer& tracer) { return record_slopes<F, T>(tracer, Way); };
    Procedure<T> of_slopes = pulls ? Procedure<T>(network, slopes, rows) : of_values;
    return {std::move(of_values), std::move(of_slopes), width};
  }

  [[nodiscard]] Index lanes() const { return values_.lanes(); }
  [[nodiscard]] Index width() const { return width_; }  // of its values

  [[nodiscard, gnu::noinline]] Batch<double> operator()(const Batch<double>& x) const {
    const Batch<T>& in = x.cast<T>();
    Batch<T> out(x.rows(), width_);
    values_.run({rows_in(in)}, {rows_in(out)});
    return out.template cast<double>();
  }

  // The values are the weighted terms of the prior, and the gradients are theirs plus J'v.
  [[nodiscard, gnu::noinline]] Slopes pull(const Batch<double>& x, const Batch<double>& v,
                                           const PriorWeights& weights = {}) const {
    const Batch<T>& in = x.cast<T>();
    const Batch<T>& seed = v.cast<T>();
    const std::array w{static_cast<T>(weights.surprise), static_cast<T>(weights.log_det)};
    Batch<T> gradients(x.rows(), x.cols());
    Point<T> terms(x.rows());
    slopes_.run({rows_in(in), rows_in(seed), {w.data(), x.rows(), 2, 0}},
                {rows_in(gradients), rows_in(terms)});
    if (weights.surprise == 0 && weights.log_det == 0) terms.setZero();  // even if they overflow
    return {terms.template cast<double>(), gradients.template cast<double>()};
  }

 private:
  Mapping(Procedure<T> values, Procedure<T> slopes, Index width)
      : values_(std::move(values)), slopes_(std::move(slopes)), width_(width) {}

  Procedure<T> values_;
  Procedure<T> slopes_;
  Index width_;
};

// A copy in double. It throws if a number is not finite.
template <class T>
Batch<double> finite_rows(const Samples<const T>& rows, const char* what) {
  require_finite_entries(rows, what);
  Batch<double> copy(rows.rows, rows.columns);
  for (Index row = 0; row < rows.rows; ++row) {
    for (Index i = 0; i < rows.columns; ++i) copy(row, i) = rows(row, i);
  }
  return copy;
}

}  // namespace leftinv::detail
