// y = Q x across channels, with Q = H_0 ... H_(N-1) D: trained reflections, and fixed signs. Every
// orthogonal matrix has this form (Householder 1958), and the log-det is zero.
#pragma once

#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/factors.hpp"

namespace leftinv {
namespace detail {

struct OrthogonalForm {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, reflectors), (B, positive));
  };
  // D has 1 where `positive` has 1, and otherwise -1. A new Q is a random rotation.
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int n = output.channels;
    return {{n, n, Fill::normal(1, n)}, buffer(n, 1, {}, Holds::indices, 2)};
  }

  static auto matrix(auto& op, const auto& p) {
    const auto signs = op.call("triangle", {p.reflectors, 2 * p.positive - 1}, {0});
    return op.expose("Q", reflected(op, p.reflectors, signs));
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.product(matrix(op, p), x);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    return op.product(op.transpose(matrix(op, p)), y);
  }
};

}  // namespace detail

template <int N>
struct Orthogonal {
  static constexpr Space input{.channels = N};

  static std::string name() { return detail::spelled("Orthogonal", N); }
  static constexpr Description describe(const Setting& setting) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, N, N});
    return detail::with_stretch(bijection(setting, "Q is a product of reflections"),
                                detail::isometry);
  }
  template <Setting S>
  static constexpr auto form() {
    return detail::OrthogonalForm{};
  }
};

template <int N>
inline constexpr Orthogonal<N> orthogonal{};

}  // namespace leftinv
