// What a prior knows of the data beside its model. The mean and covariance alone are a normal
// prior, which `wiener` takes.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "leftinv/base/finite_entries.hpp"
#include "leftinv/inverse_problems/covariance.hpp"
#include "leftinv/inverse_problems/estimation.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv {

// Any of them may be left empty, the first two only together.
struct PriorStatistics {
  Eigen::VectorXd mean = {};   // of the data
  Covariance covariance = {};  // of the data
  Covariance residual = {};    // the second moment of e in x = f(z) + e
  // Beside that residual, z has the density of the base to the power 1 / temperature.
  double temperature = 1;
};

namespace detail {

inline void check_statistics(const PriorStatistics& statistics, Index size,
                             const std::string& place) {
  const bool has_mean = statistics.mean.size() > 0 || statistics.covariance.size() > 0;
  if (has_mean && statistics.mean.size() != size) {
    fail(place, ", mean: expected ", size, " numbers, found ", statistics.mean.size());
  }
  require_finite_entries(rows_in(statistics.mean), place + ", mean");
  const auto check = [&](const Covariance& matrix, const char* name) {
    if (matrix.rows() == size) return;
    fail(place, ", ", name, ": expected ", size, " x ", size, ", found ", matrix.rows(), " x ",
         matrix.cols());
  };
  if (has_mean) check(statistics.covariance, "covariance");
  if (statistics.residual.size() > 0) check(statistics.residual, "residual");
  if (!is_finite(statistics.temperature) || statistics.temperature <= 0)
    fail(place, ", temperature: expected a positive number, found ", statistics.temperature);
}

// Throws unless they have a mean and a covariance, and so are a normal prior on their own.
inline void require_moments(const PriorStatistics& statistics) {
  if (statistics.mean.size() == 0)
    fail("prior: expected the mean and covariance of the data, found none");
  check_statistics(statistics, statistics.mean.size(), "prior");
}

template <class To, class T>
Batch<To> rows_at(const Samples<const T>& all, std::span<const Index> rows) {
  Batch<To> chosen(std::ssize(rows), all.columns);
  for (Index k = 0; k < chosen.rows(); ++k) {
    for (Index i = 0; i < all.columns; ++i) chosen.data()[k * all.columns + i] = all(rows[k], i);
  }
  return chosen;
}

// The columns must outlive the result.
template <class T>
RowSource source_of(const Columns<T>& columns) {
  return {counted_rows(columns), columns[x_column].columns,
          [&](std::span<const Index> rows) { return rows_at<double, T>(columns[x_column], rows); },
          [&](Index row) { return weight_of(columns, row); }};
}

template <class T>
PriorStatistics statistics_of(const Columns<T>& columns) {
  check_columns(columns, "");
  auto [mean, covariance] = estimate_moments(source_of(columns), true);
  return {std::move(mean), std::move(covariance)};
}

}  // namespace detail

// The mean of the rows, and the covariance that further rows of their kind will have.
template <detail::IsSamples X>
PriorStatistics make_statistics(const X& data) {
  return detail::statistics_of(
      detail::Columns<double>{detail::hold<double>(data, false, {}, "data")});
}

}  // namespace leftinv
