// Sets that hold all the values that can arrive at a layer.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <variant>

#include "leftinv/base/error.hpp"
#include "leftinv/certify/network.hpp"
#include "leftinv/certify/options.hpp"
#include "leftinv/certify/rational.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv::detail::exact {

inline InputDomain enclosure_of(const Space& space) {
  const auto [low, high, low_open, high_open] = space.domain;
  if (!is_finite(low) || !is_finite(high) || !(low < high)) return WholeSpace{};
  return Box{Eigen::VectorXd::Constant(space.size(), low),
             Eigen::VectorXd::Constant(space.size(), high)};
}

// What a layer's type proves holds only on the inputs that the type allows.
inline void require_within(const InputDomain& domain, const Space& space) {
  const auto* box = std::get_if<Box>(&domain);
  const auto* ball = std::get_if<Ball>(&domain);
  for (int i = 0; i < space.size() && (box != nullptr || ball != nullptr); ++i) {
    const Interval allowed = space.domain_of(i);
    const double low = box != nullptr ? box->low[i] : ball->centre[i] - ball->radius;
    const double high = box != nullptr ? box->high[i] : ball->centre[i] + ball->radius;
    if (low >= allowed.low && high <= allowed.high) continue;
    fail("domain: expected inputs from ", allowed.low, " to ", allowed.high,
         ", as the model declares, found ", low, " to ", high);
  }
}

// A box around the stage's values on a box or a ball, by interval arithmetic. The slope is not
// negative. `slack` exceeds the rounding error of each sum, which also gives the box an interior.
inline InputDomain image_of(const InputDomain& domain, const AffineStage& stage) {
  using Limits = std::numeric_limits<double>;
  const Eigen::Index n = stage.W.cols();
  const auto* box = std::get_if<Box>(&domain);
  const auto* ball = std::get_if<Ball>(&domain);
  Box image{Eigen::VectorXd(stage.W.rows()), Eigen::VectorXd(stage.W.rows())};
  for (Eigen::Index j = 0; j < stage.W.rows(); ++j) {
    double low = stage.b(j);
    double high = low;
    double size = std::abs(low);
    for (Eigen::Index i = 0; i < n; ++i) {
      const double one = stage.W(j, i) * (box ? box->low[i] : ball->centre[i] - ball->radius);
      const double other = stage.W(j, i) * (box ? box->high[i] : ball->centre[i] + ball->radius);
      low += std::fmin(one, other);
      high += std::fmax(one, other);
      size += std::abs(one) + std::abs(other);
    }
    const double slack = static_cast<double>(n + 8) * Limits::epsilon() * size + 0x1p-200;
    low -= slack;
    high += slack;
    image.low[j] = (low < 0 ? stage.slope * low : low) - slack * (1 + stage.slope);
    image.high[j] = (high < 0 ? stage.slope * high : high) + slack * (1 + stage.slope);
    if (!is_finite(image.low[j]) || !is_finite(image.high[j])) return WholeSpace{};
  }
  return image;
}

inline bool lies_in(const Collision& collision, const Space& space) {
  const auto beyond = [](const BigInteger& numerator, const BigInteger& denominator, double end,
                         int side, bool open) {
    if (!is_finite(end)) return false;
    const Integers ratio = to_integers<BigInteger>({end, 1});
    const int sign = side * BigInteger(numerator * ratio[1] - ratio[0] * denominator).sign();
    return sign > 0 || (sign == 0 && open);
  };
  for (const RationalPoint* point : {&collision.first, &collision.second}) {
    int channel = 0;
    for (const BigInteger& x : point->numerators) {
      const Interval domain = space.domain_of(channel++);
      if (beyond(x, point->denominator, domain.low, -1, domain.low_open) ||
          beyond(x, point->denominator, domain.high, 1, domain.high_open)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace leftinv::detail::exact
