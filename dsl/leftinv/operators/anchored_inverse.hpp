// The inverse of an operator G(u) = u + K(u), built as a neural operator itself (Furuya, Puthawala,
// Lassas and de Hoop 2023). From each anchor u_0, with A = DG(u_0) inverted once, it takes `Depth`
// chord steps u <- u - A^-1 (G(u) - z), and it joins the results by a partition of unity.
//
// An anchor has weight only if its residual has fallen by chord_rate^Depth. So the residual of all
// that is averaged falls geometrically, and where no anchor converges the result is NaN.
#pragma once

#include <array>
#include <cmath>
#include <string>

#include "leftinv/language/chain.hpp"
#include "leftinv/language/placement.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/operators/dense.hpp"
#include "leftinv/operators/lone_operator.hpp"
#include "leftinv/operators/polynomials.hpp"

namespace leftinv {
namespace detail {

inline constexpr double chord_rate = 0.8;

// The identity. It holds the anchors as polynomials, so that they serve on every grid.
template <int Count, int Degree>
struct Anchors {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, anchors));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int terms = products(Degree + 1, output);
    return {{Count * output.channels, terms, Fill::normal(0.5, terms)}};
  }
  static std::string name() { return spelled("Anchors", Count, Degree); }
  static constexpr Description describe(const Setting& setting) {
    return rearrangement(setting, "the identity");
  }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& z) { return z; }
};

template <class Operator, class TheAnchors>
constexpr auto local_term_and() {
  if constexpr (requires { typename Operator::Inner; }) {
    return Chain<typename Operator::Inner, TheAnchors>{};
  } else {
    return Chain<TheAnchors>{};
  }
}

// The blocks are those of the operator's kernel. Its local term is undone first, exactly.
template <class Form, int Count, int Depth, int Degree>
struct ChordForm : Form {
  static auto forward(auto& op, const auto& p, const auto& z) {
    require_fitting_grid(op);
    const auto target = p.inner.inverse(z);
    const auto given = Form::operands(op, p, target);
    const auto series = p.inner.block(Form::local == Local::unit ? 0 : 1, 0);
    const auto anchors = op.product(series, op.transpose(chebyshev_basis(op, Degree)));
    const auto rounding = square(32 * op.call("epsilon", {})) * (1 + sum(square(target)));

    auto total = op.constant(0);
    auto weights = total;
    for (int k = 0; k < Count; ++k) {
      const auto [u, first, last] =
          chords(op, anchors.slice(k * z.rows(), z.rows()), target, given);
      const auto bump = [](auto allowed, auto found, auto least) {
        return if_less(found, allowed + least, (1 - found / (allowed + least)) / (found + least),
                       0);
      };
      const auto weight = op.map(bump, std::pow(chord_rate, 2 * Depth) * first, last, rounding);
      total = total + weight * u;
      weights = weights + weight;
    }
    return total / weights;
  }

 private:
  // The last iterate, and the squared residuals of the first and the last. An iteration that is
  // running away is halted, so that its values and gradients stay finite.
  template <class Tensor>
  static std::array<Tensor, 3> chords(auto& op, Tensor u, const Tensor& z, const auto& given) {
    const Tensor A_inverse = op.pseudo_inverse(Form::derivative(op, u, given));
    Tensor residual = u + Form::integral(op, u, given) - z;
    const Tensor first = sum(square(residual));
    Tensor size = first;
    for (int step = 0; step < Depth; ++step) {
      const Tensor move = op.product(A_inverse, op.reshape(residual, z.rows() * z.sites(), 1));
      const auto next = [](auto old, auto by, auto now, auto start) {
        return if_less(now, 1e4 * start, old - by, old);
      };
      u = op.map(next, u, op.reshape(move, z.rows(), z.sites()), size, first);
      residual = u + Form::integral(op, u, given) - z;
      size = sum(square(residual));
    }
    return {u, first, size};
  }
};

}  // namespace detail

// F is one operator with a dense kernel. It must be bijective, or the anchors could lead to
// different preimages, whose average is none.
template <detail::IsDenseOperator F, int Count, int Depth, int Degree = 3>
struct AnchoredInverse {
 private:
  using Placed = detail::LoneLayer<F>;

 public:
  using Inner =
      decltype(detail::local_term_and<typename Placed::Layer, detail::Anchors<Count, Degree>>());
  static constexpr Space input = input_space<F>.with_domain({});

  static std::string name() {
    return detail::spelled("AnchoredInverse", Placed::Layer::name(), Count, Depth, Degree);
  }

  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Setting inner_setting(const Setting& /*setting*/) {
    return {.input = input, .demand = Demand::bijective};
  }

  static constexpr Description describe(const Setting& /*setting*/) {
    if (Count <= 0 || Depth <= 0)
      return refusal(Violation{Rule::sizes_must_be_positive, Count, Depth});
    if (Degree < 0) return refusal(Violation{Rule::sizes_must_be_positive, Count, Degree + 1});
    if (!BijectiveMap<F>)
      return refusal(Violation{Rule::anchored_inverse_needs_a_bijective_operator});
    const Fact fact = unknown("it only approximates an inverse");
    return {.output = input, .injective = fact, .onto = fact};
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::ChordForm<typename Placed::Form, Count, Depth, Degree>{};
  }
};

}  // namespace leftinv
