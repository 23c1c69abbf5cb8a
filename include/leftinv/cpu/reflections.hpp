// Householder reflections, a panel at a time. With their vectors as the columns of V, the product
// H_0 H_1 ... is I - V S^-1 V', where S is the upper triangle of V'V with its diagonal halved
// (Puglisi 1992).
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/loops.hpp"
#include "leftinv/cpu/panels.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Room for a square of a panel's width.
template <class T>
using PanelSquare = Table<T, panel_columns * panel_columns + padding>;

// Writes -S^-1, which is square.
template <class T>
void couple_reflections(const Panel<T>& v, T* coupling) {
  const std::ptrdiff_t n = v.columns;
  alignas(64) PanelSquare<T> gram;
  std::fill_n(&gram[0], n * n + padding, T{0});
  add_transposed_product<T>(v, v, gram);
  std::fill_n(coupling, n * n, T{0});
  for (std::ptrdiff_t i = n; i-- > 0;) {
    const T diagonal = -2 / gram[i * n + i];
    coupling[i * n + i] = diagonal;
    for (std::ptrdiff_t k = i + 1; k < n; ++k)
      add_to(coupling + i * n, coupling + k * n, v.columns, diagonal * gram[i * n + k]);
  }
}

template <class T>
struct Reflections {
  Panel<T> v;
  const T* coupling;

  // Y becomes Q Y, or Q'Y, by adding V Z to it. Z is left in `z`.
  void apply(const Panel<T>& y, bool transposed, T* z) const {
    const int n = v.columns;
    alignas(64) PanelSquare<T> overlaps;
    std::fill_n(&overlaps[0], n * y.columns + padding, T{0});
    add_transposed_product<T>(v, y, overlaps);
    multiply<T>({n, n, y.columns, coupling, transposed ? 1 : n, transposed ? n : 1, overlaps,
                 y.columns, z, y.columns});
    std::fill_n(z + n * y.columns, padding, T{0});
    add_product<T>(v, {z, n, y.columns}, y.data);
  }

  void apply(const Panel<T>& y, bool transposed) const {
    alignas(64) PanelSquare<T> z;
    apply(y, transposed, z);
  }
};

}  // namespace leftinv::detail
