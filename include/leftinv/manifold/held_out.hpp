// A manifold lies nearer to the rows that it was trained on than to any others, and gives them
// other codes. So a fifth of the rows are held out, for the density and for the residual.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

struct HeldOut {
  std::vector<Index> seen;
  std::vector<Index> unseen;
};

// Among the rows of non-zero weight, row i is held out if the fractional part of (i + 1) * 0.618 is
// below 1/5. That spreads them evenly without a short period, and adding rows changes no earlier
// choice. None is held out of narrow rows that fill their space, at ten rows for each number.
template <class T>
HeldOut hold_out_rows(const Columns<T>& columns) {
  const std::vector<Index> rows = counted_rows(columns);
  const Index width = columns[x_column].columns;
  if (std::ssize(rows) < 10 || (width <= 16 && std::ssize(rows) >= 10 * width)) return {rows, {}};
  HeldOut split;
  for (Index i = 0; i < std::ssize(rows); ++i)
    ((i + 1) * 40503 % 65536 < 65536 / 5 ? split.unseen : split.seen).push_back(rows[i]);
  return split;
}

// At most `most` of the rows, at even steps.
inline std::vector<Index> thinned(std::span<const Index> rows, Index most) {
  const Index count = std::min(most, std::ssize(rows));
  std::vector<Index> chosen(count);
  for (Index i = 0; i < count; ++i) chosen[i] = rows[i * std::ssize(rows) / count];
  return chosen;
}

// How far the manifold lies from each kind of row.
struct FitGap {
  double seen = 0;  // the mean squared errors
  double unseen = 0;
  double ratio = 1;  // of their geometric means, which outliers move little

  // It fits held-out rows nearly as well as training rows, so it has not overfitted.
  [[nodiscard]] bool is_slight() const { return ratio >= 0.9; }
};

// errors_of(rows) gives the squared error of each.
FitGap fit_gap(const HeldOut& split, const auto& errors_of) {
  if (split.unseen.empty()) return {};
  const auto means_of = [&](const std::vector<Index>& all) {
    const std::vector<Index> rows = thinned(all, 4096);
    const auto count = static_cast<double>(rows.size());
    std::pair<double, double> means;
    for (const double error : errors_of(rows)) {
      means.first += error / count;
      means.second += std::log(error + 1e-300) / count;
    }
    return means;
  };
  const auto [seen, log_seen] = means_of(split.seen);
  const auto [unseen, log_unseen] = means_of(split.unseen);
  return {seen, unseen, std::exp(log_seen - log_unseen)};
}

// The same table, in which all other rows have the weight 0.
template <class T>
Columns<T> only_rows(Columns<T> columns, std::span<const Index> rows) {
  const auto weights = std::make_shared<std::vector<T>>(columns[x_column].rows);
  for (const Index row : rows) (*weights)[row] = static_cast<T>(weight_of(columns, row));
  columns[weight_column] = {{weights->data(), std::ssize(*weights), 1, 1}, weights};
  return columns;
}

}  // namespace leftinv::detail
