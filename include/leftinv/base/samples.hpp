// Strided rows of numbers, with a sample in each row. This is all that the runtime knows of users'
// arrays.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace leftinv::detail {

using Index = std::ptrdiff_t;

// double for float, and float for double.
template <class T>
using OtherReal = std::conditional_t<sizeof(T) == sizeof(float), double, float>;

template <class T>
struct Samples {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;  // 0 if there are none
  Index row_stride = 0;
  Index column_stride = 1;
  // In place of `data`, numbers that are converted as they are read.
  const OtherReal<T>* other = nullptr;

  // Read-only entries come by value, since they may be converted.
  decltype(auto) operator()(Index row, Index column) const {
    const Index at = row * row_stride + column * column_stride;
    if constexpr (std::is_const_v<T>) {
      return other != nullptr ? static_cast<std::remove_const_t<T>>(other[at]) : +data[at];
    } else {
      return data[at];
    }
  }

  [[nodiscard]] double unrounded(Index row, Index column) const {
    const Index at = row * row_stride + column * column_stride;
    return other != nullptr ? double{other[at]} : double{data[at]};
  }

  // Whether it is absent, or is one row that can be read as an array of T.
  [[nodiscard]] bool is_at_most_a_plain_row() const {
    return columns == 0 || (rows == 1 && column_stride == 1 && other == nullptr);
  }

  [[nodiscard]] Samples part(Index first, Index count) const {
    if (other == nullptr)
      return {data + first * row_stride, count, columns, row_stride, column_stride};
    return {nullptr, count, columns, row_stride, column_stride, other + first * row_stride};
  }
  [[nodiscard]] Samples<const T> read_only() const {
    return {data, rows, columns, row_stride, column_stride, other};
  }
};

// Rows to read. They are the user's own memory where possible, and otherwise a copy that this keeps
// alive.
template <class T>
struct Held : Samples<const T> {
  std::shared_ptr<const void> copy;  // or the mapped file in which they lie

  template <class Number>
  static Held of(const Samples<const Number>& from, std::shared_ptr<const void> keeper = {}) {
    Held held{{nullptr, from.rows, from.columns, from.row_stride, from.column_stride},
              std::move(keeper)};
    if constexpr (std::is_same_v<Number, T>) {
      held.data = from.data;
    } else {
      held.other = from.data;
    }
    return held;
  }
};

}  // namespace leftinv::detail
