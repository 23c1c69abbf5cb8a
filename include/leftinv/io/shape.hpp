// The shapes that array files claim, and the limits that every reader puts on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

inline constexpr std::size_t max_stored_rank = 32;
inline constexpr std::uint64_t max_stored_elements = std::uint64_t{1} << 32U;

// As Python prints a tuple: "()", "(3,)", "(3, 4)".
inline std::string shape_text(const std::vector<std::size_t>& shape) {
  std::string text = "(";
  for (const std::size_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(extent);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

// The limit applies to the non-zero extents, so that no product of some of them can overflow.
inline std::size_t element_count(const std::vector<std::size_t>& shape, std::string_view place) {
  if (shape.size() > max_stored_rank) {
    fail(place, ": expected a rank of at most ", max_stored_rank, ", found ", shape.size());
  }
  std::size_t count = 1;
  bool empty = false;
  for (const std::size_t extent : shape) {
    if (extent > max_stored_elements / count) {
      fail(place, ": expected at most ", max_stored_elements, " elements, found the shape ",
           shape_text(shape));
    }
    if (extent == 0) {
      empty = true;
    } else {
      count *= extent;
    }
  }
  return empty ? 0 : count;
}

}  // namespace leftinv::detail
