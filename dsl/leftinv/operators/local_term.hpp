// The learned local term of an IntegralOp: u(x) -> W(x) u(x) + b(x), with polynomials of x as the
// entries of b and of W, or of the factors of W.
#pragma once

#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/integral_op.hpp"
#include "leftinv/operators/matrices.hpp"
#include "leftinv/operators/polynomials.hpp"

namespace leftinv {
namespace detail {

template <int Degree>
struct FreePointwise {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, weight), (B, bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = output.channels;
    const int terms = products(Degree + 1, output);
    const bool zero = setting.starts_at_zero || setting.demanded();
    return {{n * n, terms, zero ? Fill{} : Fill::uniform(1, n * terms)}, {n, terms}};
  }
  static auto forward(auto& op, const auto& p, const auto& u) {
    return apply(op, op.expose("W", entries(op, p)), u, at_nodes(op, p.bias, Degree));
  }

  // A matrix for each node, or one for all.
  static auto entries(auto& op, const auto& p) {
    return op.transpose(at_nodes(op, p.weight, Degree));
  }

  static auto apply(auto& op, const auto& W, const auto& u, const auto&... bias) {
    const int n = u.rows();
    if constexpr (Degree > 0) {
      return (op.transpose(times(op, W, op.transpose(u), n)) + ... + bias);
    } else if constexpr (sizeof...(bias) > 0) {
      return op.affine(op.reshape(W, n, n), u, bias...);
    } else {
      return op.product(op.reshape(W, n, n), u);
    }
  }
};

template <int Degree, double Ratio>
struct InvertiblePointwise : FreePointwise<Degree> {
  using Free = FreePointwise<Degree>;
  static constexpr const char* parametrisation = name_of_factors<Ratio>;

  static auto factors(auto& op, const auto& p, const auto& u) {
    const auto W = invertible_stack<Ratio>(op, Free::entries(op, p), u.rows());
    op.add_log_det(W.log_diagonal(), Degree == 0 ? u.sites() : 1);
    return W;
  }
  static auto forward(auto& op, const auto& p, const auto& u) {
    return Free::apply(op, op.expose("W", factors(op, p, u).matrix()), u,
                       at_nodes(op, p.bias, Degree));
  }
  static auto inverse(auto& op, const auto& p, const auto& z) {
    return Free::apply(op, factors(op, p, z).inverse(), z - at_nodes(op, p.bias, Degree));
  }
};

template <int Degree>
struct Pointwise {
  static std::string name() { return spelled("Pointwise", Degree); }
  static constexpr Description describe(const Setting& setting) {
    return setting.demanded() ? adjustable_bijection(setting, "W(x) = LDU")
                              : with_free_weights(setting);
  }
  template <Setting S>
  static constexpr auto form() {
    return std::conditional_t<S.demanded(), InvertiblePointwise<Degree, S.ratio>,
                              FreePointwise<Degree>>{};
  }
};

template <int Degree, bool AlwaysInvertible>
struct PolynomialW {
  using Inner = Pointwise<Degree>;

  static constexpr Local local(const Setting& setting) {
    return AlwaysInvertible || setting.demanded() ? Local::factored : Local::added;
  }
};

}  // namespace detail

// Free in a Chain, and invertible under a demand.
template <int Degree = 0>
  requires(Degree >= 0)
struct LearnedW : detail::PolynomialW<Degree, false> {
  static std::string name() { return detail::spelled("LearnedW", Degree); }
};

// Invertible in a Chain too, so that the layer keeps the facts of its kernel.
template <int Degree = 0>
  requires(Degree >= 0)
struct InvertibleW : detail::PolynomialW<Degree, true> {
  static std::string name() { return detail::spelled("InvertibleW", Degree); }
};

}  // namespace leftinv
