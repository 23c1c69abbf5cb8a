// A flow with a Context as a likelihood: sum_i ln p(y_i | theta), where theta is the context.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "leftinv/formula/show.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/inference/chains.hpp"
#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv {
namespace detail {

template <class T>
class LearnedLikelihood {
 public:
  LearnedLikelihood(const Network<T>& network, const Samples<const T>& observed)
      : n_(network.outline().context_size),
        observed_{observed.rows, observed.columns},
        network_(std::make_shared<const Network<T>>(network)) {
    if (observed.rows == 0) fail("observations: expected at least one row, found none");
    const Supports<T> supports(network.outline().output, observed.columns);
    for (Index row = 0; row < observed.rows; ++row) {
      for (Index k = 0; k < observed.columns; ++k) {
        const T y = observed_.out()(row, k) = observed(row, k);
        if (is_finite(y) && !supports[k].excludes(y)) continue;
        fail("observations, row ", row, ", column ", k, ": expected a finite number in ",
             to_string(supports.domain(k)), ", found ", observed.unrounded(row, k));
      }
    }
  }

  // Each pair of a point and an observation is one row for the network.
  void operator()(Index rows, const double* theta, double* values, double* gradients) const {
    constexpr Index most = 4096;
    const Index each = observed_.rows;
    std::fill_n(values, rows, 0.0);
    if (gradients != nullptr) std::fill_n(gradients, rows * n_, 0.0);
    for (Index first = 0; first < rows * each; first += most) {
      const Index count = std::min(most, rows * each - first);
      FlowRows<T> y{count, observed_.columns};
      FlowRows<T> context{count, n_};
      for (Index i = 0; i < count; ++i) {
        std::copy_n(observed_.in().part((first + i) % each, 1).data, y.columns, &y.out()(i, 0));
        for (Index k = 0; k < n_; ++k)
          context.out()(i, k) = static_cast<T>(theta[(first + i) / each * n_ + k]);
      }
      FlowRows<T> found{count, 1};
      FlowRows<T> slopes{count, n_};
      network_->score({y.in(), context.in(), found.out(), {}}, slopes.out());
      for (Index i = 0; i < count; ++i) {
        const Index row = (first + i) / each;
        values[row] += found.numbers[i];
        for (Index k = 0; gradients != nullptr && k < n_; ++k)
          gradients[row * n_ + k] += slopes.in()(i, k);
      }
    }
  }

 private:
  Index n_;
  FlowRows<T> observed_;
  std::shared_ptr<const Network<T>> network_;
};

// Starts for the chains: normal points with the mean and deviation of the training contexts. There
// are none if the Context does not standardise, since it then keeps no such numbers.
template <class T>
std::vector<double> familiar_contexts(const Network<T>& network, Seed seed) {
  Random random(seed, 9);
  std::vector<double> rows;
  for (const LayerOutline& layer : network.outline().layers) {
    const auto units = unit_blocks(network.outline(), layer, network.stored().data());
    const Index n = network.outline().context_size;
    if (!is_context(layer) || std::ssize(units.centre) != n || std::ssize(units.spread) != n)
      continue;
    for (Index i = 0; i < 256 * n; ++i)
      rows.push_back(units.centre[i % n] + units.spread[i % n] * random.normal());
  }
  return rows;
}

}  // namespace detail

// `observed` is one point, or independent observations in rows. The result holds copies of them and
// of the model's numbers.
template <detail::IsModel M, detail::IsSamples Y>
LogDensity log_likelihood(const M& model, const Y& observed) {
  using T = typename M::Scalar;
  const detail::Network<T>& network = detail::network_of(model);
  detail::require_task(network.definition().claims, detail::Task::log_prob, "log_likelihood");
  if (network.outline().context_size == 0)
    detail::fail("log_likelihood: expected a model with a Context, found none");
  const detail::Extents extents = detail::extents_of(network.outline().output, network.grid());
  const bool is_point = detail::is_point_of(observed, extents.numbers());
  return LogDensity(detail::everywhere(
      network.outline().context_size,
      detail::LearnedLikelihood<T>(network,
                                   detail::hold<T>(observed, is_point, extents, "observations"))));
}

template <detail::IsModel M, detail::IsSamples Y>
Chains sample_parameters(const M& model, const Y& observed, const LogDensity& prior,
                         const ChainOptions& options = {}) {
  return detail::chains_of({density_of(prior), density_of(log_likelihood(model, observed)),
                            detail::familiar_contexts(detail::network_of(model), options.seed)},
                           options);
}

}  // namespace leftinv
