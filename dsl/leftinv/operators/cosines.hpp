// A field's coefficients in the cosines phi_k(x) = sqrt(2) cos(pi k x) of the grid's interval, or
// in their products. They are its weighted least-squares fit, which recovers those of a sum of
// cosines exactly on any grid with enough nodes. On a grid made of axes the fit goes axis by axis.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <type_traits>
#include <vector>

#include "leftinv/operators/cosine_fit.hpp"
#include "leftinv/operators/grid_precision.hpp"
#include "leftinv/operators/kernel.hpp"

namespace leftinv::detail {

// On scattered nodes all the products are fitted at once.
inline constexpr int most_scattered_cosines = 512;

// The axes, or the scattered nodes as a whole.
auto factors_of(const auto& grid) {
  std::vector<std::remove_cvref_t<decltype(grid)>> factors;
  if (grid.is_scattered()) factors.push_back(grid);
  for (int axis = 0; !grid.is_scattered() && axis < grid.dim(); ++axis)
    factors.push_back(grid.axis(axis));
  return factors;
}

// A rounding error grows by the fit's condition number once for each of `passes` fits.
void require_distinct_cosines(auto& op, int modes, int passes) {
  const auto& grid = op.grid();
  if (grid.is_scattered()) {
    require_nodes_near_box(op);
    const int count = products(modes, grid.dim());
    op.require(count <= most_scattered_cosines && count <= grid.size(), "expected at most ",
               most_scattered_cosines, " products of cosines on scattered nodes, and no more than ",
               "there are nodes, found ", count, " on ", grid.size(), ". Use fewer modes");
  } else {
    require_nodes(op, modes, modes);
  }
  double condition = 1;
  for (const auto& factor : factors_of(grid)) condition *= cosine_fit_condition(factor, modes);
  // Enough nodes on an axis always tell the cosines apart. For scattered ones this is the proof.
  const bool has_full_rank = !grid.is_scattered() || condition < 1e5;
  op.require(has_full_rank && keeps_half_the_digits(op, std::pow(condition, passes)),
             "expected a grid that tells ", modes,
             " cosines apart, found one on which their fit has the condition number ", condition,
             ". Use more nodes, spread the nodes and weights more evenly, or use fewer modes");
}

// The bounds of Conditioned count all nodes alike. With other weights the layer would be another
// operator on each grid. The two ends of an axis may differ, as a trapezoid's do.
void require_even_weights(auto& op) {
  for (const auto& factor : factors_of(op.grid())) {
    const int ends = factor.is_scattered() ? 0 : 1;
    for (int i = ends + 1; i + ends < factor.size(); ++i) {
      op.require(std::abs(factor.weight(i) / factor.weight(ends) - 1) < 1e-4,
                 "expected nodes of equal weight, since the bounds of Conditioned count all nodes ",
                 "alike, found the weights ", factor.weight(ends), " and ", factor.weight(i));
    }
  }
}

// The products at the nodes, one to a row, made orthonormal by two rounds of Gram-Schmidt.
std::vector<std::vector<double>> orthonormal_cosines(const auto& factor, int modes) {
  std::vector<std::vector<double>> all;
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (int k = 0; k < products(modes, factor.dim()); ++k) {
    std::vector<double> next(factor.size());
    for (int i = 0; i < factor.size(); ++i) next[i] = basis_entry(factor, modes, cosine_mode, i, k);
    for (int turn = 0; turn < 2 * k; ++turn) {
      const std::vector<double>& earlier = all[turn % k];
      const double share = dot(next, earlier);
      for (std::size_t i = 0; i < next.size(); ++i) next[i] -= share * earlier[i];
    }
    const double length = std::sqrt(dot(next, next));
    for (double& entry : next) entry /= length;
    all.push_back(next);
  }
  return all;
}

template <class Tensor>
struct CosineMatrices {
  Tensor phi;  // a column for each product
  Tensor fit;  // its left inverse
};

template <class Tensor, bool Orthonormal>
CosineMatrices<Tensor> cosine_matrices(auto& op, const auto& factor, int modes) {
  const int count = products(modes, factor.dim());
  if constexpr (Orthonormal) {
    const auto rows = orthonormal_cosines(factor, modes);
    const Tensor fit = op.constant(count, factor.size(), [&](int k, int i) { return rows[k][i]; });
    return {op.transpose(fit), fit};
  } else {
    const Tensor phi = op.constant(factor.size(), count, [&](int i, int k) {
      return basis_entry(factor, modes, cosine_mode, i, k);
    });
    // Only the ratios of the weights count. A power of two brings them into the range of float.
    const int shift = -std::ilogb(factor.total_weight()) / 2;
    const Tensor root_weight = op.constant(factor.size(), 1, [&](int i, int /*column*/) {
      return std::ldexp(std::sqrt(factor.weight(i)), shift);
    });
    return {phi, op.pseudo_inverse(root_weight * phi) * op.transpose(root_weight)};
  }
}

// Phi K(c), where c has a row for each product and a column for each channel. `Passes` is 2 for a
// map that is also undone. With `Orthonormal`, Phi keeps Euclidean lengths.
template <int Passes, bool Orthonormal = false, class Tensor>
Tensor through_cosines(auto& op, int modes, Tensor u, const auto& kernel) {
  require_distinct_cosines(op, modes, Passes);
  if constexpr (Orthonormal) require_even_weights(op);
  std::vector<Tensor> phi;
  for (const auto& factor : factors_of(op.grid())) {
    const auto matrices = cosine_matrices<Tensor, Orthonormal>(op, factor, modes);
    u = along_axis(op, matrices.fit, u, static_cast<int>(phi.size()));
    phi.push_back(matrices.phi);
  }
  u = op.transpose(kernel(op.transpose(u)));
  for (auto axis = static_cast<int>(phi.size()); axis-- > 0;)
    u = along_axis(op, phi[axis], u, axis);
  return u;
}

}  // namespace leftinv::detail
