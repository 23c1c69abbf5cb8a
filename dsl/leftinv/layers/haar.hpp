// One level of the orthonormal Haar transform. Each block [a b; c d] gives (a + b + c + d) / 2,
// (a - b + c - d) / 2, (a + b - c - d) / 2 and (a - b - c + d) / 2. All the channels of the first
// band come first, then those of the second, and so on.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "leftinv/language/layer.hpp"
#include "leftinv/layers/squeeze.hpp"

namespace leftinv {
namespace detail {

// The four bands of x lie one after another. The map is its own inverse.
auto hadamard(auto& op, const auto& x) {
  const int n = x.rows() / 4;
  const auto mix = [](auto a, auto b, auto c, auto d) {
    return std::array{0.5 * ((a + b) + (c + d)), 0.5 * ((a - b) + (c - d)),
                      0.5 * ((a + b) - (c + d)), 0.5 * ((a - b) - (c - d))};
  };
  const auto y = op.map(mix, x.slice(0, n), x.slice(n, n), x.slice(2 * n, n), x.slice(3 * n, n));
  return op.concat(op.concat(y[0], y[1]), op.concat(y[2], y[3]));
}

// The channels of x as a table of `rows` rows, read column by column.
auto by_columns(const auto& x, int rows) {
  std::vector<int> order(x.rows());
  for (int i = 0; i < x.rows(); ++i) order[i] = i % rows * (x.rows() / rows) + i / rows;
  return x.pick(order);
}

auto to_bands(auto& op, const auto& x, const Space& fine, const Space& coarse) {
  return hadamard(op, by_columns(exchange_depth(op, x, fine, coarse, true), fine.channels));
}

auto from_bands(auto& op, const auto& x, const Space& fine, const Space& coarse) {
  return exchange_depth(op, by_columns(hadamard(op, x), 4), fine, coarse, false);
}

}  // namespace detail

struct Haar {
  static constexpr Space input{.kind = Space::Kind::image};

  static std::string name() { return "Haar"; }
  static constexpr Space input_for(const Space& y) { return detail::unsqueezed(y, 2); }
  static constexpr Description describe(const Setting& setting) {
    return detail::describe_squeeze(
        setting, 2, detail::with_stretch(bijection(setting, "it is orthogonal"), detail::isometry));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::to_bands(op, x, op.input_space(), op.output_space());
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return detail::from_bands(op, y, op.input_space(), op.output_space());
  }
};

struct InverseHaar {
  static constexpr Space input{.kind = Space::Kind::image};

  static std::string name() { return "InverseHaar"; }
  static constexpr Space input_for(const Space& y) { return detail::squeezed(y, 2); }
  static constexpr Description describe(const Setting& setting) {
    return detail::describe_unsqueeze(
        setting, 2, detail::with_stretch(bijection(setting, "it is orthogonal"), detail::isometry));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::from_bands(op, x, op.output_space(), op.input_space());
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return detail::to_bands(op, y, op.output_space(), op.input_space());
  }
};

inline constexpr Haar haar{};
inline constexpr InverseHaar inverse_haar{};

}  // namespace leftinv
