// Draws the units of a random layer, and gives the second moments of their weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <vector>

#include "leftinv/kernel_methods/process_factor.hpp"
#include "leftinv/kernel_methods/subsets.hpp"
#include "leftinv/random/random_linear.hpp"

namespace leftinv::detail {

// For each part, the units that pick it.
template <class Generator>
std::vector<std::vector<std::size_t>> assign_parts(const UnitLaw& law, std::size_t units,
                                                   Generator& random) {
  std::vector<double> ends;
  for (const WeightPart& part : law.parts)
    ends.push_back(part.share + (ends.empty() ? 0 : ends.back()));
  std::vector<std::vector<std::size_t>> members(ends.size());
  for (std::size_t unit = 0; unit < units; ++unit) {
    const auto part =
        std::upper_bound(ends.begin(), ends.end() - 1, random.uniform() * ends.back());
    members[static_cast<std::size_t>(part - ends.begin())].push_back(unit);
  }
  return members;
}

// A row of `degree` weights for each unit.
template <class Generator>
RowMatrix draw_values(const WeightPart& part, Eigen::Index units, Generator& random) {
  const auto noise = [&](Eigen::Index columns) {
    RowMatrix white(units, columns);
    std::generate_n(white.data(), white.size(), [&] { return random.normal(); });
    return white;
  };
  if (!part.is_process) return part.mean + std::sqrt(part.variance) * noise(part.degree).array();
  const ProcessFactor factor(part);
  return factor.weights(noise(factor.rank()));
}

template <class Generator>
void draw_units(const UnitLaw& law, int units, std::span<double> weights, std::span<double> sources,
                std::span<double> bias, Generator& random) {
  const auto count = static_cast<std::size_t>(units);
  const std::size_t slots = weights.size() / count;
  std::fill(weights.begin(), weights.end(), 0);
  std::fill(sources.begin(), sources.end(), law.inputs);
  SubsetSampler sampler(law.inputs);
  const auto members = assign_parts(law, count, random);
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (members[index].empty()) continue;
    const WeightPart& part = law.parts[index];
    const RowMatrix values = draw_values(part, std::ssize(members[index]), random);
    const double* next = values.data();
    for (const std::size_t unit : members[index]) {
      std::copy_n(next, part.degree, weights.data() + unit * slots);
      next += part.degree;
      if (sources.empty()) continue;
      std::copy_n(sampler.draw(part.degree, random).data(), part.degree,
                  sources.data() + unit * slots);
    }
  }
  for (double& entry : bias) {
    entry = law.has_phase ? 2 * std::numbers::pi * random.uniform()
                          : std::sqrt(law.bias_variance) * random.normal();
  }
}

inline RowMatrix second_moments(const UnitLaw& law) {
  const int n = law.inputs;
  RowMatrix moments = RowMatrix::Zero(n, n);
  for (const WeightPart& part : law.parts) {
    if (!part.is_process) {
      const double one = part.share * part.degree / n;
      const double two = n > 1 ? one * (part.degree - 1) / (n - 1) : 0;
      moments.array() += two * part.mean * part.mean;
      moments.diagonal().array() += one * part.variance + (one - two) * part.mean * part.mean;
      continue;
    }
    const RowMatrix a = covariance_matrix(part.rows);
    const RowMatrix b = covariance_matrix(part.columns);
    const double scale = part.share * (part.trace > 0 ? part.trace / (a.trace() * b.trace()) : 1);
    for (Eigen::Index i = 0; i < a.rows(); ++i) {
      for (Eigen::Index j = 0; j < a.rows(); ++j) {
        moments.block(i * b.rows(), j * b.rows(), b.rows(), b.rows()) += scale * a(i, j) * b;
      }
    }
  }
  return moments;
}

}  // namespace leftinv::detail
