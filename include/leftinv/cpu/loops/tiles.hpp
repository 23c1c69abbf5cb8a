// Moves samples between users' rows and the lanes of a tile.
#pragma once

#include <algorithm>

#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/loops/transpose.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Lane i gets row chosen[i] of `from`, or row i without a choice. Spare lanes repeat the last row.
template <class T>
[[gnu::noinline]] void load_tile(const Operand& to, T* tile, const Samples<const T>& from,
                                 Index count, const Index* chosen) {
  constexpr Index size = vector_size<T>;
  const Index numbers = static_cast<Index>(to.rows) * to.sites;
  const Index lanes = to.lanes;
  const auto row_of = [&](Index lane) {
    const Index row = std::min(lane, count - 1);
    return chosen != nullptr ? chosen[row] : row;
  };
  if (from.other != nullptr) {
    for (Index lane = 0; lane < lanes; ++lane) {
      for (Index i = 0; i < numbers; ++i) tile[i * lanes + lane] = from(row_of(lane), i);
    }
    return;
  }
  if (lanes == 1 && from.column_stride == 1) {
    std::copy_n(from.data + row_of(0) * from.row_stride, numbers, tile);
    return;
  }
  const auto sample_of = [&](Index lane) { return from.data + row_of(lane) * from.row_stride; };
  const Index squared = from.column_stride == 1 && lanes % size == 0 ? numbers / size * size : 0;
  for (Index lane = 0; squared > 0 && lane < lanes; lane += size) {
    Table<const T*, size> samples;
    for (Index i = 0; i < size; ++i) samples[i] = sample_of(lane + i);
    for (Index first = 0; first < squared; first += size) {
      transpose_square<T>([&](int i) { return samples[i] + first; },
                          [&](int j) { return tile + (first + j) * lanes + lane; });
    }
  }
  for (Index lane = 0; lane < lanes; ++lane) {
    const T* sample = sample_of(lane);
    for (Index i = squared; i < numbers; ++i) {
      tile[i * lanes + lane] = sample[i * from.column_stride];
    }
  }
}

template <class T>
[[gnu::noinline]] void store_tile(const Operand& from, const T* tile, const Samples<T>& to,
                                  Index count) {
  constexpr Index size = vector_size<T>;
  const Index step = from.stride;
  const Index row_stride = to.row_stride;
  const Index squared_lanes = to.column_stride == 1 && from.sites == 1 ? count / size * size : 0;
  const Index squared_rows = from.rows / size * size;
  for (Index lane = 0; lane < squared_lanes; lane += size) {
    for (Index row = 0; row < squared_rows; row += size) {
      T* const corner = &to(lane, row);
      // The processor does not foresee writes to so many rows at once.
      const Index ahead = std::min(2 * size, from.rows - 1 - row);
      for (Index j = 0; j < size; ++j) __builtin_prefetch(corner + j * row_stride + ahead, 1);
      transpose_square<T>([&](int i) { return tile + (row + i) * step + lane; },
                          [&](int j) { return corner + j * row_stride; });
    }
  }
  for (Index lane = 0; lane < count; ++lane) {
    const Index first = lane < squared_lanes ? squared_rows : 0;
    T* sample = to.data + lane * row_stride + first;
    for (Index row = first; row < from.rows; ++row) {
      const T* in = tile + row * from.stride + lane;
      for (Index site = 0; site < from.sites; ++site, sample += to.column_stride)
        *sample = in[site * from.lanes];
    }
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
