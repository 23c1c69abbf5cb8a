// Runs a function of vectors over whole operands, entry by entry.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/graph/program.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail {

inline constexpr int most_map_operands = 256;

// Input i moves on by advance[i] numbers after each vector.
template <class T>
using VectorLoop = void (*)(const T* const* in, const int* advance, T* const* out, int vectors);

// `Kernel` has inputs, outputs and evaluate(const Vector* in, Vector* out).
template <class T, class Kernel>
[[gnu::flatten]] void vector_loop(const T* const* in, const int* advance, T* const* out,
                                  int vectors) {
  static_assert(Kernel::inputs <= most_map_operands && Kernel::outputs <= most_map_operands);
  for (std::ptrdiff_t k = 0; k < vectors; ++k) {
    Table<Vector<T>, Kernel::inputs> arguments;
    Table<Vector<T>, Kernel::outputs> results;
    _Pragma("GCC unroll 256") for (int i = 0; i < Kernel::inputs; ++i) {
      arguments[i] = Vector<T>::load_unaligned(in[i] + k * advance[i]);
    }
    Kernel::evaluate(arguments, results);
    _Pragma("GCC unroll 256") for (int i = 0; i < Kernel::outputs; ++i) {
      results[i].store_unaligned(out[i] + k * vector_size<T>);
    }
  }
}

// One run of `count` entries that starts at `row`: along the rows if `down`, else along that row.
// Spare lanes repeat the last entry, so that they never slow an iteration or change a branch.
template <class T>
void run_entries(const Call& call, const Memory& memory, VectorLoop<T> loop, int row, int count,
                 bool down) {
  constexpr int size = vector_size<T>;
  alignas(64) Table<Table<T, size>, most_map_operands> staged;
  Table<const T*, most_map_operands> in;
  Table<int, most_map_operands> advance;
  Table<T*, most_map_operands> out;

  for (int done = 0; done < count;) {
    const int left = count - done;
    int vectors = std::max(left / size, 1);
    int i = 0;
    for (const Operand& operand : call.in) {
      const std::ptrdiff_t step = down ? operand.stride : (operand.width() == 1 ? 0 : 1);
      const T* from = memory.at<T>(operand) + row * operand.stride + done * step;
      const bool direct = step == 1 && left >= size;
      in[i] = direct ? from : staged[i];
      advance[i] = direct ? size : 0;
      if (step == 0 && !operand.absent) {
        Vector<T>(*from).store_aligned(staged[i]);
      } else if (step != 0 && !direct) {
        gathered(from, step, std::min(left, size)).store_aligned(staged[i]);
        vectors = 1;
      }
      ++i;
    }
    i = 0;
    for (const Operand& operand : call.out) {
      out[i++] = memory.at<T>(operand) + row * operand.stride + done;
    }
    loop(in, advance, out, vectors);
    done += vectors * size;
  }
}

// The same for a column that fits one vector, as most do when there is one sample.
template <class T>
void run_short_column(const Call& call, const Memory& memory, VectorLoop<T> loop) {
  static constexpr Table<int, most_map_operands> stay{};
  alignas(64) Table<Table<T, vector_size<T>>, most_map_operands> staged;
  Table<const T*, most_map_operands> in;
  Table<T*, most_map_operands> out;
  // Among many operands, whole loads are worth the one stall.
  const bool many = call.in.size() > 4;
  int i = 0;
  for (const Operand& operand : call.in) {
    if (!operand.absent) {
      const T* from = memory.at<T>(operand);
      (many && operand.stride == 1 ? leading(from, operand.rows)
                                   : gathered(from, operand.stride, operand.rows))
          .store_aligned(staged[i]);
    }
    in[i] = staged[i];
    ++i;
  }
  i = 0;
  for (const Operand& operand : call.out) out[i++] = memory.at<T>(operand);
  loop(in, stay, out, 1);
}

template <class T>
[[gnu::noinline]] void run_elementwise(const Call& call, const Memory& memory, VectorLoop<T> loop) {
  const Operand& out = call.out[0];
  if (out.width() == 1 && out.rows < vector_size<T>) return run_short_column(call, memory, loop);
  bool flat = true;
  for (const Operand& in : call.in) {
    flat &= in.width() == 1 ? in.stride == 0 : in.stride == out.stride;
  }
  const bool down = out.width() == 1;
  const int runs = down || flat ? 1 : out.rows;
  for (int row = 0; row < runs; ++row) {
    run_entries(call, memory, loop, row, out.rows / runs * out.width(), down);
  }
}

}  // namespace leftinv::detail
