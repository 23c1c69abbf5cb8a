// How well the nodes of one axis tell the first cosines apart.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

namespace leftinv::detail {

inline double cosine_mode(int k, double fraction) {
  return k == 0 ? 1 : std::numbers::sqrt2 * std::cos(std::numbers::pi * k * fraction);
}

using SquareMatrix = std::vector<std::vector<double>>;

// Phi' W^power Phi for weights W of mean 1, from 2 cos a cos b = cos(a - b) + cos(a + b).
SquareMatrix cosine_products(const auto& line, int modes, int power) {
  const double mean = line.total_weight() / line.size();
  std::vector<double> sums(2 * static_cast<std::size_t>(modes));
  for (int i = 0; i < line.size(); ++i) {
    const double weight = std::pow(line.weight(i) / mean, power);
    const double first = std::cos(std::numbers::pi * line.fraction(i));
    double before = first;
    double cosine = 1;
    for (double& sum : sums) {
      sum += weight * cosine;
      before = std::exchange(cosine, 2 * first * cosine - before);
    }
  }
  SquareMatrix products(modes, std::vector<double>(modes));
  for (int j = 0; j < modes; ++j) {
    for (int k = 0; k < modes; ++k) {
      products[j][k] =
          cosine_mode(j, 0) * cosine_mode(k, 0) * (sums[std::abs(j - k)] + sums[j + k]) / 2;
    }
  }
  return products;
}

// The fit is F = G^-1 Phi' W with G = Phi' W Phi. This is |F| |Phi| / modes in Frobenius norms,
// with or without the weights, whichever is larger. It is 1 on a uniform grid.
double cosine_fit_condition(const auto& line, int modes) {
  const SquareMatrix G = cosine_products(line, modes, 1);
  SquareMatrix inverse = G;
  for (int k = 0; k < modes; ++k) {
    const double pivot = std::exchange(inverse[k][k], 1.0);
    if (!(pivot > 0)) return std::numeric_limits<double>::infinity();
    for (double& entry : inverse[k]) entry /= pivot;
    for (int i = 0; i < modes; ++i) {
      const double factor = i == k ? 0 : std::exchange(inverse[i][k], 0.0);
      for (int j = 0; j < modes; ++j) inverse[i][j] -= factor * inverse[k][j];
    }
  }
  const auto trace = [&](const SquareMatrix& a) {
    double total = 0;
    for (int k = 0; k < modes; ++k) total += a[k][k];
    return total;
  };
  const SquareMatrix H = cosine_products(line, modes, 2);
  double fit = 0;  // |F|^2 = tr G^-1 H G^-1
  for (const std::vector<double>& row : inverse) {
    for (int at = 0; at < modes * modes; ++at)
      fit += row[at / modes] * H[at / modes][at % modes] * row[at % modes];
  }
  const double plain = fit * trace(cosine_products(line, modes, 0));
  return std::sqrt(std::max(trace(inverse) * trace(G), plain)) / modes;
}

}  // namespace leftinv::detail
