// K(u)_a(x) = sum_b int sum_l c phi(a t + b) u_b(y) dy, with phi(s) = sin(omega s) exp(-s^2), and
// t = u_b(y) or t = u_a(x) (Furuya, Puthawala, Lassas and de Hoop 2023). For each (a, b, l),
//   c = c_x(x) (1 + c_y(y)),  a = exp(a_x(x)) exp(a_y(y)),  b = b_x(x) + b_y(y)
// with six polynomials, whose values in the exponents are clipped.
//
// As a stays away from zero, t phi(a t + b) is bounded. So <u, K(u)> grows at most linearly,
// u + K(u) is coercive, and on any grid it is onto (Brouwer).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/operators/bounds.hpp"
#include "leftinv/operators/dense.hpp"
#include "leftinv/operators/polynomials.hpp"

namespace leftinv {

// The source form reads u(y), and the target form u(x).
enum class Reads : std::uint8_t { u_y, u_x };

namespace detail {

// The inputs are u(x), u(y), then c, a and b at x, then the same at y.
template <Reads Argument, double Omega>
struct WaveletTerm {
  static constexpr int inputs = 8;
  static constexpr int outputs = 1;
  static constexpr int targets = 3;
  static constexpr double bound_cost = 1;

  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar s = in[3] * in[6] * in[Argument == Reads::u_x ? 0 : 1] + (in[4] + in[7]);
    const Scalar wave = sin(Omega * s);
    const Scalar phi = wave * exp(-(s * s));
    out[0] = in[2] * in[5] * phi * in[1];
  }

  // d/dt (t phi(s)) = (phi + s phi') - b phi', with |phi + s phi'| <= 1 + 0.43 omega and
  // |phi'| <= omega.
  static constexpr auto source_slope(const auto& size_of_b) {
    return 1 + 0.43 * Omega + Omega * size_of_b;
  }

  static KernelBound bound(const Interval* given, double radius) {
    const double c = largest_size(given[0]) * largest_size(given[3]);
    double slope = 1 + Omega * radius * largest_size(given[1]) * largest_size(given[4]);
    if (Argument == Reads::u_y) {
      slope = std::min(slope, source_slope(largest_size(given[2]) + largest_size(given[5])));
    }
    return {scaled_by(c, slope), scaled_by(c, radius)};
  }
};

template <int Terms, int Degree>
struct WaveletNumbers {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, c_x), (B, a_x), (B, b_x), (B, c_y), (B, a_y), (B, b_y));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int each = output.channels * Terms;
    const int length = products(Degree + 1, output);
    const Block zero{output.channels * each, length};
    const Fill size = setting.starts_at_zero ? Fill{} : Fill::normal(0.2, each * length);
    return {{zero.rows, length, size},
            zero,
            {zero.rows, length, Fill::normal(0.5, length)},
            zero,
            zero,
            zero};
  }
};

}  // namespace detail

template <int Terms = 4, Reads Argument = Reads::u_y, auto Omega = 2.0, int Degree = 1>
struct Wavelet
    : detail::DenseKernel<Wavelet<Terms, Argument, Omega, Degree>, Argument == Reads::u_x> {
  using Function = detail::WaveletTerm<Argument, static_cast<double>(Omega)>;
  using Numbers = detail::WaveletNumbers<Terms, Degree>;
  static constexpr int terms = Terms;

  static std::string name() {
    return detail::spelled("Wavelet", Terms, Argument == Reads::u_x ? "u_x" : "u_y", Omega, Degree);
  }

  static constexpr Description describe(const Setting& setting) {
    if (Terms <= 0 || Degree < 0) {
      return refusal(Violation{Rule::sizes_must_be_positive, Terms, Degree + 1});
    }
    if (!(Omega > 0 && Omega < Interval::infinity)) {
      Violation violation{Rule::wavelet_needs_a_positive_frequency, "omega "};
      if (Omega <= 0 && Omega > -Interval::infinity) {
        detail::append_number(violation.text, Omega);
      } else {
        violation.text += "not finite";
      }
      return refusal(violation);
    }
    Description description = Wavelet::when_scaled(setting);
    if (!description.injective.proved() && setting.input.is_whole()) {
      description.onto = proved("coercive, on every grid");
    }
    return description;
  }

  template <bool Contracting>
  static auto coefficients(auto& op, const auto& p, const auto& /*u*/,
                           const detail::PairWeights& pairs) {
    if (pairs.sources.causal && Argument == Reads::u_y) detail::require_short_interval(op);
    const auto values = [&](const auto& series) { return detail::at_nodes(op, series, Degree); };
    const auto positive = [&](const auto& series) {
      return op.map([](auto raw) { return exp(detail::log_scale(raw)); }, values(series));
    };
    const auto c_x = detail::per_unit_weight(op, pairs, p.c_x);
    std::array given{values(c_x),       positive(p.a_x), values(p.b_x),
                     1 + values(p.c_y), positive(p.a_y), values(p.b_y)};
    if constexpr (Contracting) {
      const auto ones =
          op.constant(p.c_x.sites(), 1, [](int /*row*/, int /*column*/) { return 1; });
      const auto size = [&](const auto& series) { return op.product(abs(series), ones); };
      const auto slope = Function::source_slope(size(p.b_x) + size(p.b_y));
      given[0] =
          given[0] * detail::contracting_scale(op, pairs, size(c_x) * (1 + size(p.c_y)) * slope);
    }
    return given;
  }
};

}  // namespace leftinv
