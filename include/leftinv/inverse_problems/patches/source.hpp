// The patches that a prior is trained on.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/finite_entries.hpp"
#include "leftinv/inverse_problems/patches/frame.hpp"
#include "leftinv/model/dataset.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

// It refers to the images, one in each row.
class PatchSource {
 public:
  PatchSource(const Samples<const double>& images, const Planes& planes)
      : images_(images), planes_(planes), frame_{PatchShape::within(planes)} {
    require_finite_entries(images, "images");
    measure_values();
    choose_symmetries();
    measure_axes();
  }

  [[nodiscard]] const PatchFrame& frame() const { return frame_; }

  // Noisy patches in the frame's coordinates, each given its level.
  [[nodiscard]] Dataset<float> batch(const BatchRequest& request) const {
    Random random(request.seed);
    Batch<float> coordinates = product_of(patches(request.rows, random), axes_);
    Batch<float> context(request.rows, 1);
    for (Index k = 0; k < request.rows; ++k) {
      const double level =
          least_patch_level * std::pow(most_patch_level / least_patch_level, random.uniform());
      context.row(k) = patch_context(level);
      for (Index axis = 0; axis < patch_size; ++axis) {
        coordinates(k, axis) = static_cast<float>((coordinates(k, axis) + level * random.normal()) /
                                                  frame_.deviation(axis, level));
      }
    }
    return Dataset<float>(std::move(coordinates)).given(std::move(context));
  }

 private:
  [[nodiscard]] Batch<float> patches(Index count, Random& random) const {
    const auto [height, width] = frame_.shape;
    const auto below = [&](Index limit) { return static_cast<Index>(random.below(limit)); };
    Batch<float> drawn(count, patch_size);
    for (Index k = 0; k < count; ++k) {
      const Index image = below(images_.rows);
      Index corner = below(planes_.channels) * planes_.pixels();
      corner += below(planes_.height - height + 1) * planes_.width;
      corner += below(planes_.width - width + 1);
      const bool upside_down = below(2) == 1;
      const bool backwards = mirrors_ ? below(2) == 1 : upside_down;
      const bool transposed = transposes_ && below(2) == 1;
      frame_.shape.for_each_pixel(planes_, corner, [&](Index i, Index pixel) {
        const Index row = upside_down ? height - 1 - i / width : i / width;
        const Index column = backwards ? width - 1 - i % width : i % width;
        drawn(k, transposed ? column * width + row : row * width + column) =
            frame_.plain(images_(image, pixel));
      });
    }
    return drawn;
  }

  // The range leaves out a thousandth at each end, so that a few hot pixels do not set it. Where
  // nearly all values are alike, as in a field of stars, those few are the signal.
  void measure_values() {
    std::vector<double> values;
    const Index all = images_.rows * images_.columns;
    Random random(Seed{});
    double total = 0;
    double least = images_(0, 0);
    double most = least;
    for (Index row = 0; row < images_.rows; ++row) {
      for (Index i = 0; i < images_.columns; ++i) {
        const double value = images_(row, i);
        total += value;
        least = std::min(least, value);
        most = std::max(most, value);
        if (random.below(all) < 200'000) values.push_back(value);
      }
    }
    if (least == most) fail("images: expected values that vary, found only ", least);
    std::ranges::sort(values);
    const std::size_t tail = values.size() / 1000;
    const double inner = values[values.size() - 1 - tail] - values[tail];
    frame_.centre = total / static_cast<double>(all);
    frame_.range = inner > 0 ? inner : most - least;
  }

  // A patch may always be turned by a half. It is mirrored only if neither diagonal is rougher
  // than the other, and transposed only if neither axis is.
  void choose_symmetries() {
    const auto [height, width] = frame_.shape;
    if (height == 1 || width == 1) return;
    Random random(Seed{});
    const Batch<float> some = patches(sample_count, random);
    const auto are_alike = [&](Index a, Index b, Index c, Index d) {
      const double ratio = (some.col(a) - some.col(b)).norm() / (some.col(c) - some.col(d)).norm();
      return is_finite(ratio) && std::abs(std::log(ratio)) < 0.15;
    };
    mirrors_ = are_alike(0, width + 1, 1, width);
    transposes_ = height == width && are_alike(0, 1, 0, width);
  }

  void measure_axes() {
    Random random(Seed{});
    const Batch<double> some = patches(sample_count, random).cast<double>();
    Batch<double> moments = product_of(Batch<double>(some.transpose()), some) / sample_count;
    frame_.variances.resize(patch_size);
    if (!factorisations().symmetric_eigen(patch_size, moments.data(), frame_.variances.data(),
                                          true))
      fail("images: expected the covariance of their patches to have principal axes, found none");
    frame_.variances = frame_.variances.cwiseMax(0);
    frame_.axes = moments.transpose();
    axes_ = frame_.axes.cast<float>();
  }

  static constexpr int sample_count = 50'000;

  Samples<const double> images_;
  Planes planes_;
  PatchFrame frame_;
  Batch<float> axes_;
  bool mirrors_ = false;
  bool transposes_ = false;
};

}  // namespace leftinv::detail
