// A large matrix cut into panels of columns. Each is contiguous, so that products of panels run at
// the speed of the cache, whatever the size of the whole.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/base/numbers.hpp"
#include "leftinv/cpu/loops.hpp"

namespace leftinv::detail {

inline constexpr int panel_columns = 64;

// Row-major, with room for a vector after its end.
template <class T>
struct Panel {
  T* data;
  int rows;
  int columns;

  [[nodiscard]] T* row(std::ptrdiff_t i) const { return data + i * columns; }
  [[nodiscard]] Panel from_row(int first) const { return {row(first), rows - first, columns}; }
  [[nodiscard]] Panel part(int first, int count) const { return {row(first), count, columns}; }
};

// A matrix in other memory. Entry (i, j) is data[i * row_step + j * column_step].
template <class T>
struct Strided {
  T* data;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step = 1;

  [[nodiscard]] T& operator()(std::ptrdiff_t i, std::ptrdiff_t j) const {
    return data[i * row_step + j * column_step];
  }
};

// Starts as zeros.
template <class T>
class Panels {
 public:
  Panels(int rows, int columns)
      : rows_(rows),
        columns_(columns),
        numbers_(static_cast<std::size_t>(rows) * columns + padding) {}

  // The panel that begins at a multiple of `panel_columns`.
  [[nodiscard]] Panel<T> at(int column) {
    return {numbers_.data() + static_cast<std::ptrdiff_t>(column) * rows_, rows_,
            std::min(panel_columns, columns_ - column)};
  }

  template <class U>
  void load(const Strided<U>& from) {
    each_entry([&](T& entry, int i, int j) { entry = static_cast<T>(from(i, j)); });
  }

  template <class U>
  void store(const Strided<U>& to) {
    each_entry([&](T& entry, int i, int j) { to(i, j) = static_cast<U>(entry); });
  }

 private:
  void each_entry(const auto& visit) {
    for (int first = 0; first < columns_; first += panel_columns) {
      const Panel<T> panel = at(first);
      for (int i = 0; i < rows_; ++i) {
        T* const row = panel.row(i);
        for (int j = 0; j < panel.columns; ++j) visit(row[j], i, first + j);
      }
    }
  }

  int rows_;
  int columns_;
  Numbers<T> numbers_;
};

// out += A B
template <class T>
void add_product(const Panel<T>& a, const Panel<T>& b, T* out) {
  multiply<T>({a.rows, a.columns, b.columns, a.data, a.columns, 1, b.data, b.columns, out,
               b.columns, nullptr, out});
}

// out += A' B
template <class T>
void add_transposed_product(const Panel<T>& a, const Panel<T>& b, T* out) {
  constexpr int rows_in_cache = 256 / sizeof(T);
  for (int i = 0; i < a.rows; i += rows_in_cache) {
    multiply<T>({a.columns, std::min(rows_in_cache, a.rows - i), b.columns, a.row(i), 1, a.columns,
                 b.row(i), b.columns, out, b.columns, nullptr, out});
  }
}

}  // namespace leftinv::detail
