// Refuses rows that hold a number which is not finite, and names its place.
#pragma once

#include <string_view>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/samples.hpp"

namespace leftinv::detail {

template <class T>
void require_finite_entries(const Samples<const T>& rows, std::string_view place) {
  for (Index row = 0; row < rows.rows; ++row) {
    for (Index i = 0; i < rows.columns; ++i) {
      if (is_finite(rows(row, i))) continue;
      fail(place, ", row ", row, ", column ", i, ": expected a finite number, found ",
           rows(row, i));
    }
  }
}

}  // namespace leftinv::detail
