// Where the patches of an image lie, and the coordinates in which their flow sees them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/inverse_problems/physics/product.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv::detail {

inline constexpr int patch_size = 36;
// The noise levels that a flow is trained on, as shares of the range.
inline constexpr double least_patch_level = 0.0005;
inline constexpr double most_patch_level = 0.25;

inline Batch<float> patch_context(double level) {
  return Batch<float>::Constant(1, 1, static_cast<float>(std::log(level)));
}

// A patch lies in one channel.
struct PatchShape {
  Index height = 6;
  Index width = 6;

  // The squarest one that fits.
  static PatchShape within(const Planes& planes) {
    for (const Index side : {6, 4, 3, 2, 1}) {
      const Index other = patch_size / side;
      if (side <= planes.height && other <= planes.width) return {side, other};
      if (other <= planes.height && side <= planes.width) return {other, side};
    }
    fail("patch prior: expected images that hold a patch of 6 x 6, 4 x 9, 3 x 12, 2 x 18 or ",
         "1 x 36, found ", planes.height, " x ", planes.width);
  }

  // visit(place in the patch, pixel)
  void for_each_pixel(const Planes& planes, Index corner, const auto& visit) const {
    for (Index row = 0; row < height; ++row) {
      for (Index column = 0; column < width; ++column)
        visit(row * width + column, corner + row * planes.width + column);
    }
  }

  // The first pixels of patches that cover the image, on a grid with a random shift. A pixel lies
  // in about nine of them, or in four if the image is large.
  [[nodiscard]] std::vector<Index> corners(const Planes& planes, Random& random) const {
    const Index overlaps = planes.pixels() > 128 * 128 ? 2 : 3;
    const auto along = [&](Index extent, Index side, Index other_side) {
      const Index stride = std::max<Index>(side / overlaps / (other_side == 1 ? overlaps : 1), 1);
      std::vector<Index> starts{0};
      for (auto at = static_cast<Index>(1 + random.below(stride)); starts.back() < extent - side;
           at += stride)
        starts.push_back(std::min(at, extent - side));
      return starts;
    };
    const std::vector<Index> rows = along(planes.height, height, width);
    const std::vector<Index> columns = along(planes.width, width, height);
    std::vector<Index> all;
    for (Index channel = 0; channel < planes.channels; ++channel) {
      for (const Index row : rows) {
        for (const Index column : columns)
          all.push_back(channel * planes.pixels() + row * planes.width + column);
      }
    }
    return all;
  }
};

// Values are centred and divided by their range. Each principal coordinate of a patch is then
// divided by its deviation under the noise.
struct PatchFrame {
  PatchShape shape = {};
  double centre = 0;
  double range = 1;
  Batch<double> axes = {};         // one in each column
  Eigen::VectorXd variances = {};  // of clean patches, along the axes

  // The limit keeps the squares of wild values within float.
  [[nodiscard]] float plain(double value) const {
    return static_cast<float>(std::clamp((value - centre) / range, -1e6, 1e6));
  }

  [[nodiscard]] double deviation(Index axis, double level) const {
    return std::sqrt(variances[axis] + level * level);
  }

  [[nodiscard]] Batch<float> whitening(double level) const {
    Batch<double> scaled = axes;
    for (Index axis = 0; axis < patch_size; ++axis) scaled.col(axis) /= deviation(axis, level);
    return scaled.cast<float>();
  }
};

}  // namespace leftinv::detail
