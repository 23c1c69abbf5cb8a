// The laws of a fit: rows of weight 0 and the choice of units change nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "leftinv/language/chain.hpp"
#include "leftinv/laws/numbers.hpp"
#include "leftinv/layers/act_norm.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv::detail::laws {

inline FitOptions few_steps() { return {.steps = 2, .batch = 8, .threads = 1, .progress = false}; }

inline Dataset<double> dataset_of(const Matrix& x, const Matrix& context) {
  return context.cols() > 0 ? Dataset<double>(x).given(context) : Dataset<double>(x);
}

// Every second row is the next of `rows`, and the others hold `filler`.
inline Matrix interleaved(const Matrix& rows, double filler) {
  Matrix both(2 * rows.rows(), rows.cols());
  for (Index i = 0; i < both.size(); ++i) {
    const Index row = i / rows.cols();
    both.data()[i] = row % 2 == 0 ? filler : rows(row / 2, i % rows.cols());
  }
  return both;
}

// How far rows of weight 0, most likely outside the domain, move the stored numbers of a fit.
template <class F, class Loss>
double effect_of_weightless_rows(const Model<F, double>& start, const Loss& loss, const Matrix& x,
                                 const Matrix& context) {
  const auto fitted = [&](const Matrix& rows, const Matrix& contexts, const Matrix& weights) {
    Model<F, double> model = start;
    fit(model, dataset_of(rows, contexts).weighted(weights), loss, few_steps());
    const std::span<const double> stored = Access::network(model).stored();
    return Matrix(Eigen::Map<const Matrix>(stored.data(), 1, std::ssize(stored)));
  };
  const Matrix weights = normal(x.rows(), 1, 8).cwiseAbs();
  return difference(
      fitted(interleaved(x, -999), interleaved(context, -999), interleaved(weights, 0)),
      fitted(x, context, weights));
}

// Channel i becomes 1000 + (10 + i) times itself. Returns ln |det| of that change.
inline double change_units(Matrix& rows, Index channels) {
  double log_det = 0;
  for (Index i = 0; i < rows.cols(); ++i) {
    const Index channel = i * channels / rows.cols();
    const double scale = 10 + static_cast<double>(channel);
    for (Index row = 0; row < rows.rows(); ++row) rows(row, i) = 1000 + scale * rows(row, i);
    log_det += std::log(scale);
  }
  return log_det;
}

// A flow takes the units of its data from an ActNorm at its end, and values on a smaller domain
// than the whole line have no others. A fixed function of the context is meant for its own units.
template <class F>
double effect_of_units(const Grid& grid, double perturbation, const Matrix& y,
                       const Matrix& context) {
  constexpr bool has_units = output_space<F>.is_whole();
  Model<std::conditional_t<has_units, Chain<F, ActNorm>, F>, double> start(grid, Seed{1});
  perturb(start, perturbation, 2);
  const auto density = [&](const Matrix& rows, const Matrix& contexts) -> Matrix {
    auto flow = start;
    fit(flow, dataset_of(rows, contexts), Likelihood{}, few_steps());
    if constexpr (context_size<F> > 0) {
      return flow.given(contexts).log_prob(rows);
    } else {
      return flow.log_prob(rows);
    }
  };
  const Network<double>& network = Access::network(start);
  const bool standardises_context =
      std::ranges::any_of(network.outline().layers, [&](const LayerOutline& layer) {
        return is_context(layer) &&
               unit_blocks(network.outline(), layer, network.stored().data()).are_new();
      });
  Matrix other_y = y;
  Matrix other_context = context;
  const double log_det = has_units ? change_units(other_y, output_space<F>.channels) : 0;
  if (standardises_context) change_units(other_context, context.cols());
  return difference(Matrix(density(other_y, other_context).array() + log_det), density(y, context));
}

template <class F>
concept HasUnits = rule::Obeyed<decltype(as_density<F>())> && BijectiveMap<F> &&
                   (output_space<F>.is_whole() || context_size<F> > 0);

}  // namespace leftinv::detail::laws
