// From a flow that was fitted to dequantised columns back to their integers.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/log_add_exp.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/runtime/training/dequantisation.hpp"

namespace leftinv {

// The rows with the nearest integer in each of these columns.
template <class Rows>
typename Rows::PlainObject rounded(const Eigen::MatrixBase<Rows>& rows,
                                   const std::vector<Eigen::Index>& integer_columns) {
  detail::check_integer_columns(integer_columns, rows.cols(), "rounded, ");
  typename Rows::PlainObject result = rows;
  for (const Eigen::Index column : integer_columns) {
    for (auto& number : result.col(column)) number = std::round(number) + 0;  // never -0
  }
  return result;
}

struct MassOptions {
  int points = 256;  // in each cell
  Seed seed = {};
};

// ln of the flow's integral over the cells of each row's integers: their probability, times the
// density of the other columns. The points are the midpoints of a Latin hypercube, the same in
// every row. `flow` may be a model.given(context).
template <class Flow, class Rows, class T = typename Rows::Scalar>
  requires std::is_floating_point_v<T>
Batch<T, 1> log_mass(const Flow& flow, const Eigen::MatrixBase<Rows>& rows,
                     const std::vector<Eigen::Index>& integer_columns,
                     const MassOptions& options = {}) {
  if (options.points < 1)
    detail::fail("log_mass, points: expected a number from 1, found ", options.points);
  detail::check_integer_columns(integer_columns, rows.cols(), "log_mass, ");
  const Batch<T> centres = rows;
  Random random(options.seed);
  std::vector<std::vector<int>> strata;
  for (const Eigen::Index column : integer_columns) {
    for (Eigen::Index row = 0; row < centres.rows(); ++row)
      detail::check_integer<T>(centres(row, column), row, column, "log_mass, ");
    std::vector<int>& order = strata.emplace_back(options.points);
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(std::span(order));
  }

  constexpr double never = -std::numeric_limits<double>::infinity();
  Eigen::ArrayXd total = Eigen::ArrayXd::Constant(centres.rows(), never);
  Batch<T> points = centres;
  for (int point = 0; point < options.points; ++point) {
    for (std::size_t k = 0; k < strata.size(); ++k) {
      const double share = (strata[k][point] + 0.5) / options.points;
      points.col(integer_columns[k]) = centres.col(integer_columns[k]).unaryExpr([&](T integer) {
        return detail::in_cell(integer, share);
      });
    }
    const auto log_densities = flow.log_prob(points);
    for (Eigen::Index row = 0; row < total.size(); ++row)
      total[row] = detail::log_add_exp(total[row], log_densities(row));
  }
  return (total - std::log(options.points)).template cast<T>();
}

}  // namespace leftinv
