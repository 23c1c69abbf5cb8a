// Filtered back-projection, the classical inverse of the Radon transform (Kak and Slaney 1988).
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "leftinv/inverse_problems/physics/radon.hpp"
#include "leftinv/inverse_problems/tuning.hpp"

namespace leftinv {

// |frequency| times the transform of a Gaussian, and then a clamp of the image.
struct RampFilter {
  double blur = 0;  // the Gaussian's deviation, in pixels
  ValuesWithin bounds = {};
};

namespace detail {

// Tap k is the integral of |f| exp(-2 (pi blur f)^2) cos(2 pi f k) over |f| < 1/2.
inline std::vector<double> ramp_taps(int count, double blur) {
  using std::numbers::pi;
  const int points = 32 * count;
  std::vector<double> taps(count);
  for (int i = 0; i < points; ++i) {
    const double f = (i + 0.5) / (2 * points);
    const double height = f * std::exp(-2 * std::pow(pi * blur * f, 2)) / points;
    for (int k = 0; k < count; ++k) taps[k] += height * std::cos(2 * pi * f * k);
  }
  return taps;
}

// The part of the half circle that each view stands for: half-way to its neighbours, but not into
// a missing wedge, which is a gap of more than three times the usual one.
inline std::vector<double> view_widths(const std::vector<double>& angles) {
  using std::numbers::pi;
  std::vector<std::pair<double, std::size_t>> sorted;
  for (const double angle : angles)
    sorted.emplace_back(angle - pi * std::floor(angle / pi), sorted.size());
  std::ranges::sort(sorted);
  const std::size_t count = angles.size();
  std::vector<double> gaps(count, sorted[0].first + pi - sorted.back().first);
  for (std::size_t i = 0; i + 1 < count; ++i) gaps[i] = sorted[i + 1].first - sorted[i].first;
  std::vector<double> distinct = gaps;
  std::erase_if(distinct, [](double gap) { return gap < 1e-6; });
  std::ranges::sort(distinct);
  const double usual = distinct[(distinct.size() - 1) / 2];
  std::vector<double> widths(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double half = (gaps[i] > 3 * usual ? usual : gaps[i]) / 2;
    widths[sorted[i].second] += half;
    widths[sorted[(i + 1) % count].second] += half;
  }
  return widths;
}

}  // namespace detail

template <class TheImage, detail::IsSamples Y>
Batch<double> filtered_back_projection(const measurement::Radon<TheImage>& radon, const Y& y,
                                       const RampFilter& filter = {}) {
  if (!detail::is_finite(filter.blur) || filter.blur < 0)
    detail::fail("filter, blur: expected a finite number from 0, found ", filter.blur);
  const Batch<double> rows = detail::Sensors(radon).rows_of<1>(y, radon.outputs(), "measurements");
  const int bins = radon.bins();
  const std::vector<double> taps = detail::ramp_taps(bins, filter.blur);
  const std::vector<double> widths = detail::view_widths(radon.angles());
  Batch<double> images(rows.rows(), radon.input.size());
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    Eigen::VectorXd filtered = Eigen::VectorXd::Zero(rows.cols());
    for (Eigen::Index i = 0; i < rows.cols(); ++i) {
      const Eigen::Index bin = i % bins;
      const double* const view = &rows(row, i - bin);
      for (int k = 0; k < bins; ++k) filtered[i] += taps[std::abs(bin - k)] * view[k];
      filtered[i] *= widths[i / bins % std::ssize(widths)];
    }
    images.row(row) = detail::clamped(radon.adjoint(filtered), filter.bounds);
  }
  return images;
}

// The filter with the blur that restores `truth` from y with the highest mean PSNR.
template <class TheImage, detail::IsSamples Y, detail::IsSamples X>
RampFilter tune(RampFilter filter, const measurement::Radon<TheImage>& radon, const Y& y,
                const X& truth) {
  const detail::Sensors sensors(radon);
  const Batch<double> rows = sensors.rows_of<1>(y, radon.outputs(), "measurements");
  const Batch<double> images = detail::truth_for(sensors, truth, rows.rows());
  if (filter.blur == 0) filter.blur = 1;
  detail::maximise({{&filter.blur, 0.01, 100}}, [&] {
    return mean_psnr(filtered_back_projection(radon, rows, filter), images);
  });
  return filter;
}

}  // namespace leftinv
