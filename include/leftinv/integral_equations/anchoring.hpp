// Makes the AnchoredInverse of a model, from its weights and from fields near the solutions.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "leftinv/cpu/least_squares.hpp"
#include "leftinv/integral_equations/solved.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/operators/anchored_inverse.hpp"

namespace leftinv {
namespace detail {

// Appends the Chebyshev coefficients of each channel of each row, by weighted least squares.
template <class T>
void append_series(std::vector<T>& numbers, const Samples<const T>& fields, const Space& space,
                   const Grid& grid, int degree) {
  for (int axis = 0; !grid.is_scattered() && axis < grid.dim(); ++axis) {
    if (grid.extent(axis) > degree) continue;
    fail("anchors: expected more than ", degree, " nodes along axis ", axis,
         " for their degree, found ", grid.extent(axis));
  }
  const int nodes = grid.size();
  const int terms = products(degree + 1, space);
  if (nodes < terms)
    fail("anchors: expected at least ", terms, " nodes for their degree, found ", nodes);
  Numbers<double> basis(static_cast<std::size_t>(nodes) * terms + padding);
  for (int at = 0; at < nodes * terms; ++at) {
    basis[at] = std::sqrt(grid.weight(at / terms)) *
                basis_entry(grid, degree + 1, chebyshev, at / terms, at % terms);
  }
  Numbers<double> fit(basis.size());
  by_qr<double>({basis.data(), terms}, nodes, terms, {fit.data(), terms});
  const double limit = 1e-2 / std::numeric_limits<T>::epsilon() / std::sqrt(grid.total_weight());
  if (grid.is_scattered() && !std::all_of(fit.data(), fit.data() + nodes * terms,
                                          [&](double x) { return std::abs(x) < limit; }))
    fail("anchors: expected nodes that tell polynomials of degree ", degree,
         " apart, found nodes near a curve or a surface. Use a lower degree");
  for (Index row = 0; row < fields.rows; ++row) {
    if (!is_finite(largest_entry(row_of(fields, row))))
      fail("anchors, row ", row, ": expected finite numbers, found another");
    for (int at = 0; at < space.channels * terms; ++at) {
      double total = 0;
      for (int i = 0; i < nodes; ++i) {
        total += fit[i * terms + at % terms] * std::sqrt(grid.weight(i)) *
                 fields(row, at / terms * nodes + i);
      }
      numbers.push_back(static_cast<T>(total));
    }
  }
}

}  // namespace detail

// `anchors` has `Count` fields on the model's grid. The result holds a copy of the model's weights.
template <int Count, int Depth, int Degree = 3, class F, class T, detail::IsSamples U>
Model<AnchoredInverse<F, Count, Depth, Degree>, T> anchored_inverse(const Model<F, T>& model,
                                                                    const U& anchors) {
  const detail::Held<T> fields = detail::inputs_of(model, anchors, "anchors");
  if (fields.rows != Count) detail::fail("anchors: expected ", Count, " rows, found ", fields.rows);
  std::vector<T> numbers(model.parameters().begin(), model.parameters().end());
  detail::append_series<T>(numbers, fields, input_space<F>, model.grid(), Degree);
  Model<AnchoredInverse<F, Count, Depth, Degree>, T> result(model.grid());
  result.set_parameters(numbers);
  return result;
}

}  // namespace leftinv
