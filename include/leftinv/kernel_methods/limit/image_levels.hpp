// Which pairs of pixels the kernel of an image network needs. A level is the part of the network
// between two pools. Its convolutions keep the offset q - p between pixel p of one image and pixel
// q of the other, so each offset is worked through alone.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <vector>

#include "leftinv/kernel_methods/limit/plan.hpp"

namespace leftinv::detail {

// The rows or the columns of a level. Its pairs of positions (p, p + offset) are numbered by offset
// and then by p.
struct PairAxis {
  int size;
  int pooled = 1;  // this many positions become one of the next level
  int reach = 0;   // the largest offset that the result depends on

  static int first(int offset) { return std::max(0, -offset); }
  [[nodiscard]] int count(int offset) const { return size - std::abs(offset); }

  // The number of the first pair with this offset.
  [[nodiscard]] std::ptrdiff_t start(int offset) const {
    const auto up_to = [&](std::ptrdiff_t k) { return k * size - k * (k + 1) / 2; };  // 1, ..., k
    return up_to(reach) + (offset > 0 ? size + up_to(offset - 1) : -up_to(-offset));
  }
  [[nodiscard]] std::ptrdiff_t pairs() const { return start(reach + 1); }

  // For each pair with this offset, `step` times the number of the pair of `next` that it goes
  // into, or -1 if that is not needed.
  [[nodiscard]] std::vector<std::ptrdiff_t> places(int offset, const PairAxis& next,
                                                   std::ptrdiff_t step) const {
    std::vector<std::ptrdiff_t> all;
    for (int p = first(offset); p < first(offset) + count(offset); ++p) {
      const int coarse = (p + offset) / pooled - p / pooled;
      const bool is_needed = std::abs(coarse) <= next.reach;
      all.push_back(is_needed ? step * (next.start(coarse) + p / pooled - first(coarse)) : -1);
    }
    return all;
  }
};

struct ImageLevel {
  PairAxis rows;
  PairAxis columns;
  std::vector<LimitStep> steps = {};
  double share = 1;  // of each pair of pixels in the mean that it goes into
  // PairAxis::places for each offset from -reach on, in an array of the next level's pairs.
  std::vector<std::vector<std::ptrdiff_t>> row_places = {};
  std::vector<std::vector<std::ptrdiff_t>> column_places = {};

  [[nodiscard]] std::ptrdiff_t pairs() const { return rows.pairs() * columns.pairs(); }
};

// Of the steps on images, which end with flattening or global pooling. A last level of one pixel
// receives the result.
inline std::vector<ImageLevel> levels_of(const ImageShape& image,
                                         std::span<const LimitStep> steps) {
  using Kind = LimitStep::Kind;
  std::vector<ImageLevel> levels{{{image.height}, {image.width}}};
  for (const LimitStep& step : steps) {
    ImageLevel& level = levels.back();
    const bool ends = step.kind == Kind::flatten || step.kind == Kind::global_pool;
    if (!ends && (step.kind != Kind::pool || step.side == 1)) {
      level.steps.push_back(step);
      continue;
    }
    level.rows.pooled = ends ? level.rows.size : step.side;
    level.columns.pooled = ends ? level.columns.size : step.side;
    const double area = level.rows.pooled * level.columns.pooled;
    level.share = step.kind == Kind::flatten ? 1 / area : 1 / (area * area);
    levels.push_back(
        {{level.rows.size / level.rows.pooled}, {level.columns.size / level.columns.pooled}});
  }
  for (std::size_t i = levels.size() - 1; i-- > 0;) {
    ImageLevel& level = levels[i];
    const ImageLevel& next = levels[i + 1];
    // Flattening pairs each pixel only with itself.
    if (i + 2 < levels.size() || steps.back().kind == Kind::global_pool) {
      level.rows.reach = level.rows.pooled * (next.rows.reach + 1) - 1;
      level.columns.reach = level.columns.pooled * (next.columns.reach + 1) - 1;
    }
    for (int offset = -level.rows.reach; offset <= level.rows.reach; ++offset) {
      level.row_places.push_back(
          level.rows.places(offset, next.rows, pair_lanes * next.columns.pairs()));
    }
    for (int offset = -level.columns.reach; offset <= level.columns.reach; ++offset)
      level.column_places.push_back(level.columns.places(offset, next.columns, pair_lanes));
  }
  return levels;
}

}  // namespace leftinv::detail
