// V = E[h(u) h(v)] and D = E[h'(u) h'(v)] for jointly normal u and v.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "leftinv/cpu/kernel_loops.hpp"
#include "leftinv/kernel_methods/limit/quadrature.hpp"
#include "leftinv/random/units.hpp"

namespace leftinv::detail {

struct DrivePair {
  Drive u;
  Drive v;
  Angle angle;
  double distance = 0;  // Var(u - v)

  static DrivePair twice(const Drive& drive) { return {drive, drive, {}, 0}; }
  [[nodiscard]] double spreads() const { return u.spread * v.spread; }
  [[nodiscard]] double covariance() const { return spreads() * angle.cosine; }
  [[nodiscard]] bool has_mean() const { return u.mean != 0 || v.mean != 0; }
};

// The arc-cosine kernel (Cho and Saul 2009, halved): (s s')^p J_p / (2 pi), with J_0 = pi - theta,
// J_1 = sin + J_0 cos and J_(p+1) = (2p + 1) J_p cos + p^2 J_(p-1) sin^2.
inline double arc_cosine(int order, const DrivePair& pair) {
  if (pair.u.spread == 0 || pair.v.spread == 0) return 0;
  const double sine = pair.angle.sine();
  double before = pair.angle.supplement();
  double j = order == 0 ? before : sine + before * pair.angle.cosine;
  double scale = order == 0 ? 1 : pair.spreads();
  for (double p = 1; p < order; ++p, scale *= pair.spreads()) {
    before = std::exchange(j, (2 * p + 1) * pair.angle.cosine * j + p * p * sine * sine * before);
  }
  return scale * j / (2 * std::numbers::pi);
}

inline double chance_on(const Drive& drive) {
  if (drive.spread > 0) return upper_tail((drive.level - drive.mean) / drive.spread);
  return drive.mean == drive.level ? drive.tie_share : (drive.mean > drive.level ? 1 : 0);
}

inline double both_on(const DrivePair& pair) {
  const auto& [u, v, angle, distance] = pair;
  if (u.spread == 0 && v.spread == 0) return std::min(chance_on(u), chance_on(v));
  if (u.spread == 0 || v.spread == 0) return chance_on(u) * chance_on(v);
  return both_exceed((u.level - u.mean) / u.spread, (v.level - v.mean) / v.spread, angle);
}

// The level that the top `fraction` of a wide layer exceeds, whose units have these drives in these
// shares. Bisection runs over the doubles in their order, so it lands exactly on a tie.
inline Drive winning_level(std::span<Drive> drives, std::span<const double> shares,
                           double fraction) {
  const auto share_on = [&](double level, double tie_share) {
    double total = 0;
    for (std::size_t i = 0; i < drives.size(); ++i) {
      total += shares[i] * chance_on({drives[i].mean, drives[i].spread, level, tie_share});
    }
    return total;
  };
  const auto number = [](std::int64_t rank) {
    return rank < 0 ? -std::bit_cast<double>(-rank) : std::bit_cast<double>(rank);
  };
  auto high = std::bit_cast<std::int64_t>(std::numeric_limits<double>::max());
  for (std::int64_t low = -high; low + 1 < high;) {
    const std::int64_t middle = std::midpoint(low, high);
    (share_on(number(middle), 0) > fraction ? low : high) = middle;
  }
  const double level = number(high);
  const double above = share_on(level, 0);
  const double tied = share_on(level, 1) - above;
  return {.level = level, .tie_share = tied > 0 ? (fraction - above) / tied : 0};
}

// tanh u is the mean of erf(u / (sqrt(2) t)) over t from Kolmogorov's distribution. This is the
// Gauss rule of 12 nodes for that distribution in ln t. It is within 1.3e-9 of tanh.
inline constexpr std::array<ErfTerm, 12> tanh_as_erfs{
    {{0.07696402216683008, 6.515686399677561e-06},
     {0.11483616053884482, 0.0006346896919438975},
     {0.16926494440834083, 0.011054560381193727},
     {0.25207796337454424, 0.06680359139714911},
     {0.3820763604921505, 0.18634620490848924},
     {0.5893932391145698, 0.2825826783009424},
     {0.9191758963491224, 0.25666119286146355},
     {1.4314993977169073, 0.14306434548266178},
     {2.2006457467613796, 0.045497709898706835},
     {3.327208305091429, 0.006963765633571177},
     {4.976582097162592, 0.0003809413247877317},
     {7.530994493905703, 3.8044326909882348e-06}}};

struct ActivationRule {
  using Kind = Response::Kind;

  Response response;
  bool has_phase = false;
  // Present if there is no closed form, at least for drives with a mean.
  ScalarFunction value_function = {};
  ScalarFunction slope_function = {};

  // For the drives of one sample, in each kind of unit of the layer.
  void set_levels(std::span<Drive> drives, std::span<const double> shares) const {
    if (!response.is_binary()) return;
    const Drive cut = response.kind == Kind::winners ? winning_level(drives, shares, response.value)
                                                     : Drive{.level = response.value};
    for (Drive& drive : drives) {
      drive.level = cut.level;
      drive.tie_share = cut.tie_share;
    }
  }

  [[nodiscard]] double value(const DrivePair& pair) const {
    if (needs_function(pair)) return integrated(value_function, pair);
    if (has_loop()) return by_loop(pair).value;
    const double c = pair.covariance();
    switch (response.kind) {
      case Kind::power: return arc_cosine(order(), pair);
      case Kind::square: return pair.spreads() * pair.spreads() + 2 * c * c;
      case Kind::cosine:
      case Kind::cosine_and_sine: return of_difference(pair) + of_sum(pair);
      case Kind::threshold:
      case Kind::winners: return both_on(pair);
      default: return c + pair.u.mean * pair.v.mean;
    }
  }

  [[nodiscard]] double slope(const DrivePair& pair) const {
    if (needs_function(pair)) return integrated(slope_function, pair);
    if (has_loop()) return by_loop(pair).slope;
    switch (response.kind) {
      case Kind::power: return response.value * response.value * arc_cosine(order() - 1, pair);
      case Kind::square: return 4 * pair.covariance();
      case Kind::cosine:
      case Kind::cosine_and_sine: return of_sines(pair);
      default: return 1;
    }
  }

  // Whether a vector loop has the closed form, for drives with mean 0.
  [[nodiscard]] bool has_loop() const {
    const Kind kind = response.kind;
    return is_rectifier() || kind == Kind::erf || kind == Kind::tanh || kind == Kind::gelu;
  }
  [[nodiscard]] bool is_rectifier() const {
    return response.kind == Kind::leaky || (response.kind == Kind::power && order() == 1);
  }

  void run_loop(const PairBlock& block, const double* u, const double* v) const {
    static constexpr std::array<ErfTerm, 1> erf{{{0.5, 1}}};
    const KernelLoops& loops = kernel_loops();
    switch (response.kind) {
      case Kind::gelu: return loops.gelu(block, u, v);
      case Kind::erf: return loops.erf_mixture(block, u, v, erf);
      case Kind::tanh: return loops.erf_mixture(block, u, v, tanh_as_erfs);
      case Kind::leaky: return loops.leaky_rectifier(block, u, v, response.value);
      default: return loops.leaky_rectifier(block, u, v, 0);
    }
  }

  // Whether V depends on u - v alone.
  [[nodiscard]] bool is_stationary() const {
    return has_phase || response.kind == Kind::cosine_and_sine;
  }

 private:
  [[nodiscard]] int order() const { return static_cast<int>(response.value); }

  [[nodiscard]] bool needs_function(const DrivePair& pair) const {
    return value_function.apply != nullptr && (response.kind == Kind::formula || pair.has_mean());
  }

  static double integrated(const ScalarFunction& h, const DrivePair& pair) {
    return expected_product(h, FittedPanels(h, pair.u), FittedPanels(h, pair.v), pair.angle);
  }

  struct Expected {
    double value;
    double slope;
  };

  [[nodiscard]] Expected by_loop(const DrivePair& pair) const {
    Expected found{pair.covariance(), 1};
    double gap = pair.spreads() * pair.angle.apart;
    const double opposed = pair.spreads() * pair.angle.opposed;
    run_loop({1, 1, {}, {}, &found.value, &found.slope, &gap, &opposed}, &pair.u.spread,
             &pair.v.spread);
    return found;
  }

  // 2 cos u cos v = cos(u - v) + cos(u + v)
  static double of_difference(const DrivePair& pair) {
    return std::exp(-pair.distance / 2) * std::cos(pair.u.mean - pair.v.mean);
  }
  [[nodiscard]] double of_sum(const DrivePair& pair) const {
    if (is_stationary()) return 0;
    const double unequal = pair.u.spread - pair.v.spread;
    return std::exp(-unequal * unequal / 2 - pair.spreads() * pair.angle.opposed) *
           std::cos(pair.u.mean + pair.v.mean);
  }
  // Their difference. Without means their ratio is exp(2c), so it need not cancel.
  [[nodiscard]] double of_sines(const DrivePair& pair) const {
    const double c = pair.covariance();
    if (is_stationary() || pair.has_mean() || std::abs(c) > 1)
      return of_difference(pair) - of_sum(pair);
    return of_sum(pair) * std::expm1(2 * c);
  }
};

}  // namespace leftinv::detail
