// What the kernels of IntegralOp share. A kernel K has
//   family, name() and checks_grid(setting);
//   describe(setting), with the facts and the stretch of u + K(u);
//   Form<Demanded, Ratio>, with its blocks, `term` for K(u) and, where it is proved, the `inverse`
//   of u + K(u). Then `term` also adds the log-det of u + K(u). The ratio is that of Setting.
#pragma once

#include <cstdint>

#include "leftinv/language/layer.hpp"

namespace leftinv::detail {

enum class Family : std::uint8_t { low_rank, fourier, mirrored, padded, dense, nearby, volterra };

constexpr bool has_finite_rank(Family family) { return family < Family::dense; }

// The products of `count` functions of each of `dim` coordinates.
constexpr int products(int count, int dim) {
  return dim == 0 ? 1 : count * products(count, dim - 1);
}
constexpr int products(int count, const Space& field) { return products(count, field.dim); }

// Which function of that axis is a factor of product k. The last axis runs fastest.
constexpr int factor_in(int k, int count, int dim, int axis) {
  return k / products(count, dim - 1 - axis) % count;
}

// Product k at node i, where function(k, fraction) is one factor.
double basis_entry(const auto& grid, int count, const auto& function, int i, int k) {
  double product = 1;
  for (int axis = 0; axis < grid.dim(); ++axis)
    product *= function(factor_in(k, count, grid.dim(), axis), grid.fraction(i, axis));
  return product;
}

// For a layer that reads fractions of the box. A finer mesh of the same region reaches only a
// little past the box that a model brings along.
void require_nodes_near_box(const auto& op) {
  const auto& grid = op.grid();
  for (int axis = 0; grid.is_scattered() && axis < grid.dim(); ++axis) {
    const double margin = (grid.high(axis) - grid.low(axis)) / 3;
    for (int i = 0; i < grid.size(); ++i) {
      const double x = grid.node(i, axis);
      op.require(x >= grid.low(axis) - margin && x <= grid.high(axis) + margin,
                 "expected nodes in the region of the model, from ", grid.low(axis), " to ",
                 grid.high(axis), " along axis ", axis, ", found node ", i, " at ", x,
                 ". To stretch the model over another region, give the new grid its box");
    }
  }
}

// The products as columns, with a row for each node.
auto product_basis(auto& op, int count, const auto& function) {
  require_nodes_near_box(op);
  return op.constant(op.grid().size(), products(count, op.input_space()),
                     [&](int i, int k) { return basis_entry(op.grid(), count, function, i, k); });
}

void require_nodes(auto& op, int least, int modes) {
  for (int axis = 0; axis < op.grid().dim(); ++axis) {
    op.require(op.grid().extent(axis) >= least, "expected a grid of at least ", least,
               " nodes along axis ", axis, " for ", modes, " modes, found ",
               op.grid().extent(axis));
  }
}

// A constant matrix times each line of u along an axis. The later axes must have all their nodes.
auto along_axis(auto& op, const auto& matrix, const auto& u, int axis) {
  return op.call("along_axis", {u, matrix}, {op.grid().stride(axis)});
}

constexpr Description with_free_weights(const Setting& setting) {
  return {.output = setting.input.with_domain({}),
          .injective = unknown("its weights are free"),
          .onto = unknown("its weights are free"),
          .obstacle = Violation{Rule::free_weights_are_not_proved_injective}};
}

// A linear bijection. Under Conditioned, the setting's ratio bounds its condition number.
constexpr Description adjustable_bijection(const Setting& setting, const char* reason) {
  if (setting.ratio == 0) return bijection(setting, reason);
  Description description = bijection(setting, "its singular values are bounded");
  description.is_adjustable = true;
  return with_stretch(description, centred(setting.ratio));
}

}  // namespace leftinv::detail
