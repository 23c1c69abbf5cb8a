// Checks of training data that need the loss, and that name the row or the column at fault.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/formula/show.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/runtime/rounding.hpp"
#include "leftinv/runtime/training/loss_runner.hpp"
#include "leftinv/runtime/training/spreads.hpp"

namespace leftinv::detail {

// Refuses data whose variation float cannot resolve. It checks arrays that are rounded from double,
// and also float data for a likelihood, which would learn the steps of the rounding.
template <class T>
void check_resolution(const LossText& loss, const LossCode& code, const Selection<T>& rows) {
  for (const Column column : {x_column, y_column, context_column}) {
    const bool is_rounded = rows.columns[column].other != nullptr;
    const bool has_density = loss.is_likelihood && column == x_column;
    if (sizeof(T) == sizeof(double) || !(is_rounded || has_density)) continue;
    const Index sites = code.sites[column];
    const std::vector<Spread> spreads = spreads_of(rows, column, sites);
    for (std::size_t i = 0; i < spreads.size(); ++i) {
      if (spreads[i].deviation == 0) continue;
      require_resolution<T>(spreads[i].mean, spreads[i].deviation, column_names[column],
                            sites == 1 ? ", column " : ", channel ", i);
    }
  }
}

// Refuses a row outside the domain of its space, unless the loss is finite there too.
template <class T>
void check_support(LossRunner<T>& runner, const Selection<T>& rows, const std::string& which) {
  int trials = 256;  // a loss that is finite at this many such rows is trusted with the rest
  for (const Column column : {x_column, y_column}) {
    const Space& space = runner.code().spaces[column];
    if (space.is_whole()) continue;
    const Held<T>& numbers = rows.columns[column];
    const Supports<T> supports(space, numbers.columns);
    for (Index i = 0; i < rows.size() && trials > 0; ++i) {
      const Index row = rows.rows[i];
      Index k = 0;
      while (k < numbers.columns && !supports[k].excludes(numbers(row, k))) ++k;
      if (k == numbers.columns) continue;
      --trials;
      if (is_finite(runner.value(rows.part(i, 1)))) continue;
      const double found = numbers.unrounded(row, k);
      const Interval domain = supports.domain(k);
      fail(which, column_names[column], ", row ", row, ", column ", k,
           ": expected a number in the support ", to_string(domain), ", found ", found,
           Support<double>(domain).excludes(found)
               ? ""
               : " once it is rounded to float; use a model in double");
    }
  }
}

// The position of a row whose loss or gradient is not finite, or -1. It is found by halving.
template <class T>
Index first_bad_row(LossRunner<T>& runner, const Selection<T>& rows, std::size_t parameters) {
  std::vector<T> gradient(parameters);
  const auto has_one = [&](Index first, Index count) {
    return !is_finite(runner.gradient(rows.part(first, count), gradient.data())) ||
           !std::ranges::all_of(gradient, [](T number) { return is_finite(number); });
  };
  Index first = 0;
  for (Index count = rows.size(); count > 1;) {
    const Index half = count / 2;
    const bool is_early = has_one(first, half);
    if (!is_early) first += half;
    count = is_early ? half : count - half;
  }
  return has_one(first, 1) ? first : -1;
}

}  // namespace leftinv::detail
