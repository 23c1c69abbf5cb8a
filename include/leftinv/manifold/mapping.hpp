// An injective model as searches over its latent space use it: in double at the interface, with
// gradients for its inputs. A row's result does not depend on the rows beside it.
#pragma once

#include <array>
#include <utility>

#include "leftinv/model/net.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/manifold/descent.hpp"
#include "leftinv/manifold/parts.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/procedure.hpp"

namespace leftinv::detail {

template <class F, Direction Way>
Shape shape_before(const Recording& recording, int lanes) {
  return shape_of(Way == Direction::forward ? input_space<F> : output_space<F>, recording.grid(),
                  lanes);
}

// x -> its values in the direction `Way`.
template <class F, class T, Direction Way>
LEFTINV_SETUP Ports record_values(Recording& recording, int lanes) {
  const Rows x = recording.input(shape_before<F, Way>(recording, lanes));
  const Passes<F, Evaluation<T>> net(recording, {});
  return {{x}, {net.template pass<Way>({recording, x}).values.list()}};
}

// The terms that a search may add to its objective, for a forward pass of f = g after h.
struct PriorWeights {
  double surprise = 0;  // of -ln p(z) under the base
  double log_det = 0;   // of ln |det h'(z)|
};

// (x, v, weights) -> (the gradient of v . values(x) + s(x), s(x)), where s is the weighted terms.
template <class F, class T, Direction Way>
LEFTINV_SETUP Ports record_slopes(Recording& recording, int lanes) {
  using Parts = FlowParts<F, Differentiation<T>>;
  using Tensor = typename Parts::Tensor;
  const Passes<F, Differentiation<T>> net(recording, {});
  const Tensor x(recording, recording.input(shape_before<F, Way>(recording, lanes)));
  const Tensor w(recording, recording.input({2, 1, lanes}));
  Tensor values;
  Tensor terms = 0 * w.slice(0, 1);
  if constexpr (Way == Direction::forward && rule::Obeyed<decltype(as_generator<F>())>) {
    const auto [code, log_det] = Parts::template h<Way>(recording, x.list());
    values = Parts::template g<Way>(recording, code.list());
    terms = w.slice(1, 1) * log_det - w.slice(0, 1) * net.base_log_prob(x);
  } else {
    values = net.template pass<Way>(x).values;
  }
  const Tensor v(recording, recording.input(values.list()));
  const View total = recording.view((sum(v * values) + terms).list());
  const View source = recording.view(x.list());
  recording.use(toolkit_of<Evaluation<T>>);
  Pullback pullback(recording, {source});
  pullback.run(total, recording.broadcast(recording.scalar(1), terms.list()));
  return {{x.list(), v.list(), w.list()}, {pullback.cotangent(source.value), terms.list()}};
}

// One direction of a model.
template <class T>
class Mapping {
 public:
  template <Direction Way, class F>
  static Mapping of(const Model<F, T>& model, Index rows) {
    const Network<T>& network = Access::network(model);
    return {{network, toolkit_of<Evaluation<T>>, &record_values<F, T, Way>, rows},
            {network, toolkit_of<Differentiation<T>>, &record_slopes<F, T, Way>, rows},
            Stage<T>{&network}.extents(Way == Direction::forward).numbers()};
  }

  [[nodiscard]] Index lanes() const { return values_.lanes(); }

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

// Checks every number.
template <class T>
Batch<double> finite_rows(const Samples<const T>& rows, const char* what) {
  Batch<double> copy(rows.rows, rows.columns);
  for (Index row = 0; row < rows.rows; ++row) {
    for (Index i = 0; i < rows.columns; ++i) {
      if (!is_finite(copy(row, i) = rows(row, i))) {
        fail(what, ", row ", row, ", column ", i, ": expected a finite number, found ",
             copy(row, i));
      }
    }
  }
  return copy;
}

}  // namespace leftinv::detail
