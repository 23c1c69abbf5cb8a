// Lipschitz bounds for each form of layer, from its numbers and from the bounds of the network
// inside it. A form that is not listed has none.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <concepts>
#include <limits>

#include "leftinv/certify/lipschitz.hpp"
#include "leftinv/certify/singular_values.hpp"
#include "leftinv/layers/act_norm.hpp"
#include "leftinv/layers/coupling.hpp"
#include "leftinv/layers/data_units.hpp"
#include "leftinv/layers/graph_of.hpp"
#include "leftinv/layers/residual.hpp"
#include "leftinv/layers/slopes.hpp"

namespace leftinv::detail::exact {

// Makes room for a few rounding errors, and for an underflow or overflow.
inline LipschitzBounds rounded_outwards(double lower, double upper) {
  using Limits = std::numeric_limits<double>;
  constexpr double room = 8 * Limits::epsilon();
  return {std::nextafter(lower * (1 - room), 0.0),
          std::nextafter(upper * (1 + room), Limits::infinity())};
}

inline LipschitzBounds in_series(const LipschitzBounds& first, const LipschitzBounds& second) {
  if (first.upper == 0 || second.upper == 0) return {0, 0};
  return rounded_outwards(first.lower * second.lower, first.upper * second.upper);
}

inline LipschitzBounds linear_bounds(const Eigen::MatrixXd& W) {
  if (!W.allFinite()) return {};
  const SingularValues values(W);
  return {values.smallest_at_least(), values.largest_at_most()};
}

template <class Form>
LipschitzBounds bounds_of(Form /*form*/, const auto& /*numbers*/, LipschitzBounds /*inner*/) {
  return {};
}

LipschitzBounds bounds_of(FullRankLinear /*form*/, const auto& numbers, LipschitzBounds /*inner*/) {
  return linear_bounds(numbers.matrix("W"));
}

// With its ReLU. A pair stretches a change in t by d / sqrt(1 + d^2) to max(1, d).
LipschitzBounds bounds_of(PairedLinear /*form*/, const auto& numbers, LipschitzBounds /*inner*/) {
  const Eigen::MatrixXd B = numbers.matrix("B");
  const Eigen::MatrixXd d = numbers.matrix("d");
  const Eigen::MatrixXd extra = numbers.block("extra_weight");
  Eigen::MatrixXd least = B;
  Eigen::MatrixXd most(B.rows() + extra.rows(), B.cols());
  for (Eigen::Index j = 0; j < B.rows(); ++j) {
    least.row(j) *= d(j) / std::sqrt(1 + d(j) * d(j));
    most.row(j) = B.row(j) * std::fmax(1, d(j));
  }
  most.bottomRows(extra.rows()) = extra;
  return {linear_bounds(least).lower, linear_bounds(most).upper};
}

template <class Rectifier, int Pairs>
LipschitzBounds bounds_of(RectifierOfPairs<Rectifier, Pairs> /*form*/, const auto& /*numbers*/,
                          LipschitzBounds /*inner*/) {
  return {1, 1};
}

LipschitzBounds bounds_of(ActNorm /*form*/, const auto& numbers, LipschitzBounds /*inner*/) {
  const Eigen::MatrixXd scale = numbers.matrix("scale");
  return rounded_outwards(scale.minCoeff(), scale.maxCoeff());
}

LipschitzBounds bounds_of(DataUnits /*form*/, const auto& numbers, LipschitzBounds /*inner*/) {
  const Eigen::MatrixXd spread = numbers.block("spread");
  return spread.size() == 0 ? LipschitzBounds{1, 1} : LipschitzBounds{spread(0), spread(0)};
}

template <class TheLaw, Interval Domain>
  requires requires { TheLaw::formula; }
LipschitzBounds bounds_of(ElementwiseOn<TheLaw, Domain> /*form*/, const auto& /*numbers*/,
                          LipschitzBounds /*inner*/) {
  constexpr Interval slopes = known_slope_bounds<TheLaw::formula, Domain>;
  return {slopes.low, slopes.high};
}

// The norm of the shear [1 0; L 1], and of its inverse.
template <class Parts, std::derived_from<Additive> TheLaw, Interval Domain>
LipschitzBounds bounds_of(CouplingOn<Parts, TheLaw, Domain> /*form*/, const auto& /*numbers*/,
                          LipschitzBounds inner) {
  const double norm = (inner.upper + std::hypot(inner.upper, 2)) / 2;
  return rounded_outwards(1 / norm, norm);
}

LipschitzBounds bounds_of(GraphForm /*form*/, const auto& /*numbers*/, LipschitzBounds inner) {
  return rounded_outwards(std::hypot(1, inner.lower), std::hypot(1, inner.upper));
}

template <int N, int Hidden, class Activation, double Bound>
LipschitzBounds bounds_of(Residual<N, Hidden, Activation, Bound> /*form*/, const auto& numbers,
                          LipschitzBounds /*inner*/) {
  const LipschitzBounds branch =
      in_series(in_series(linear_bounds(numbers.matrix("U")), {0, steepest_slope<Activation>()}),
                linear_bounds(numbers.matrix("V").transpose()));
  return rounded_outwards(std::fmax(0, 1 - branch.upper), 1 + branch.upper);
}

}  // namespace leftinv::detail::exact
