// The linear kernel K(u)(x) = sum_r a_r(x) <b_r, u>.
//
// The a_r and b_r are sums of the cosines of cosines.hpp, with coefficients A and B. If u has the
// coefficients c, then K(u) = Phi A B c, and u + K(u) is invertible exactly when I + BA is
// (Woodbury).
#pragma once

#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/bounded_linear.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/operators/cosines.hpp"
#include "leftinv/operators/kernel.hpp"

namespace leftinv {
namespace detail {

// For a map of all the coefficients as one column, ordered mode by mode.
auto on_one_column(auto& op, const auto& map) {
  return [&op, &map](const auto& c) {
    return op.reshape(map(op.reshape(c, c.rows() * c.sites(), 1)), c.rows(), c.sites());
  };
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
    const auto kernel = [&](const auto& c) { return op.product(p.left, op.product(p.right, c)); };
    return through_cosines<1>(op, Modes, u, on_one_column(op, kernel));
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
    const auto lu = lower_times_upper(op, p.triangles);
    op.add_log_det(lu.log_diagonal);
    const auto kernel = [&](const auto& c) {
      const auto head = c.slice(0, Rank);
      const auto square = op.product(lu.matrix, head) - head;
      if (c.rows() == Rank) return core(lu.matrix, square);
      const auto rest = c.slice(Rank, c.rows() - Rank) - op.product(p.left, head);
      const auto r = core(lu.matrix, square + op.product(p.right, rest));
      return op.concat(r, op.product(p.left, r));
    };
    return through_cosines<2>(op, Modes, u, on_one_column(op, kernel));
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

// AB = Q (S - I) Q', where Q has orthonormal columns and S has bounded singular values. With
// orthonormal cosines, u + K(u) has those singular values, and 1.
template <int Rank, int Modes, double Ratio>
struct ConditionedLowRank {
  static constexpr const char* parametrisation = ratio_note<Ratio>.chars;

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, directions), (B, left), (B, scales), (B, right));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int size = products(Modes, output) * output.channels;
    return {{Rank, size, Fill::normal(0.1, size)}, {Rank, Rank}, {Rank}, {Rank, Rank}};
  }

  static auto term(auto& op, const auto& p, const auto& u, bool inverted = false) {
    op.add_log_det(ConditionedLinear<Ratio, 1.0>::log_scales(p));
    const auto Q = orthonormal_columns(op, p.directions);
    const auto forward = with_singular_values<Ratio, 1.0>(op, p);
    const auto S = inverted ? op.pseudo_inverse(forward) : forward;
    const auto kernel = [&](const auto& c) {
      const auto r = op.product(op.transpose(Q), c);
      return op.product(Q, op.product(S, r) - r);
    };
    return through_cosines<2, true>(op, Modes, u, on_one_column(op, kernel));
  }
  static auto inverse(auto& op, const auto& p, const auto& z) { return z + term(op, p, z, true); }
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
    return detail::adjustable_bijection(setting,
                                        "I + BA = LU; a grid is checked to tell the cosines apart");
  }

  template <bool Demanded, double Ratio>
  using Form = std::conditional_t<
      Demanded,
      std::conditional_t<(Ratio > 0), detail::ConditionedLowRank<Rank, Modes, Ratio>,
                         detail::InvertibleLowRank<Rank, Modes>>,
      detail::FreeLowRank<Rank, Modes>>;
};

}  // namespace leftinv
