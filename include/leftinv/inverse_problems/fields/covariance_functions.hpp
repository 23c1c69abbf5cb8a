// Normal priors on a grid, from the covariance of a field's values at two points.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "leftinv/base/bells.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/inverse_problems/statistics.hpp"

namespace leftinv {

// deviation^2 exp(-r^2 / 2 length^2) at the distance r. If it is `periodic`, each axis is bent into
// a circle and r is measured along chords, which keeps the covariance positive.
struct SquaredExponential {
  double length = 0;  // which must be given
  double deviation = 1;
  bool periodic = false;
};

// deviation^2 2^(1 - v) s^v K_v(s) / Gamma(v), with s = sqrt(2 v) r / length and v = smoothness.
// Fields have the derivatives of all orders below v.
struct Matern {
  double length = 0;  // which must be given
  double deviation = 1;
  double smoothness = 2.5;
  bool periodic = false;
};

using CovarianceFunction = std::function<double(const Eigen::VectorXd&, const Eigen::VectorXd&)>;

namespace detail {

// |C - U'U| <= sqrt(d_i d_j) holds at every entry of a covariance. Some hundreds are checked.
inline void require_covariance(const Covariance& found, const auto& entry) {
  const Eigen::VectorXd all = found.diagonal().cwiseSqrt();
  const Eigen::VectorXd left = found.diagonal_part().cwiseSqrt();
  Random random(Seed{}, detail::stream_named("cov"));
  for (int pair = 0; pair < 500; ++pair) {
    const auto i = static_cast<Index>(random.bits() % all.size());
    const auto j = static_cast<Index>(random.bits() % all.size());
    if (std::abs(found(i, j) - entry(i, j)) <= left[i] * left[j] + 1e-4 * all[i] * all[j]) continue;
    fail("covariance function, nodes ", i, " and ", j,
         ": expected a symmetric function without negative eigenvalues, which would give about ",
         found(i, j), ", found ", entry(i, j));
  }
}

CovarianceFunction of_distance(const Grid& grid, const auto& shape, Bells bells) {
  for (const auto& [name, value] :
       {std::pair("length", shape.length), {"deviation", shape.deviation}}) {
    if (is_finite(value) && value > 0) continue;
    fail("covariance function, ", name, ": expected a positive number, found ", value);
  }
  Eigen::VectorXd diameters(grid.dim());
  for (int axis = 0; axis < grid.dim(); ++axis)
    diameters[axis] = (grid.high(axis) - grid.low(axis)) / std::numbers::pi;
  return [=, terms = std::move(bells)](const Eigen::VectorXd& a, const Eigen::VectorXd& b) {
    double squared = 0;
    for (Index axis = 0; axis < a.size(); ++axis) {
      double gap = a[axis] - b[axis];
      if (shape.periodic) gap = diameters[axis] * std::sin(gap / diameters[axis]);
      squared += gap / shape.length * (gap / shape.length);
    }
    double sum = 0;
    for (const auto& [weight, rate] : terms) {
      if (rate * squared > 40) break;
      sum += weight * std::exp(-rate * squared);
    }
    return shape.deviation * shape.deviation * sum;
  };
}

}  // namespace detail

// Of one channel, with the mean 0. The covariance has at most `rank` components, and the variance
// that they leave at each node is its diagonal part. The factor takes at most 128 MB.
inline PriorStatistics make_statistics(const Grid& grid, const CovarianceFunction& covariance,
                                       Eigen::Index rank = 1024) {
  using detail::Index;
  const Index size = grid.size();
  if (size < 1) detail::fail("make_statistics: expected a grid with nodes, found none");
  if (rank < 1) detail::fail("make_statistics, rank: expected at least 1, found ", rank);
  std::vector<Eigen::VectorXd> points(size, Eigen::VectorXd(grid.dim()));
  for (int i = 0; i < size; ++i) {
    for (int axis = 0; axis < grid.dim(); ++axis) points[i][axis] = grid.node(i, axis);
  }
  const auto entry = [&](Index i, Index j) {
    const double value = covariance(points[i], points[j]);
    if (detail::is_finite(value) && (i != j || value >= 0)) return value;
    detail::fail("covariance function, nodes ", i, " and ", j, ": expected a finite number",
                 i == j ? " from 0" : "", ", found ", value);
  };
  Eigen::VectorXd left(size);
  for (Index i = 0; i < size; ++i) left[i] = entry(i, i);
  const auto row_of = [&](Index i) {
    Eigen::RowVectorXd row(size);
    for (Index j = 0; j < size; ++j) row[j] = entry(i, j);
    return row;
  };
  const Index most = std::min({rank, size, std::max<Index>((Index{1} << 24U) / size, 1)});
  Batch<double> factor = detail::root_of(left, row_of, most, 1e-9);
  for (Index k = 0; k < factor.rows(); ++k) left -= factor.row(k).cwiseAbs2();
  const Covariance found(std::move(factor), left.cwiseMax(0));
  detail::require_covariance(found, entry);
  return {Eigen::VectorXd::Zero(size), found};
}

inline PriorStatistics make_statistics(const Grid& grid, const SquaredExponential& shape,
                                       Eigen::Index rank = 1024) {
  return make_statistics(grid, detail::of_distance(grid, shape, {{1, 0.5}}), rank);
}

inline PriorStatistics make_statistics(const Grid& grid, const Matern& shape,
                                       Eigen::Index rank = 1024) {
  return make_statistics(
      grid, detail::of_distance(grid, shape, detail::matern_bells(shape.smoothness)), rank);
}

// Of a field whose channels are independent, and have these statistics.
inline PriorStatistics independent_channels(const std::vector<PriorStatistics>& channels) {
  if (channels.empty()) detail::fail("independent_channels: expected at least one, found none");
  Eigen::Index size = 0;
  Eigen::Index rank = 0;
  for (const PriorStatistics& each : channels) {
    detail::require_moments(each);
    size += each.mean.size();
    rank += each.covariance.rank();
  }
  Eigen::VectorXd mean(size);
  Eigen::VectorXd diagonal(size);
  Batch<double> factor = Batch<double>::Zero(rank, size);
  size = rank = 0;
  for (const PriorStatistics& each : channels) {
    const Covariance& c = each.covariance;
    mean.segment(size, c.rows()) = each.mean;
    diagonal.segment(size, c.rows()) = c.diagonal_part();
    factor.block(rank, size, c.rank(), c.rows()) = c.factor();
    size += c.rows();
    rank += c.rank();
  }
  return {std::move(mean), {std::move(factor), std::move(diagonal)}};
}

}  // namespace leftinv
