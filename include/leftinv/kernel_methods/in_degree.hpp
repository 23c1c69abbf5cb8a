// The dimension of a sparse expansion of white noise into binary units (Litwin-Kumar, Harris, Axel,
// Sompolinsky and Abbott 2017).
#pragma once

#include <cstdint>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/kernel_methods/normal.hpp"
#include "leftinv/kernel_methods/subsets.hpp"
#include "leftinv/random/units.hpp"

namespace leftinv {

// Threshold units with equal weights on white Gaussian inputs. Give `units` or `synapses`.
struct ExpansionLayer {
  int inputs = 0;
  std::int64_t units = 0;
  std::int64_t synapses = 0;  // a budget, which leaves floor(synapses / in-degree) units
  double coding_level = 0.1;
  bool inhibition = false;  // in-degree / inputs is taken from every weight
};

namespace detail {

inline double activity_correlation(double rho, double f, double threshold) {
  return (both_exceed(threshold, threshold, Angle::of_cosine(rho)) - f * f) / (f * (1 - f));
}

inline void require_coding_level(double f, const char* place) {
  if (!(f >= 1e-9 && f <= 1 - 1e-9)) {
    fail(place, ": expected a coding level from 1e-9 to 1 - 1e-9, found ", f);
  }
}

// With inhibition, a unit that reads every input has no weight left.
inline int largest_in_degree(const ExpansionLayer& layer) {
  const int by_inputs = layer.inputs - (layer.inhibition ? 1 : 0);
  return layer.synapses > 0 && layer.synapses < by_inputs ? static_cast<int>(layer.synapses)
                                                          : by_inputs;
}

}  // namespace detail

// The correlation of two threshold units whose normal inputs have the correlation rho.
inline double activity_correlation(double rho, double coding_level) {
  detail::require_coding_level(coding_level, "activity_correlation");
  if (!(rho >= -1 && rho <= 1)) {
    detail::fail("activity_correlation: expected a correlation from -1 to 1, found ", rho);
  }
  return detail::activity_correlation(rho, coding_level, detail::upper_quantile(coding_level));
}

// The participation ratio of the centred activity of M units: M / (1 + (M - 1) E r^2), where r is
// the correlation of two of them.
inline double expansion_dimension(const ExpansionLayer& layer, int in_degree) {
  const char* const place = "expansion_dimension";
  detail::require_coding_level(layer.coding_level, place);
  if (layer.units < 0 || layer.synapses < 0 || (layer.units > 0) == (layer.synapses > 0)) {
    detail::fail(place, ": expected a positive number of either units or synapses, found ",
                 layer.units, " and ", layer.synapses);
  }
  if (in_degree < 1 || in_degree > detail::largest_in_degree(layer)) {
    detail::fail(place, ": expected an in-degree from 1 to ", detail::largest_in_degree(layer),
                 ", found ", in_degree);
  }
  const double d = in_degree;
  const double chance = layer.inhibition ? d * d / layer.inputs : 0;
  const double threshold = detail::upper_quantile(layer.coding_level);
  double mean_square = 0;
  double shared = 0;
  for (const double p : detail::hypergeometric(layer.inputs, in_degree, in_degree)) {
    const double rho = (shared++ - chance) / (d - chance);
    if (p == 0) continue;
    mean_square +=
        p * std::pow(detail::activity_correlation(rho, layer.coding_level, threshold), 2);
  }
  const std::int64_t units = layer.units > 0 ? layer.units : layer.synapses / in_degree;
  return static_cast<double>(units) / (1 + static_cast<double>(units - 1) * mean_square);
}

// The in-degree of largest dimension, among those up to `largest`.
inline int best_in_degree(const ExpansionLayer& layer, int largest = 200) {
  if (largest < 1) detail::fail("best_in_degree: expected a limit of at least 1, found ", largest);
  int best = 1;
  double most = expansion_dimension(layer, 1);
  for (int degree = 2; degree <= std::min(largest, detail::largest_in_degree(layer)); ++degree) {
    const double dimension = expansion_dimension(layer, degree);
    if (dimension <= most) continue;
    most = dimension;
    best = degree;
  }
  return best;
}

}  // namespace leftinv
