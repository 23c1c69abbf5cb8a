// A monotone rational-quadratic spline (Durkan, Bekasov, Murray and Papamakarios 2019). In a bin
// of mean slope s and end slopes d0 and d1, at the fraction t = 1 - r of its width, it has climbed
//   (s t^2 + d0 t r) / (s t^2 + (d0 + d1) t r + s r^2)
// of its height. That is strictly increasing for positive s, d0 and d1 (Gregory and Delbourgo
// 1982).
#pragma once

#include <cstdint>
#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/law_inputs.hpp"

namespace leftinv {

namespace detail {

// The slopes at a spline's two ends.
enum class Ends : std::uint8_t { one, free, joined };

}  // namespace detail

// Bins on (-Bound, Bound), and the identity outside.
template <auto Bound = 5>
  requires(Bound > 0 && Bound < 1e30)
struct OnLine {
  static constexpr Interval box = Interval::closed(-static_cast<double>(Bound), Bound);
  static constexpr detail::Ends ends = detail::Ends::one;
  static std::string name() { return detail::spelled("OnLine", Bound); }
};

struct OnUnitInterval {
  static constexpr Interval box = unit_interval;
  static constexpr detail::Ends ends = detail::Ends::free;
  static std::string name() { return "OnUnitInterval"; }

  // Uniform numbers reach the conditioner centred, with a variance near 1.
  static constexpr int features_per_channel = 1;
  static auto features(auto& op, const auto& u) {
    return op.map([](auto v) { return 3.5 * (v - 0.5); }, u);
  }
};

// Equal slopes at both ends, then a rotation (Rezende et al. 2020).
struct OnCircle {
  static constexpr Interval box = angles;
  static constexpr detail::Ends ends = detail::Ends::joined;
  static std::string name() { return "OnCircle"; }

  // Periodic, so that a density on a torus has no seam.
  static constexpr int features_per_channel = 2;
  static auto features(auto& op, const auto& u) { return op.concat(cos(u), sin(u)); }
};

namespace detail {

// (value, widths, heights, raw slopes, raw rotation) -> (image or preimage, ln dy/dx).
// Widths and heights are positive and in any units.
template <int Bins, class Where, class Knots, bool Inverts>
struct SplineMap {
  static constexpr bool rotates = Where::ends == Ends::joined;
  static constexpr int inputs = Where::ends == Ends::one ? 3 * Bins : 3 * Bins + 2;
  static constexpr int outputs = 2;

  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar given = wrapped(in[0]);
    const Scalar* widths = in + 1;
    const Scalar* heights = widths + Bins;
    const Scalar turn = rotates ? soft_clip(in[inputs - 1], high) : given.constant(0);

    // Outside the box the spline is evaluated at an end, so that its gradients stay finite.
    Scalar value = if_less(given, low, low, if_less(high, given, high, given));
    if (Inverts) value = wrapped(value - turn);
    const Bin bin = bin_at((value - low) / (high - low), Inverts ? heights : widths,
                           Inverts ? widths : heights, heights + Bins);
    const Scalar s = bin.s;

    Scalar t = bin.before;
    Scalar r = bin.after;
    if (Inverts) {
      // t / r solves a quadratic whose discriminant is a sum of squares and products of positive
      // numbers, so no rounding can make it negative. Each branch avoids a cancellation.
      const Scalar m = 0.5 * (bin.after * bin.d0 - bin.before * bin.d1);
      const Scalar before = bin.before * s;
      const Scalar after = bin.after * s;
      const Scalar root = sqrt(m * m + before * after);
      t = if_less(m, 0, root - m, before);
      r = if_less(m, 0, after, root + m);
    }
    const Scalar length = t + r;
    t = t / length;
    r = r / length;

    const Scalar climbed = t * (s * t + bin.d0 * r);
    const Scalar whole = climbed + r * (s * r + bin.d1 * t);
    const Scalar fraction = Inverts ? t : climbed / whole;
    value = low + (high - low) * ((bin.start + bin.size * fraction) / bin.total);
    value = wrapped(Inverts ? value : value + turn);
    const Scalar log_slope =
        log(square(s / whole) * (r * (bin.d0 * r + 2 * s * t) + bin.d1 * (t * t)));

    const auto in_box = [&](const Scalar& inside, const Scalar& outside) {
      return if_less(given, low, outside, if_less(high, given, outside, inside));
    };
    out[0] = in_box(value, given);
    out[1] = in_box(log_slope, given.constant(0));
  }

 private:
  static constexpr double low = Where::box.low;
  static constexpr double high = Where::box.high;

  struct Bin {
    Scalar before, after;       // distances from the point to the bin's knots
    Scalar start, size, total;  // the bin, and all bins, on the other axis
    Scalar s, d0, d1;
  };

  static constexpr Scalar wrapped(const Scalar& angle) {
    if (!rotates) return angle;
    const Scalar raised = if_less(angle, low, angle + (high - low), angle);
    return if_less(raised, high, raised, raised - (high - low));
  }

  static constexpr Scalar raw_slope(const Scalar* slopes, int knot) {
    if (Where::ends == Ends::free) return slopes[knot];
    if (Where::ends == Ends::joined) return slopes[knot % Bins];
    return knot % Bins == 0 ? slopes[0].constant(Knots::raw_unit_slope) : slopes[knot - 1];
  }

  // The bin that holds `share` of the sum of `own`, chosen without a branch. The choice and the
  // distances come from the same differences, so neither distance is ever negative.
  static constexpr Bin bin_at(const Scalar& share, const Scalar* own, const Scalar* other,
                              const Scalar* slopes) {
    Table<Scalar, Bins + 1> knots;
    Table<Scalar, Bins + 1> other_knots;
    knots[0] = other_knots[0] = share.constant(0);
    for (int k = 0; k < Bins; ++k) {
      knots[k + 1] = knots[k] + own[k];
      other_knots[k + 1] = other_knots[k] + other[k];
    }
    Table<Scalar, Bins + 1> past;
    for (int k = 0; k < Bins; ++k) past[k] = share * knots[Bins] - knots[k];
    past[Bins] = (share - 1) * knots[Bins];
    Table<Scalar, Bins + 1> raw;
    for (int k = 0; k <= Bins; ++k) raw[k] = raw_slope(slopes, k);

    const auto chosen = [&](const Scalar* options) {
      Scalar choice = options[0];
      for (int k = 1; k < Bins; ++k) choice = if_less(past[k], 0, choice, options[k]);
      return choice;
    };
    Bin bin{chosen(past),
            -chosen(past + 1),
            chosen(other_knots),
            chosen(other),
            other_knots[Bins],
            {},
            {},
            {}};
    const Scalar other_share = bin.size * knots[Bins];
    const Scalar own_share = chosen(own) * bin.total;
    bin.s = Inverts ? own_share / other_share : other_share / own_share;
    bin.d0 = Knots::slope(chosen(raw));
    bin.d1 = Knots::slope(chosen(raw + 1));
    return bin;
  }
};

// Widths, heights and slopes as exponentials of numbers that are clipped smoothly.
template <double Least>
struct ClippedKnots {
  static constexpr double limit = -real::log(Least);
  static constexpr double raw_unit_slope = 0;
  static constexpr Scalar slope(const Scalar& raw) { return BoundedExp<limit>::of(raw); }

  template <int Bins, int Count>
  static auto inputs(auto& op, const auto& value, const auto& given) {
    return law_inputs<Count, 2 * Bins, limit / 2>(op, value, given);
  }
};

// `Knots` makes the conditioner's numbers positive.
template <int Bins, class Where, class Knots>
struct SplineLaw {
  static constexpr int trained = 0;
  static constexpr int conditioned = Where::ends == Ends::one ? 3 * Bins - 1 : 3 * Bins + 1;

  static constexpr Description describe(const Space& input) {
    constexpr Interval box = Where::box;
    if (Bins < 2 || Bins > 32) return refusal(Violation{Rule::spline_needs_2_to_32_bins});
    if (Where::ends != Ends::one && !box.contains(input.domain)) {
      return refusal(Violation{Rule::values_must_lie_in_the_domain});
    }
    // Without a rotation the ends of the box stay where they are.
    const bool fills = input.domain.contains(
        Where::ends == Ends::joined ? box : Interval::open(box.low, box.high));
    return {.output = fills ? input : input.with_domain(intervals::hull(input.domain, box)),
            .injective = proved("every bin has a positive width, height and slope"),
            .onto = fills ? proved("its bins cover the box") : refuted("its input is restricted"),
            .off_range = OffRange::defined,
            .has_log_det = true};
  }

  template <Interval Domain>
  static auto forward(auto& op, const auto& x, const auto& /*raw*/, const auto& given) {
    return apply<false>(op, x, given);
  }
  template <Interval Domain>
  static auto inverse(auto& op, const auto& y, const auto& /*raw*/, const auto& given) {
    return apply<true>(op, y, given);
  }

 private:
  template <bool Inverts, class Tensor>
  static Tensor apply(auto& op, const Tensor& value, const Tensor& given) {
    const auto in = Knots::template inputs<Bins, conditioned>(op, value, given);
    const auto out = op.template apply<SplineMap<Bins, Where, Knots, Inverts>>(in);
    op.add_log_det(out[1]);
    return out[0];
  }
};

}  // namespace detail

// The conditioner gives widths, heights, slopes and, on the circle, a rotation; zeros give the
// identity. Slopes at knots, and ratios of widths or of heights, lie between Least and 1 / Least.
template <int Bins, class Where = OnLine<>, double Least = 0.001>
  requires(Least >= 1e-6 && Least < 1)
struct Spline : Where, detail::SplineLaw<Bins, Where, detail::ClippedKnots<Least>> {
  static std::string name() {
    if (Least != 0.001) return detail::spelled("Spline", Bins, Where::name(), Least);
    return Where::name() == OnLine<>::name() ? detail::spelled("Spline", Bins)
                                             : detail::spelled("Spline", Bins, Where::name());
  }
};

}  // namespace leftinv
