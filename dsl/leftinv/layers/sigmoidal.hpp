// The deep sigmoidal law (Huang, Krueger, Lacoste and Courville 2018):
//   x = logit(sum_j w_j sigmoid(a_j y + b_j)),  with a_j > 0 and w a probability vector.
// It is strictly increasing and unbounded both ways. As in that paper the formula runs from data to
// latent, so densities are in closed form and samples take Newton's method.
#pragma once

#include <string>

#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/law_inputs.hpp"

namespace leftinv {
namespace detail {

// (y, a, w in any units, b) -> (x, ln dy/dx). With u_j = a_j y + b_j, every sum is taken relative
// to exp(-min |u_j|), so that none underflows in a tail or between two distant units.
template <int Units>
struct SigmoidalMap {
  static constexpr int inputs = 1 + 3 * Units;
  static constexpr int outputs = 2;

  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar* a = in + 1;
    const Scalar* w = a + Units;
    const Scalar* b = w + Units;
    Table<Scalar, Units> u;
    // Units that started alike would get the same gradients, and so stay alike.
    for (int j = 0; j < Units; ++j) u[j] = a[j] * in[0] + (b[j] + (2.0 * j + 1 - Units) / Units);
    Scalar least = u[0];
    Scalar most = u[0];
    Scalar nearest = abs(u[0]);
    for (int j = 1; j < Units; ++j) {
      least = if_less(u[j], least, u[j], least);
      most = if_less(most, u[j], u[j], most);
      nearest = if_less(abs(u[j]), nearest, abs(u[j]), nearest);
    }
    const Scalar scale = exp(-nearest);
    const Scalar scale_of_on = if_less(most, 0, 1, scale);
    const Scalar scale_of_off = if_less(least, 0, scale, 1);

    Scalar on = u[0].constant(0);  // sum w sigmoid(u)
    Scalar off = on;               // sum w sigmoid(-u)
    Scalar rate = on;              // sum w a sigmoid(u) sigmoid(-u)
    Scalar weights = on;
    for (int j = 0; j < Units; ++j) {
      const Scalar tail = exp(if_less(nearest, Interval::infinity, nearest - abs(u[j]), 0));
      const Scalar divisor = 1 + tail * scale;
      const Scalar weight = w[j] / divisor;
      on = on + weight * if_less(u[j], 0, tail * scale_of_on, 1);
      off = off + weight * if_less(u[j], 0, 1, tail * scale_of_off);
      rate = rate + weight * a[j] * tail / divisor;
      weights = weights + w[j];
    }
    const Scalar in_a_tail = if_less(most, 0, -nearest, if_less(least, 0, 0, nearest));
    const Scalar between_units = if_less(most, 0, 0, if_less(least, 0, nearest, 0));
    out[0] = log(on / off) + in_a_tail;
    out[1] = log(on * off / (rate * weights)) + between_units;
  }
};

template <int Units>
struct SigmoidalEquation {
  static constexpr int inputs = SigmoidalMap<Units>::inputs;
  static constexpr int outputs = 1;
  static constexpr Course course{.may_overflow = false};

  static constexpr void trace(const Scalar* in, Scalar* out) {
    Table<Scalar, 2> both;
    SigmoidalMap<Units>::trace(in, both);
    out[0] = both[0];
  }
};

}  // namespace detail

template <int Units>
struct Sigmoidal {
  static constexpr int trained = 0;
  static constexpr int conditioned = 3 * Units;

  static std::string name() { return detail::spelled("Sigmoidal", Units); }

  static constexpr Description describe(const Space& input) {
    if (Units < 1 || Units > 16) return refusal(Violation{Rule::sigmoidal_needs_1_to_16_units});
    return bijection({.input = input}, "a positive mixture of increasing sigmoids");
  }

  template <Interval Domain>
  static auto forward(auto& op, const auto& x, const auto& /*raw*/, const auto& given) {
    auto in = inputs(op, x, given);
    in[0] = op.template solve<detail::SigmoidalEquation<Units>>(in);
    op.add_log_det(op.template apply<detail::SigmoidalMap<Units>>(in)[1]);
    return in[0];
  }
  template <Interval Domain>
  static auto inverse(auto& op, const auto& y, const auto& /*raw*/, const auto& given) {
    const auto out = op.template apply<detail::SigmoidalMap<Units>>(inputs(op, y, given));
    op.add_log_det(out[1]);
    return out[0];
  }

 private:
  static auto inputs(auto& op, const auto& value, const auto& given) {
    return detail::law_inputs<conditioned, 2 * Units, 5.0>(op, value, given);
  }
};

}  // namespace leftinv
