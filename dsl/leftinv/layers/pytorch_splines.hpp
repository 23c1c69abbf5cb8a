// The splines of PyTorch's flow libraries. They run from data to latent, so each is inverted.
#pragma once

#include <array>
#include <cstddef>
#include <numbers>
#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/layers/inverted.hpp"
#include "leftinv/layers/spline.hpp"

namespace leftinv {
namespace detail {

// Floor + (1 - Bins Floor) softmax(raw)
template <int Bins, double Floor>
struct FlooredSoftmax {
  static constexpr int inputs = Bins;
  static constexpr int outputs = Bins;

  static constexpr void trace(const Scalar* in, Scalar* out) {
    Scalar top = in[0];
    for (int k = 1; k < Bins; ++k) top = at_least(top, in[k]);
    for (int k = 0; k < Bins; ++k) out[k] = exp(in[k] - top);
    Scalar total = out[0];
    for (int k = 1; k < Bins; ++k) total = total + out[k];
    const Scalar share = (1 - Bins * Floor) / total;
    for (int k = 0; k < Bins; ++k) out[k] = Floor + share * out[k];
  }
};

template <double LeastWidth, double LeastHeight, double LeastSlope>
struct FlooredKnots {
  static constexpr double raw_unit_slope = real::log(real::exp(1 - LeastSlope) - 1);
  static constexpr Scalar slope(const Scalar& raw) { return LeastSlope + softplus(raw); }

  template <int Bins, int Count, class Tensor>
  static auto inputs(auto& op, const Tensor& value, const Tensor& given) {
    std::array<Tensor, 1 + Count> in{value};
    for (int k = 0; k < Count; ++k)
      in[static_cast<std::size_t>(k) + 1] = given.slice(k * value.rows(), value.rows());
    normalise<FlooredSoftmax<Bins, LeastWidth>>(op, &in[1]);
    normalise<FlooredSoftmax<Bins, LeastHeight>>(op, &in[1 + Bins]);
    return in;
  }

 private:
  template <class Softmax, class Tensor>
  static void normalise(auto& op, Tensor* first) {
    std::array<Tensor, Softmax::inputs> raw;
    for (std::size_t k = 0; k < raw.size(); ++k) raw[k] = first[k];
    const auto shares = op.template apply<Softmax>(raw);
    for (std::size_t k = 0; k < raw.size(); ++k) first[k] = shares[k];
  }
};

}  // namespace detail

template <int Bins = 8, auto Bound = 5, double Slope = 0.001>
struct ZukoSpline : Inverted<Spline<Bins, OnLine<Bound>, Slope>> {
  static std::string name() { return detail::spelled("ZukoSpline", Bins, Bound, Slope); }
};

// From data to latent: half a turn, then a spline on [-pi, pi] with slope 1 at both ends.
template <int Bins = 8, double Slope = 0.001>
struct ZukoCircularSpline : ZukoSpline<Bins, std::numbers::pi, Slope> {
  static std::string name() { return detail::spelled("ZukoCircularSpline", Bins, Slope); }

  static constexpr Description describe(const Space& input) {
    if (input.domain != angles) return refusal(Violation{Rule::values_must_lie_in_the_domain});
    return Inner::describe(input);
  }

  template <Interval Domain>
  static auto forward(auto& op, const auto& x, const auto& raw, const auto& given) {
    return half_turn(op, Inner::template forward<Domain>(op, x, raw, given));
  }
  template <Interval Domain>
  static auto inverse(auto& op, const auto& y, const auto& raw, const auto& given) {
    return wrapped(op, Inner::template inverse<Domain>(op, half_turn(op, y), raw, given));
  }

 private:
  using Inner = ZukoSpline<Bins, std::numbers::pi, Slope>;
  static constexpr double pi = std::numbers::pi;

  // Rounding can give pi, which is the point -pi.
  static auto wrapped(auto& op, const auto& angle) {
    return op.map([](auto a) { return if_less(a, pi, a, a - 2 * pi); }, angle);
  }
  static auto half_turn(auto& op, const auto& angle) {
    return wrapped(op, op.map([](auto a) { return if_less(a, 0, a + pi, a - pi); }, angle));
  }
};

// Also that of glasflow and normflows. Each bin has at least the least share of the box, in width
// and in height, and a slope is the least one plus a softplus.
template <int Bins, class Where = OnLine<3>, double LeastWidth = 0.001,
          double LeastHeight = LeastWidth, double LeastSlope = LeastWidth>
  requires(Where::ends != detail::Ends::joined && LeastWidth >= 1e-9 && LeastHeight >= 1e-9 &&
           Bins * LeastWidth < 1 && Bins * LeastHeight < 1 && LeastSlope >= 1e-9 && LeastSlope < 1)
struct NflowsSpline
    : Inverted<detail::SplineLaw<Bins, Where,
                                 detail::FlooredKnots<LeastWidth, LeastHeight, LeastSlope>>> {
  static std::string name() {
    return detail::spelled("NflowsSpline", Bins, Where::name(), LeastWidth, LeastHeight,
                           LeastSlope);
  }
};

}  // namespace leftinv
