// The loops of runtime/primitives/sparse_affine.hpp, which describes their operands.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Calls visit(slot, input) for each connection of a unit.
template <class T, class Visit>
[[gnu::always_inline]] inline void for_each_connection(const T* sources, int slots, int inputs,
                                                       const Visit& visit) {
  for (int slot = 0; slot < slots; ++slot) {
    const T source = sources[slot];
    const auto input = source >= 0 && source < static_cast<T>(inputs)
                           ? static_cast<std::ptrdiff_t>(source)
                           : inputs;
    if (input >= inputs) break;
    visit(slot, input);
  }
}

template <class T>
void sparse_scatter(const Call& call, const Memory& memory) {
  const Operand& g = call.in[0];
  const Operand& w = call.in[1];
  const Operand& sources = call.in[2];
  const Operand& x = call.out[0];
  const int width = x.width();
  std::fill_n(memory.at<T>(x), x.size(), T{0});
  for (int unit = 0; unit < g.rows; ++unit) {
    const T* seed = memory.at<T>(g) + unit * g.stride;
    const auto scatter = [&](int slot, std::ptrdiff_t input) {
      const T weight = memory.at<T>(w)[unit * w.stride + slot];
      T* to = memory.at<T>(x) + input * x.stride;
      int lane = 0;
      for (; lane + vector_size<T> <= width; lane += vector_size<T>) {
        using V = Vector<T>;
        multiply_add(V(weight), V::load_unaligned(seed + lane), V::load_unaligned(to + lane))
            .store_unaligned(to + lane);
      }
      for (; lane < width; ++lane) to[lane] += weight * seed[lane];
    };
    for_each_connection(memory.at<T>(sources) + unit * sources.stride, w.sites, x.rows, scatter);
  }
}

template <class T>
T dot(const T* a, const T* b, int count) {
  Vector<T> lanes(T{0});
  int i = 0;
  for (; i + vector_size<T> <= count; i += vector_size<T>) {
    lanes = multiply_add(Vector<T>::load_unaligned(a + i), Vector<T>::load_unaligned(b + i), lanes);
  }
  Table<T, vector_size<T>> parts;
  lanes.store_unaligned(parts);
  T total = total_of(parts, vector_size<T>);
  for (; i < count; ++i) total += a[i] * b[i];
  return total;
}

template <class T>
void sparse_outer(const Call& call, const Memory& memory) {
  const Operand& g = call.in[0];
  const Operand& x = call.in[1];
  const Operand& sources = call.in[2];
  const Operand& w = call.out[0];
  if (w.arena != Arena::totals) std::fill_n(memory.at<T>(w), w.size(), T{0});
  for (int unit = 0; unit < g.rows; ++unit) {
    const auto gather = [&](int slot, std::ptrdiff_t input) {
      memory.at<T>(w)[unit * w.stride + slot] +=
          dot(memory.at<T>(g) + unit * g.stride, memory.at<T>(x) + input * x.stride, x.width());
    };
    for_each_connection(memory.at<T>(sources) + unit * sources.stride, w.sites, x.rows, gather);
  }
}

// `Count` vectors V, or one number, from `lane` on.
template <class T, class V, int Count>
void run_lanes(const Call& call, const Memory& memory, int lane) {
  constexpr int size = sizeof(V) / sizeof(T);  // NOLINT(bugprone-sizeof-*)
  const Operand x = call.in[0];
  const Operand w = call.in[1];
  const Operand y = call.out[0];
  const std::ptrdiff_t source_stride = call.in[2].stride;
  const T* in = memory.at<T>(x) + lane;
  const T* weights = memory.at<T>(w);
  const T* sources = memory.at<T>(call.in[2]);
  const T* bias = call.in.size() > 3 ? memory.at<T>(call.in[3]) : nullptr;
  T* out = memory.at<T>(y) + lane;
  for (int unit = 0; unit < y.rows;
       ++unit, weights += w.stride, sources += source_stride, out += y.stride) {
    Table<V, Count> sum;
    LEFTINV_UNROLL for (int k = 0; k < Count; ++k) sum[k] = V(bias != nullptr ? bias[unit] : T{0});
    for_each_connection(sources, w.sites, x.rows, [&](int slot, std::ptrdiff_t input) {
      const T* from = in + input * x.stride;
      if constexpr (size == 1) {
        sum[0] += weights[slot] * *from;
      } else {
        LEFTINV_UNROLL for (int k = 0; k < Count; ++k) {
          sum[k] = multiply_add(V(weights[slot]), V::load_unaligned(from + k * size), sum[k]);
        }
      }
    });
    if constexpr (size == 1) {
      *out = sum[0];
    } else {
      LEFTINV_UNROLL for (int k = 0; k < Count; ++k) sum[k].store_unaligned(out + k * size);
    }
  }
}

template <class T>
void sparse_affine(const Call& call, const Memory& memory) {
  constexpr int block = 4 * vector_size<T>;
  const int width = call.out[0].width();
  int lane = 0;
  for (; lane + block <= width; lane += block) run_lanes<T, Vector<T>, 4>(call, memory, lane);
  // A last vector overlaps the one before it.
  for (; lane < width && width >= vector_size<T>; lane += vector_size<T>)
    run_lanes<T, Vector<T>, 1>(call, memory, std::min(lane, width - vector_size<T>));
  for (; lane < width; ++lane) run_lanes<T, T, 1>(call, memory, lane);
}

}  // namespace leftinv::detail::LEFTINV_SET
