// An activation on many pairs of normal inputs with mean 0: by a vector loop, by series, or else
// pair by pair.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "leftinv/cpu/kernel_loops.hpp"
#include "leftinv/kernel_methods/limit/activation_rule.hpp"
#include "leftinv/kernel_methods/limit/moments.hpp"
#include "leftinv/kernel_methods/limit/series.hpp"

namespace leftinv::detail {

// The inputs of one activation, for each sample or for each of its pixels.
class Drives {
 public:
  Drives(const ActivationRule& rule, std::span<const double> spreads, bool wants_slopes)
      : rule_(&rule), spreads_(spreads.begin(), spreads.end()) {
    if (rule.has_loop()) return;
    std::map<double, std::shared_ptr<Series>> known;
    const double share = 1;
    for (const double spread : spreads) {
      rule.set_levels({&drives_.emplace_back(Drive{.spread = spread}), 1}, {&share, 1});
      if (rule.response.kind != Response::Kind::formula) continue;
      if (!is_finite(spread)) fail("limiting kernel: expected a finite variance, found ", spread);
      std::shared_ptr<Series>& series = known[spread];
      if (!series) {
        series = std::make_shared<Series>();
        series->emplace_back(rule.value_function, spread);
        if (wants_slopes) series->emplace_back(rule.slope_function, spread);
      }
      series_.push_back(series);
    }
  }

  // These inputs are the side u of the block. Returns whether its gaps are those of the results.
  bool activate(const Drives& other, const PairBlock& block) const {
    if (rule_->has_loop()) {
      rule_->run_loop(block, spreads_.data(), other.spreads_.data());
      return rule_->is_rectifier();
    }
    if (rule_->response.kind == Response::Kind::identity) return true;
    for (std::ptrdiff_t row = 0, at = 0; row < block.rows; ++row) {
      for (int column = 0; column < block.columns; ++column, ++at)
        activate_one(other, block, at, block.u.at(row, column), block.v.at(row, column));
    }
    return false;
  }

  // E[h(u)^2]
  [[nodiscard]] Eigen::VectorXd mean_squares() const {
    const auto count = static_cast<int>(spreads_.size());
    Eigen::VectorXd squares = Eigen::Map<const Eigen::VectorXd>(spreads_.data(), count).cwiseAbs2();
    constexpr PairSide each{.group_step = pair_lanes, .lane_step = 1};
    activate(*this, {1, count, each, each, squares.data()});
    return squares;
  }

 private:
  using Series = std::vector<HermiteSeries>;  // of h, and perhaps of h'

  void activate_one(const Drives& other, const PairBlock& block, std::ptrdiff_t at,
                    std::ptrdiff_t i, std::ptrdiff_t j) const {
    DrivePair pair{drives_[i], other.drives_[j], Angle::of_cosine(0)};
    if (const double s = pair.spreads(); s > 0) {
      Angle& angle = pair.angle = Angle::of_cosine(block.covariance[at] / s);
      if (angle.apart < rounding_gap) angle.apart = 0;
      if (angle.opposed < rounding_gap) angle.opposed = 0;
      if (block.gap != nullptr) angle.apart = block.gap[at] / s;
      if (block.opposed != nullptr) angle.opposed = block.opposed[at] / s;
    }
    const double unequal = pair.u.spread - pair.v.spread;
    pair.distance = unequal * unequal + 2 * pair.spreads() * pair.angle.apart;
    // Further terms would cost more time than the quadrature that they replace, and for many pixels
    // too much memory.
    const std::size_t most_terms = spreads_.size() > 4096 ? 256 : 512;
    const auto expected = [&](std::size_t order) {
      if (series_.empty()) return order == 0 ? rule_->value(pair) : rule_->slope(pair);
      return (*series_[i])[order].expected_product_with((*other.series_[j])[order], pair.angle,
                                                        most_terms);
    };
    block.covariance[at] = expected(0);
    if (block.tangent != nullptr) block.tangent[at] *= expected(1);
  }

  const ActivationRule* rule_;
  std::vector<double> spreads_;
  std::vector<Drive> drives_;
  std::vector<std::shared_ptr<Series>> series_;
};

// From the moments of units with these deviations, and their gaps, to those after the activation.
inline void activate(const ActivationRule& rule, PairMoments& moments, const Eigen::VectorXd& us,
                     const Eigen::VectorXd& vs, const double* opposed = nullptr) {
  const bool has_tangent = moments.tangent.size() > 0;
  const Drives x(rule, {us.data(), static_cast<std::size_t>(us.size())}, has_tangent);
  const Drives y(rule, {vs.data(), static_cast<std::size_t>(vs.size())}, has_tangent);
  const bool keeps_gaps = x.activate(y, {static_cast<int>(us.size()),
                                         static_cast<int>(vs.size()),
                                         {.row_step = 1},
                                         {.group_step = pair_lanes, .lane_step = 1},
                                         moments.xy.data(),
                                         has_tangent ? moments.tangent.data() : nullptr,
                                         moments.gap.data(),
                                         opposed});
  if (!keeps_gaps) moments.gap = RowMatrix();
  moments.xx = x.mean_squares();
  moments.yy = y.mean_squares();
}

}  // namespace leftinv::detail
