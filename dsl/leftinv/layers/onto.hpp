// A bijection from the line onto an open interval for each channel: x itself, low + e^x,
// high - e^-x, or low + (high - low) sigmoid(x).
#pragma once

#include <array>
#include <limits>
#include <span>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/composition.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/on.hpp"

namespace leftinv {

namespace detail {

// A positive distance from `end`, widened where rounding would close it.
constexpr Scalar resolved_gap(const Scalar& gap, const Scalar& end) {
  const Scalar least =
      at_least(epsilon_of(gap) * abs(end), by_precision(gap, 2 * std::numeric_limits<float>::min(),
                                                        2 * std::numeric_limits<double>::min()));
  return Scalar::make<Op::amend>(gap, at_least(gap, least));
}

// `ends` is 0 for the identity, 1 with a lower end, 2 with an upper one, and 3 with both. An end
// that is not used may be any number. No branch overflows unless it is the chosen one.
struct OntoIntervals {
  static constexpr Scalar has_low(const Scalar& ends, const auto& yes, const auto& no) {
    return if_less(abs(abs(ends - 2) - 1), 0.5, yes, no);
  }
  static constexpr Scalar has_high(const Scalar& ends, const auto& yes, const auto& no) {
    return if_less(1.5, ends, yes, no);
  }

  // (x, low, high, ends) -> (y, ln dy/dx). y is measured from the nearer end, and never rounds to
  // it.
  struct Forward {
    static constexpr int inputs = 4;
    static constexpr int outputs = 2;
    static constexpr void trace(const Scalar* in, Scalar* out) {
      const Scalar& x = in[0];
      const Scalar& low = in[1];
      const Scalar& high = in[2];
      const Scalar& ends = in[3];
      const Scalar side =
          has_high(ends, has_low(ends, if_less(x, 0, 1, -1), -1), has_low(ends, 1, 0));
      const Scalar t = if_less(0.5, ends, side * x, 0);
      const Scalar e = exp(t);
      const Scalar more = 1 + if_less(2.5, ends, e, 0);
      const Scalar width = if_less(2.5, ends, high - low, 1);
      const Scalar end = if_less(0, side, low, high);
      const Scalar inside = resolved_gap(width * (e / more), end);
      out[0] = if_less(0.5, ends, end + side * inside, x);
      out[1] = log(width) + t - 2 * log(more);
    }
  };

  // (y, low, high, ends) -> (x, ln dy/dx), or NaN outside.
  struct Backward {
    static constexpr int inputs = 4;
    static constexpr int outputs = 2;
    static constexpr void trace(const Scalar* in, Scalar* out) {
      const Scalar& y = in[0];
      const Scalar& ends = in[3];
      const Scalar below = log(has_low(ends, y - in[1], 1));
      const Scalar above = log(has_high(ends, in[2] - y, 1));
      out[0] = if_less(0.5, ends, below - above, y);
      out[1] = below + above - log(if_less(2.5, ends, in[2] - in[1], 1));
    }
  };

  static constexpr int ends_of(const Interval& domain) {
    return (intervals::is_finite(domain.low) ? 1 : 0) + (intervals::is_finite(domain.high) ? 2 : 0);
  }

  template <class Function, class Tensor>
  static Tensor apply(auto& op, const std::array<Tensor, 4>& in) {
    const auto [value, log_slope] = op.template apply<Function>(in);
    op.add_log_det(log_slope);
    return value;
  }
};

// The end to blame if the interval is too large for float, or too narrow to hold 32 floats; else 0.
constexpr double end_beyond_float(const Interval& domain) {
  constexpr double largest = std::numeric_limits<float>::max() / 2;
  const double end = real::abs(domain.low) > real::abs(domain.high) ? domain.low : domain.high;
  const double other = end == domain.low ? domain.high : domain.low;
  if (!intervals::is_finite(end))
    return real::abs(other) > largest && intervals::is_finite(other) ? other : 0;
  const double half_width = domain.high / 2 - domain.low / 2;
  return real::abs(end) > largest || half_width < 0x1p-19 * real::abs(end) || half_width < 1e-30
             ? end
             : 0;
}

constexpr bool is_left_alone(const Interval& from, const Interval& to) {
  return to == Interval{} || (from == to && !(to.low_open && to.high_open));
}

template <Space From, Space To>
struct OntoFrom {
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return apply<OntoIntervals::Forward>(op, x);
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return apply<OntoIntervals::Backward>(op, y);
  }

 private:
  template <class Function, class Tensor>
  static Tensor apply(auto& op, const Tensor& x) {
    if constexpr (To.kind == Space::Kind::field) require_fitting_grid(op);
    const auto column = [&](const auto& entry) {
      return op.constant(x.rows(), 1, [&](int i, int /*j*/) {
        const double number =
            entry(is_left_alone(From.domain_of(i), To.domain_of(i)) ? Interval{} : To.domain_of(i));
        return intervals::is_finite(number) ? number : 0;
      });
    };
    return OntoIntervals::apply<Function, Tensor>(
        op, {x, column([](const Interval& to) { return to.low; }),
             column([](const Interval& to) { return to.high; }), column(OntoIntervals::ends_of)});
  }
};

}  // namespace detail

// No continuous bijection maps the line onto an interval with a closed end. So a channel that
// already has such a target as its domain, as an angle does, is left as it is.
template <class TheSpace>
struct Onto {
  static constexpr Space input = TheSpace::space.with_domain({});
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("Onto", to_string(TheSpace::space)); }

  static constexpr Description describe(const Setting& setting) {
    constexpr const Space& to = TheSpace::space;
    if (const Violation unfit = On<TheSpace>::describe(setting).violation) return refusal(unfit);
    if (const Violation flaw = detail::flaw_in_domains(to)) return refusal(flaw);
    const Space& x = setting.input;
    Description description{.injective = proved("each channel's map is strictly increasing"),
                            .onto = proved("by its limits at both ends"),
                            .declares_domain = true,
                            .has_log_det = true};
    const auto image_of = [&](int i) {
      const Interval target = to.domain_of(i);
      if (detail::is_left_alone(x.domain_of(i), target)) return x.domain_of(i);
      if (x.domain_of(i) != Interval{}) description.onto = refuted("its input is restricted");
      if (detail::end_beyond_float(target) != 0)
        description.wide_factor = detail::end_beyond_float(target);
      return Interval::open(target.low, target.high);
    };
    description.output = description.declared =
        x.is_uniform() && to.is_uniform() ? x.with_domain(image_of(0)) : x.with_domains(image_of);
    return description;
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::OntoFrom<S.input, TheSpace::space>{};
  }
};

template <class TheSpace>
inline constexpr Onto<TheSpace> onto{};

// The same for N intervals that set_bounds gives at run time. It starts as the identity.
template <int N>
struct OntoBounds {
  static constexpr Space input{.channels = N};

  static std::string name() { return detail::spelled("OntoBounds", N); }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, N, N});
    Description description{.output = setting.input.with_domain({}),
                            .injective = proved("each channel's map is strictly increasing"),
                            .onto = unknown("its bounds are set at run time"),
                            .has_log_det = true};
    description.shortfall += "bounds that are set at run time";
    return description;
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, bounds), (B, ends));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    return {buffer(2 * N, 1, {}, Holds::lows_then_highs), buffer(N, 1, {}, Holds::indices, 4)};
  }
  static void draw(Blocks<std::span<double>>& p, auto& /*random*/, const Space& /*input*/,
                   const Space& /*output*/) {
    for (double& high : p.bounds.last(p.ends.size())) high = 1;
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    return apply<detail::OntoIntervals::Forward>(op, p, x);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    return apply<detail::OntoIntervals::Backward>(op, p, y);
  }

 private:
  template <class Function>
  static auto apply(auto& op, const auto& p, const auto& x) {
    const int n = x.rows();
    return detail::OntoIntervals::apply<Function>(
        op, std::array{x, p.bounds.slice(0, n), p.bounds.slice(n, n), p.ends});
  }
};

template <int N>
inline constexpr OntoBounds<N> onto_bounds{};

}  // namespace leftinv
