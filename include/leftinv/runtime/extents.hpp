// The axes of one sample of a space.
#pragma once

#include <array>

#include "leftinv/base/grid.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv::detail {

// The shape of one sample. Rank 0 is a number, and a rank below 0 stands for any shape.
struct Extents {
  int rank = -1;
  std::array<Index, 4> size{};

  [[nodiscard]] Index numbers() const {
    Index product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= size[axis];
    return product;
  }
};

constexpr int rank_of(const Space& space) {
  if (space.kind == Space::Kind::field) return 1 + space.dim;
  return space.kind == Space::Kind::image ? 3 : 1;
}

inline Extents extents_of(const Space& space, const Grid& grid) {
  Extents extents{rank_of(space), {space.channels, space.height, space.width}};
  for (int axis = 0; axis < space.dim; ++axis) extents.size[1 + axis] = grid.extent(axis);
  return extents;
}

}  // namespace leftinv::detail
