// The linear kernel K(u)(x) = sum_r a_r(x) <b_r, u>.
//
// The a_r and b_r are sums of the cosines phi_k(x) = sqrt(2) cos(pi k x) on the grid's interval, or
// of their products on a rectangle, with coefficients A and B. The coefficients c of u are its
// weighted least-squares fit, which recovers those of a sum of cosines exactly on any grid with
// enough nodes. So there K(u) = Phi A B c, and u + K(u) is invertible exactly when I + BA is
// (Woodbury).
#pragma once

#include <cmath>
#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/operators/cosine_fit.hpp"
#include "leftinv/operators/grid_precision.hpp"
#include "leftinv/operators/kernel.hpp"

namespace leftinv {
namespace detail {

// A rounding error grows by the fit's condition number once for each of `passes` fits.
void require_distinct_cosines(auto& op, int modes, int passes) {
  require_nodes(op, modes, modes);
  double condition = 1;
  for (int axis = 0; axis < op.grid().dim(); ++axis)
    condition *= cosine_fit_condition(op.grid().axis(axis), modes);
  op.require(keeps_half_the_digits(op, std::pow(condition, passes)), "expected a grid that tells ",
             modes, " cosines apart, found one on which their fit has the condition number ",
             condition,
             ". Use more nodes, spread the nodes and weights more evenly, or use fewer modes");
}

// Phi K c for a map K of coefficients, which are ordered mode by mode.
auto through_cosines(auto& op, int modes, const auto& u, const auto& kernel) {
  const auto& grid = op.grid();
  const auto phi = product_basis(op, modes, cosine_mode);
  // Only the ratios of the weights count. A power of two brings them into the range of float.
  const int shift = -std::ilogb(grid.total_weight()) / 2;
  const auto root_weight = op.constant(grid.size(), 1, [&](int i, int /*column*/) {
    return std::ldexp(std::sqrt(grid.weight(i)), shift);
  });
  const auto fit = op.pseudo_inverse(root_weight * phi) * op.transpose(root_weight);
  const auto c = op.reshape(op.product(fit, op.transpose(u)), phi.sites() * u.rows(), 1);
  return op.transpose(op.product(phi, op.reshape(kernel(c), phi.sites(), u.rows())));
}

template <int Rank, int Modes>
struct FreeLowRank {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, left), (B, right));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int size = products(Modes, output) * output.channels;
    return {{size, Rank, Fill::normal(1, size)}, {Rank, size}};
  }
  static auto term(auto& op, const auto& p, const auto& u) {
    require_distinct_cosines(op, Modes, 1);
    return through_cosines(
        op, Modes, u, [&](const auto& c) { return op.product(p.left, op.product(p.right, c)); });
  }
};

// A = [I; G] and B = [LU - I - NG, N], so that I + BA = LU.
template <int Rank, int Modes>
struct InvertibleLowRank {
  static constexpr const char* parametrisation = "(invertible)";

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, triangles), (B, left), (B, right));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int rest = products(Modes, output) * output.channels - Rank;
    return {{Rank, Rank}, {rest, Rank, Fill::normal(0.1, rest)}, {Rank, rest}};
  }

  // A core(LU, Bc)
  static auto through(auto& op, const auto& p, const auto& u, const auto& core) {
    require_distinct_cosines(op, Modes, 2);  // there and back
    const auto lu = lower_times_upper(op, p.triangles);
    op.add_log_det(lu.log_diagonal);
    return through_cosines(op, Modes, u, [&](const auto& c) {
      const auto head = c.slice(0, Rank);
      const auto square = op.product(lu.matrix, head) - head;
      if (c.rows() == Rank) return core(lu.matrix, square);
      const auto rest = c.slice(Rank, c.rows() - Rank) - op.product(p.left, head);
      const auto r = core(lu.matrix, square + op.product(p.right, rest));
      return op.concat(r, op.product(p.left, r));
    });
  }
  static auto term(auto& op, const auto& p, const auto& u) {
    return through(op, p, u, [](const auto& /*lu*/, const auto& r) { return r; });
  }
  static auto inverse(auto& op, const auto& p, const auto& z) {
    return z - through(op, p, z, [&](const auto& lu, const auto& r) {
             return op.product(op.pseudo_inverse(lu), r);
           });
  }
};

}  // namespace detail

// A kernel of rank `Rank` within the first `Modes` cosines of each channel and axis.
template <int Rank, int Modes = 16>
struct LowRank {
  static constexpr detail::Family family = detail::Family::low_rank;

  static std::string name() { return detail::spelled("LowRank", Rank, Modes); }
  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Description describe(const Setting& setting) {
    if (Rank <= 0 || Modes <= 0)
      return refusal(Violation{Rule::sizes_must_be_positive, Rank, Modes});
    const int size = detail::products(Modes, setting.input) * setting.input.channels;
    if (Rank > size) {
      return refusal(Violation{Rule::rank_must_not_exceed_channels_times_modes, Rank, size});
    }
    if (!setting.demanded()) return detail::with_free_weights(setting);
    return bijection(setting, "I + BA = LU; a grid is checked to tell the cosines apart");
  }

  template <bool Demanded>
  using Form = std::conditional_t<Demanded, detail::InvertibleLowRank<Rank, Modes>,
                                  detail::FreeLowRank<Rank, Modes>>;
};

}  // namespace leftinv
