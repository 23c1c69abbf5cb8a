// How well the nodes of one axis, or scattered ones, tell the first cosines apart.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "leftinv/operators/kernel.hpp"

namespace leftinv::detail {

inline double cosine_mode(int k, double fraction) {
  return k == 0 ? 1 : std::numbers::sqrt2 * std::cos(std::numbers::pi * k * fraction);
}

using SquareMatrix = std::vector<std::vector<double>>;

// The sums over the nodes of W^power times each product of cos(pi p x) with p < count, for weights
// W of mean 1.
std::vector<double> cosine_moments(const auto& grid, int count, int power) {
  const double mean = grid.total_weight() / grid.size();
  std::vector<double> sums(products(count, grid.dim()));
  std::vector<double> terms(sums.size());
  for (int i = 0; i < grid.size(); ++i) {
    terms[0] = std::pow(grid.weight(i) / mean, power);
    for (int axis = grid.dim(), filled = 1; axis-- > 0; filled *= count) {
      const double first = std::cos(std::numbers::pi * grid.fraction(i, axis));
      double before = 1;
      double cosine = first;
      for (int p = 1; p < count; ++p) {
        for (int k = 0; k < filled; ++k) terms[p * filled + k] = cosine * terms[k];
        before = std::exchange(cosine, 2 * first * cosine - before);
      }
    }
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += terms[k];
  }
  return sums;
}

// Phi' W^power Phi, from 2 cos a cos b = cos(a - b) + cos(a + b) along each axis.
SquareMatrix cosine_products(const auto& grid, int modes, int power) {
  const int dim = grid.dim();
  const int size = products(modes, dim);
  const std::vector<double> sums = cosine_moments(grid, 2 * modes, power);
  SquareMatrix all(size, std::vector<double>(size));
  for (int at = 0; at < size * size; ++at) {
    for (int signs = 0; signs < 1 << dim; ++signs) {
      int moment = 0;
      double factor = 1;
      for (int axis = 0; axis < dim; ++axis) {
        const int j = factor_in(at / size, modes, dim, axis);
        const int k = factor_in(at % size, modes, dim, axis);
        moment = moment * 2 * modes + ((signs >> axis & 1) == 0 ? std::abs(j - k) : j + k);
        factor *= cosine_mode(j, 0) * cosine_mode(k, 0) / 2;
      }
      all[at / size][at % size] += factor * sums[moment];
    }
  }
  return all;
}

// The fit is F = G^-1 Phi' W with G = Phi' W Phi. This is |F| |Phi| / size in Frobenius norms,
// with or without the weights, whichever is larger. It is 1 on a uniform grid.
double cosine_fit_condition(const auto& grid, int modes) {
  const int size = products(modes, grid.dim());
  const SquareMatrix G = cosine_products(grid, modes, 1);
  SquareMatrix inverse = G;
  for (int k = 0; k < size; ++k) {
    const double pivot = std::exchange(inverse[k][k], 1.0);
    if (!(pivot > 0)) return std::numeric_limits<double>::infinity();
    for (double& entry : inverse[k]) entry /= pivot;
    for (int i = 0; i < size; ++i) {
      const double factor = i == k ? 0 : std::exchange(inverse[i][k], 0.0);
      for (int j = 0; j < size; ++j) inverse[i][j] -= factor * inverse[k][j];
    }
  }
  const auto trace = [&](const SquareMatrix& a) {
    double total = 0;
    for (int k = 0; k < size; ++k) total += a[k][k];
    return total;
  };
  const SquareMatrix H = cosine_products(grid, modes, 2);
  double fit = 0;  // |F|^2 = tr G^-1 H G^-1
  for (const std::vector<double>& row : inverse) {
    for (int j = 0; j < size; ++j)
      fit += row[j] * std::inner_product(row.begin(), row.end(), H[j].begin(), 0.0);
  }
  const double plain = fit * trace(cosine_products(grid, modes, 0));
  return std::sqrt(std::max(trace(inverse) * trace(G), plain)) / size;
}

}  // namespace leftinv::detail
