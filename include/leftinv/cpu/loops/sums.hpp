// Repeating and adding up along the axes of an operand.
#pragma once

#include <algorithm>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class T>
void run_broadcast(const Call& call, const Memory& memory) {
  const Operand& x = call.in[0];
  const Operand& y = call.out[0];
  T* out = memory.at<T>(y);
  for (int row = 0; row < y.rows; ++row) {
    for (int site = 0; site < y.sites; ++site) {
      const T* from = memory.at<T>(x) + row * x.stride + (x.sites == 1 ? 0 : site * x.lanes);
      out = x.lanes == 1 ? std::fill_n(out, y.lanes, *from) : std::copy_n(from, y.lanes, out);
    }
  }
}

template <class T>
void add_row(T* to, const Shape& y, const T* from, const Shape& x) {
  if (y.sites == x.sites && y.lanes == x.lanes) {
    add_to(to, from, x.width(), T{1});
  } else if (y.width() == 1) {
    *to += total_of(from, x.width());
  } else {
    for (int site = 0; site < x.sites; ++site, from += x.lanes) {
      if (y.lanes == x.lanes) {
        add_to(to, from, x.lanes, T{1});
      } else {
        to[site] += total_of(from, x.lanes);
      }
    }
  }
}

// Of all the entries, added in one vector as far as they lie in order.
template <class T>
T total_of_all(const Call& call, const Memory& memory) {
  using V = Vector<T>;
  constexpr int size = vector_size<T>;
  const V numbers = V::load_unaligned(lane_numbers<T>.data());
  V lanes(T{0});
  const auto add = [&](const T* from, int left) {
    for (; left >= size; left -= size, from += size) lanes += V::load_unaligned(from);
    if (left > 0)
      lanes += xsimd::select(numbers < V(lane_numbers<T>[left]), V::load_unaligned(from), V(T{0}));
  };
  for (const Operand& x : call.in) {
    if (x.stride == x.width()) {
      add(memory.at<T>(x), x.rows * x.width());
    } else {
      for (int row = 0; row < x.rows; ++row) add(memory.at<T>(x) + row * x.stride, x.width());
    }
  }
  return total_of(lanes);
}

template <class T>
[[gnu::flatten]] void run_sum(const Call& call, const Memory& memory) {
  const Operand& y = call.out[0];
  T* const out = memory.at<T>(y);
  if (y.size() == 1) {
    // A whole vector, so that the next load of one need not wait.
    const T before = y.arena == Arena::totals ? *out : T{0};
    return Vector<T>(before + total_of_all<T>(call, memory)).store_unaligned(out);
  }
  if (y.arena != Arena::totals) std::fill_n(out, y.size(), T{0});
  for (const Operand& x : call.in) {
    const T* const in = memory.at<T>(x);
    for (int row = 0; row < x.rows; ++row) {
      add_row(out + (y.rows == 1 ? 0 : row * y.stride), y, in + row * x.stride, x);
    }
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
