// The best estimate under a normal prior.
#pragma once

#include <Eigen/Core>

#include "leftinv/base/team.hpp"
#include "leftinv/inverse_problems/marginal.hpp"
#include "leftinv/inverse_problems/statistics.hpp"

namespace leftinv {
namespace detail {

inline Batch<double> wiener_estimates(const PriorStatistics& statistics,
                                      const Measurements& measured, int threads,
                                      const Stopping& stopping) {
  const Marginals marginals(measured, statistics.covariance);
  Batch<double> x(measured.rows(), measured.sensors.inputs());
  for_each_share(x.rows(), threads, 1, [&](Index row, Index /*count*/) {
    Marginal marginal = marginals[row];
    x.row(row) = estimate_around(marginal, statistics.mean, statistics.mean, stopping).x;
  });
  return x;
}

}  // namespace detail

// The posterior mean under a normal prior with the mean and covariance of `statistics`. For
// nonlinear physics or Poisson noise it is the mode that a search from the mean finds.
template <detail::IsOperators As, detail::IsSamples Y>
Batch<double> wiener(const PriorStatistics& statistics, const As& operators, const Y& y,
                     const NoiseModel& noise, Threads threads = {1}) {
  const detail::Measurements measured(operators, y, noise);
  detail::check_statistics(statistics, measured.sensors.inputs(), "prior");
  if (statistics.mean.size() == 0) {
    detail::fail("wiener: expected the mean and covariance of the data, found none");
  }
  return detail::wiener_estimates(statistics, measured, threads.count, {100, 1e-7});
}

}  // namespace leftinv
