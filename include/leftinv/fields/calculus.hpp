// Derivatives and integrals of a field inside a loss or a layer. `net` is the first argument of the
// loss, or the layer's `op`, and each function treats all channels alike.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/fields/stencils.hpp"
#include "leftinv/model/operations.hpp"
#include "leftinv/operators/frequencies.hpp"
#include "leftinv/operators/row_sums.hpp"

namespace leftinv {

struct Differences {
  int degree = 4;         // they are exact for polynomials of this degree
  bool periodic = false;  // differentiate the Fourier series instead
};

namespace detail {

inline void require_axis(const Grid& grid, int axis, const char* what) {
  if (grid.size() == 0) fail(what, ": expected a model on fields, found one without a grid");
  if (axis < 0 || axis >= grid.dim())
    fail(what, ": expected an axis from 0 to ", grid.dim() - 1, ", found ", axis);
}

inline void require_nodes_of(const Grid& grid, int sites, const char* what) {
  require_axis(grid, 0, what);
  if (sites != grid.size())
    fail(what, ": expected a field on the grid's ", grid.size(), " nodes, found one on ", sites);
}

template <class T>
Tensor<T> summed_nodes(Operations<T>& op, const RowSums& sums, const Tensor<T>& u) {
  for (const std::vector<Summand>& sum : sums) {
    double size = 0;
    for (const Summand& summand : sum) size += std::abs(summand.factor);
    if (size == 0 || (size > std::numeric_limits<T>::min() && size < std::numeric_limits<T>::max()))
      continue;
    fail("derivative: expected factors that fit the model's numbers, found some of size ", size,
         ". Give the grid in another unit, or use double");
  }
  return op.transpose(summed_rows(op, sums, op.transpose(u)));
}

// From the sums of u against the harmonics along an axis to the coefficients of its derivative.
// Each derivative turns the pair cos kt, sin kt by a right angle.
inline RowSums harmonic_derivative(const Grid& grid, int axis, int order) {
  const int n = grid.extent(axis);
  const int harmonics = n / 2 * 2 + 1;
  const int stride = grid.stride(axis);
  RowSums sums(static_cast<std::size_t>(grid.size() / n) * harmonics);
  for (int at = 0; at < std::ssize(sums); ++at) {
    const int h = at / stride % harmonics;
    const int k = (h + 1) / 2;
    const bool is_sine = h % 2 == 0;
    if (k == 0 || (2 * k == n && (is_sine || order % 2 == 1))) continue;
    const double wave = 2 * std::numbers::pi * k / (grid.high(axis) - grid.low(axis));
    const int sign = (order + (is_sine ? 1 : 0)) % 4 < 2 ? 1 : -1;
    const int partner = is_sine ? at - stride : at + stride;
    sums[at] = {
        {order % 2 == 0 ? at : partner, sign * std::pow(wave, order) * (2 * k == n ? 1 : 2) / n}};
  }
  return sums;
}

}  // namespace detail

// The derivative of that order along an axis, at each node.
template <class T>
detail::Tensor<T> derivative(detail::Operations<T>& net, const detail::Tensor<T>& u, int axis = 0,
                             int order = 1, const Differences& how = {}) {
  const Grid& grid = net.grid();
  detail::require_axis(grid, axis, "derivative");
  detail::require_nodes_of(grid, u.sites(), "derivative");
  if (order < 1 || order > how.degree || how.degree > 8) {
    detail::fail("derivative: expected 1 <= order <= degree <= 8, found the order ", order,
                 " and the degree ", how.degree);
  }
  if (!how.periodic) {
    const auto stencils =
        grid.is_scattered() ? detail::scattered_stencils : detail::stencils_along_axis;
    return detail::summed_nodes(net, stencils(grid, axis, order, how.degree), u);
  }
  if (!grid.wraps_evenly(axis)) {
    detail::fail("derivative: expected a periodic or uniform grid along axis ", axis,
                 " for a Fourier series, found nodes that do not divide its length equally");
  }
  const int modes = grid.extent(axis) / 2 + 1;
  const auto series = detail::summed_nodes(net, detail::harmonic_derivative(grid, axis, order),
                                           detail::harmonics(net, u, axis, modes, false));
  return detail::harmonics(net, series, axis, modes, true);
}

// The sum of the second derivatives along all axes.
template <class T>
detail::Tensor<T> laplacian(detail::Operations<T>& net, const detail::Tensor<T>& u,
                            const Differences& how = {}) {
  detail::Tensor<T> total = leftinv::derivative(net, u, 0, 2, how);
  for (int axis = 1; axis < net.grid().dim(); ++axis)
    total = total + leftinv::derivative(net, u, axis, 2, how);
  return total;
}

// By the grid's weights, and summed over the channels: one number for each sample.
template <class T>
detail::Tensor<T> integral(detail::Operations<T>& net, const detail::Tensor<T>& u) {
  const Grid& grid = net.grid();
  detail::require_nodes_of(grid, u.sites(), "integral");
  return sum(net.constant(1, grid.size(), [&](int /*row*/, int i) { return grid.weight(i); }) * u);
}

// That coordinate of each node, as a field of one channel.
template <class T>
detail::Tensor<T> coordinate(detail::Operations<T>& net, int axis = 0) {
  const Grid& grid = net.grid();
  detail::require_axis(grid, axis, "coordinate");
  return net.constant(1, grid.size(), [&](int /*row*/, int i) { return grid.node(i, axis); });
}

}  // namespace leftinv
