// E[h(u) h(v)] for jointly normal u and v and any formula h, by Gauss-Legendre panels that are
// fitted to h.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/kernel_methods/limit/scalar_function.hpp"
#include "leftinv/kernel_methods/normal.hpp"

namespace leftinv::detail {

// A unit's input for one sample, over the draws of its weights. A binary unit is on above `level`,
// and at that level if it is among the first `tie_share` of the layer.
struct Drive {
  double mean = 0;
  double spread = 0;  // the standard deviation
  double level = 0;
  double tie_share = 0;
};

// Nodes z and weights for an expectation over a standard normal z, in panels of 12.
class NormalGrid {
 public:
  static constexpr int order = 12;
  static constexpr double widest_panel = 2.75;  // on which the density itself is resolved

  std::vector<double> nodes = {0};
  std::vector<double> weights = {1};

  static std::vector<double> even_ends(double reach, double step = widest_panel) {
    std::vector<double> ends{-reach, 0, reach};
    for (int i = 1; (i + 0.3) * step < reach; ++i) ends.insert(ends.end(), {-i * step, i * step});
    return ends;
  }

  // The trapezoid rule, which needs fewer nodes for a function that hardly bends.
  static NormalGrid for_gentle_functions() {
    constexpr double step = 0.75;
    NormalGrid grid;
    grid.weights = {step * density_at_0};
    for (int i = 1; i <= 11; ++i) {
      grid.nodes.insert(grid.nodes.end(), {-i * step, i * step});
      grid.weights.insert(grid.weights.end(), 2,
                          grid.weights[0] * std::exp(-i * i * step * step / 2));
    }
    return grid;
  }

  void lay_out(std::vector<double> ends) {
    std::sort(ends.begin(), ends.end());
    if (ends == ends_) return;
    ends_ = std::move(ends);
    nodes.clear();
    values_.clear();
    for (std::size_t panel = 0; panel + 1 < ends_.size(); ++panel) {
      const double width = ends_[panel + 1] - ends_[panel];
      if (width < 1e-14) continue;
      for (const QuadratureNode& node : legendre_rule<order>()) {
        nodes.push_back(ends_[panel] + width * node.position);
        values_.push_back(width * node.weight * density_at_0);
      }
    }
    weights.clear();
    for (const double z : nodes) weights.push_back(-z * z / 2);
    apply_in_place<Operation<Op::exp>>(weights);
    for (std::size_t i = 0; i < nodes.size(); ++i) weights[i] *= values_[i];
  }

  // h(mean + slope z) at the nodes.
  const std::vector<double>& values(const ScalarFunction& h, double mean, double slope) {
    values_.resize(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) values_[i] = mean + slope * nodes[i];
    h.apply(values_);
    return values_;
  }

 private:
  static constexpr double density_at_0 = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

  std::vector<double> ends_;
  std::vector<double> values_;
};

// Where h(u) needs panels to end, for a normal u. They reach as far as h^2 times the density
// counts, end at the kinks, and are halved until a polynomial through their nodes follows h.
class FittedPanels {
 public:
  double mean;
  double spread;
  double reach = 9;  // in deviations

  FittedPanels(const ScalarFunction& h, const Drive& drive)
      : mean(drive.mean), spread(drive.spread) {
    if (spread == 0) return;
    const double peak = find_reach(h);
    std::vector<double> ends = NormalGrid::even_ends(reach);
    const auto end_at = [&](double u) {
      if (std::abs(u - mean) < reach * spread) ends.push_back((u - mean) / spread);
    };
    for (const double kink : h.kinks) end_at(kink);
    // Activations bend around 0, which the nodes of a wide panel could miss.
    for (double u = 2.5; u < spread; u *= 4) {
      for (const double place : {-u, 0.0, u}) end_at(place);
    }
    std::sort(ends.begin(), ends.end());
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    for (std::size_t i = 1; i < ends.size(); ++i) divide(h, ends[i - 1], ends[i], peak);
    for (const double kink : h.kinks) ends_.push_back({kink, 0});
  }

  // Adds the ends that h(centre + slope z) needs within `limit`, beside even ones. Its kinks are
  // smoothed over `blur`.
  void add_ends(std::vector<double>& ends, double limit, double centre, double slope,
                double blur = 0) const {
    const auto end_at = [&](double u) {
      if (std::abs(u - centre) < limit * std::abs(slope)) ends.push_back((u - centre) / slope);
    };
    for (const auto& [u, width] : ends_) {
      if (width < 0.9 * NormalGrid::widest_panel * std::abs(slope)) end_at(u);
      if (width > 0 || blur == 0 || blur > std::abs(slope)) continue;
      for (const double side : {-7.0, -2.5, 2.5, 7.0}) end_at(u + side * blur);
    }
  }

  // Whether h(centre + slope z) hardly bends where z is likely.
  [[nodiscard]] bool is_gentle(double centre, double slope) const {
    const auto is_near_and_narrow = [&](const End& end) {
      return end.width < 8 * slope && std::abs(end.u - centre) < reach * slope;
    };
    return 3 * slope < spread && std::ranges::none_of(ends_, is_near_and_narrow);
  }

 private:
  static constexpr std::size_t most_panels = 4000;

  struct End {
    double u;
    double width;  // of the narrower panel beside it; 0 at a kink
  };

  static double root_density(double z) { return std::exp(-z * z / 4); }

  // Returns the size of h times the root of the density, at its largest.
  double find_reach(const ScalarFunction& h) {
    for (;; reach += 4) {
      std::vector<double> values;
      for (int i = 0; i <= 4 * reach; ++i) values.push_back(mean + spread * (i / 2.0 - reach));
      h.apply(values);
      double peak = 0;
      for (int i = 0; i <= 4 * reach; ++i) {
        peak = std::max(peak, values[i] = std::abs(values[i]) * root_density(i / 2.0 - reach));
      }
      if (!(std::max(values.front(), values.back()) > 1e-7 * peak)) return peak;
      if (reach > 36) refuse("grows too fast");
    }
  }

  void divide(const ScalarFunction& h, double low, double high, double peak) {
    const double distance = low * high > 0 ? std::min(std::abs(low), std::abs(high)) : 0;
    std::array<double, NormalGrid::order> values{};
    const auto& rule = legendre_rule<NormalGrid::order>();
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = mean + spread * (low + (high - low) * rule[i].position);
    h.apply(values);
    double size = 0;
    for (const double value : values) size = std::max(size, std::abs(value));
    const double allowed = 1e-6 * std::max(size, peak / root_density(distance));
    if (high - low > 1e-9 && roughness(values) > allowed) {
      divide(h, low, (low + high) / 2, peak);
      return divide(h, (low + high) / 2, high, peak);
    }
    const double width = spread * (high - low);
    if (!ends_.empty()) ends_.back().width = std::min(ends_.back().width, width);
    ends_.push_back({mean + spread * high, width});
    if (ends_.size() > most_panels) refuse("oscillates too fast");
  }

  // The size of the two highest Legendre coefficients. The rule is exact to twice their degree, so
  // its error is about their square.
  static double roughness(std::span<const double, NormalGrid::order> values) {
    static const auto top = [] {
      std::array<std::array<double, 2>, NormalGrid::order> table{};
      for (std::size_t i = 0; i < table.size(); ++i) {
        const QuadratureNode node = legendre_rule<NormalGrid::order>()[i];
        const double t = 2 * node.position - 1;
        double before = 1;
        double last = t;
        for (int n = 1; n + 1 < NormalGrid::order; ++n)
          before = std::exchange(last, ((2 * n + 1) * t * last - n * before) / (n + 1));
        table[i] = {2 * NormalGrid::order * node.weight * before,
                    2 * NormalGrid::order * node.weight * last};
      }
      return table;
    }();
    double even = 0;
    double odd = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      even += top[i][0] * values[i];
      odd += top[i][1] * values[i];
    }
    return std::abs(even) + std::abs(odd);
  }

  [[noreturn]] void refuse(const char* reason) const {
    fail("limiting kernel: expected an activation that can be integrated over inputs of variance ",
         spread * spread, ", found that it ", reason, ". Scale the inputs or the weights down");
  }

  std::vector<End> ends_;
};

// u = mean + spread z and v = mean' + spread' (cosine z + sine z'), with independent z and z'.
inline double expected_product(const ScalarFunction& h, const FittedPanels& u,
                               const FittedPanels& v, const Angle& angle) {
  const double along = u.spread == 0 ? 0 : v.spread * angle.cosine;
  const double across = u.spread == 0 ? v.spread : v.spread * angle.sine();
  NormalGrid outer;
  NormalGrid inner;
  if (u.spread > 0) {
    const double reach = std::max(u.reach, v.reach);
    std::vector<double> ends = NormalGrid::even_ends(reach);
    u.add_ends(ends, reach, u.mean, u.spread);
    v.add_ends(ends, reach, v.mean, along, across);
    outer.lay_out(std::move(ends));
  }
  const std::vector<double>& first = outer.values(h, u.mean, u.spread);
  if (across == 0) {
    inner = outer;
    const std::vector<double>& second = inner.values(h, v.mean, along);
    double total = 0;
    for (std::size_t i = 0; i < first.size(); ++i) total += outer.weights[i] * first[i] * second[i];
    return total;
  }
  NormalGrid gentle = NormalGrid::for_gentle_functions();
  const std::vector<double> even = NormalGrid::even_ends(v.reach);
  double total = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i] == 0) continue;
    const double centre = v.mean + along * outer.nodes[i];
    NormalGrid& grid = v.is_gentle(centre, across) ? gentle : inner;
    if (&grid == &inner) {
      std::vector<double> ends = even;
      v.add_ends(ends, v.reach, centre, across);
      inner.lay_out(std::move(ends));
    }
    const std::vector<double>& second = grid.values(h, centre, across);
    const double given =
        std::inner_product(second.begin(), second.end(), grid.weights.begin(), 0.0);
    total += outer.weights[i] * first[i] * given;
  }
  return total;
}

}  // namespace leftinv::detail
