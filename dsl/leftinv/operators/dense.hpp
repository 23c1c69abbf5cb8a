// Kernels that are evaluated pair by pair, with no N x N array:
//   K(u)_a(x_i) = sum over channels b, terms l and nodes j of h_ij g(u_a(x_i), u_b(y_j), c...).
// Each coefficient c has a row for each (a, b, l), and depends on x_i or on y_j.
//
// Besides the members of any kernel, a dense one has `terms`, `reads_u_x`, its blocks in `Numbers`,
// `coefficients` and the scalar `Function` g. The first `Function::targets` coefficients go with x.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <tuple>

#include "leftinv/language/layer.hpp"
#include "leftinv/operators/grid_precision.hpp"
#include "leftinv/operators/kernel.hpp"
#include "leftinv/operators/pair_weights.hpp"

namespace leftinv::detail {

// The Lipschitz constant, in the maximum norm, to which a demand holds a learned kernel.
inline constexpr double contraction_limit = 0.95;

// Undoing a Volterra kernel of slope s enlarges errors by up to the product of the 1 + s h_j. A
// learned kernel has a slope near 1/4 from the start. It reads only fractions of the interval, so
// on a shorter one it can learn the same operators.
void require_short_interval(const auto& op) {
  const auto& grid = op.grid();
  double growth = 1;
  for (int j = 0; j + 1 < grid.size(); ++j) growth *= 1 + triangular_weight(grid, j) / 4;
  op.require(
      keeps_half_the_digits(op, growth),
      "expected an interval on which a learned Volterra kernel can be undone, found the length ",
      grid.high() - grid.low(), ". Give the grid in a larger unit, such as that length");
}

// The factor of a learned kernel, in the grid's unit of weight. A window already has the
// integral 1.
auto per_unit_weight(auto& op, const PairWeights& pairs, const auto& factor) {
  const double unit = pairs.sources.tapered ? 1 : op.grid().unit_weight();
  return unit == 1 ? factor : factor / unit;
}

// For each row (a, b, l), the factor that keeps the slopes of channel a within the limit.
auto contracting_scale(auto& op, const PairWeights& pairs, const auto& slopes) {
  const int rows = slopes.rows();
  const int each = rows / op.input_space().channels;
  const auto adding =
      op.constant(rows / each, rows, [&](int a, int row) { return row / each == a ? 1 : 0; });
  const auto rho = pairs.largest_total * op.product(adding, slopes);
  const auto scale = [](auto r) {
    return contraction_limit / if_less(r, contraction_limit, contraction_limit, r);
  };
  return op.product(op.transpose(adding), op.map(scale, rho));
}

inline std::string coefficient_name(std::size_t k) { return "coefficient" + std::to_string(k); }

// As cpu/loops/pair_walk.hpp describes them.
template <class Tensor, std::size_t Count, bool Listed>
struct PairOperands {
  Tensor weights;
  std::array<Tensor, Count> coefficients;
  std::array<Tensor, Listed ? 2 : 0> lists;
};

// `Contracting` holds the kernel to a contraction.
template <class Kernel, Sources Which, bool Contracting>
struct DenseForm : Kernel::Numbers {
  using Function = typename Kernel::Function;
  static constexpr Sources sources = Which;
  static constexpr const char* parametrisation = Contracting ? "(contraction)" : "(free)";

  static auto term(auto& op, const auto& p, const auto& u) {
    const auto given = operands(op, p, u);
    if constexpr (Contracting) op.add_log_det(over_pairs("pair_log_det", op, u, given));
    return integral(op, u, given);
  }

  static auto inverse(auto& op, const auto& p, const auto& z) {
    const auto given = operands(op, p, z);
    const auto u = over_pairs("pair_solve", op, z, given);
    if constexpr (Contracting) op.add_log_det(over_pairs("pair_log_det", op, u, given));
    return u;
  }

  static auto integral(auto& op, const auto& u, const auto& given) {
    return over_pairs("pair_sum", op, u, given);
  }

  // The matrix I + DK(u), at a u that all samples share.
  static auto derivative(auto& op, const auto& u, const auto& given) {
    return over_pairs("pair_derivative", op, u, given);
  }

  template <class Tensor>
  static auto operands(auto& op, const auto& p, const Tensor& u) {
    const PairWeights pairs = checked_pair_weights(op, Which);
    const auto given = Kernel::template coefficients<Contracting>(op, p, u, pairs);
    if constexpr (Kernel::has_bound) {
      for (std::size_t k = 0; k < given.size(); ++k)
        op.expose(coefficient_name(k).c_str(), given[k]);
    }
    PairOperands<Tensor, Function::inputs - 2, Which.are_listed()> all{
        source_weights(op, Which), given, {}};
    if constexpr (Which.are_listed()) all.lists = list_operands(op, pairs);
    return all;
  }

 private:
  static auto over_pairs(const char* primitive, auto& op, const auto& u, const auto& given) {
    const auto call = [&](const auto&... each) {
      return op.template call_with<Function>(primitive, {u, given.weights, each...},
                                             {Kernel::terms, Function::targets});
    };
    return std::apply(call, std::tuple_cat(given.coefficients, given.lists));
  }
};

template <class Kernel, bool ReadsUx>
struct DenseKernel {
  using Dense = Kernel;
  static constexpr Family family = Family::dense;
  static constexpr bool reads_u_x = ReadsUx;
  static constexpr bool has_bound = true;   // its coefficients do not depend on u
  static constexpr bool is_learned = true;  // so it may be scaled

  static constexpr bool checks_grid(const Setting& /*setting*/) { return false; }
  static constexpr bool checks_triangle(const Setting& /*setting*/) { return false; }

  template <bool Demanded, double Ratio>
  using Form = DenseForm<Kernel, Sources{}, Demanded && !ReadsUx>;

  // The facts of a kernel that can be scaled.
  static constexpr Description when_scaled(const Setting& setting) {
    if (!ReadsUx && setting.demanded()) return bijection(setting, "a contraction, on every grid");
    Description description = with_free_weights(setting);
    if (ReadsUx) {
      description.injective = unknown("a kernel that reads u(x) can collide, however small");
      description.obstacle = Violation{Rule::injective_kernel_must_not_read_u_at_x};
    }
    return description;
  }
};

}  // namespace leftinv::detail
