// Runs a scalar function, or the solver of an equation, over whole operands, entry by entry.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "leftinv/cpu/loops/interpreter.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/formula/derivations.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// One run of `count` entries that starts at `row`: along the rows if `down`, else along that row.
// Spare lanes repeat the last entry, so that they never slow an iteration or change a branch.
template <class T, class Loop>
[[gnu::noinline]] void run_entries(const Call& call, const Memory& memory, const Loop& loop,
                                   int row, int count, bool down) {
  constexpr int size = vector_size<T>;
  alignas(64) Table<Table<T, size>, most_operands> staged;
  Table<const T*, most_operands> in;
  Table<int, most_operands> advance;
  Table<T*, most_operands> out;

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

template <class T, class Loop>
[[gnu::always_inline]] inline void run_elementwise(const Call& call, const Memory& memory,
                                                   const Loop& loop) {
  const Operand& out = call.out[0];
  bool flat = true;
  for (const Operand& in : call.in) {
    flat &= in.width() == 1 ? in.stride == 0 : in.stride == out.stride;
  }
  const bool down = out.width() == 1;
  const int runs = down || flat ? 1 : out.rows;
  for (int row = 0; row < runs; ++row) {
    run_entries<T>(call, memory, loop, row, out.rows / runs * out.width(), down);
  }
}

template <class T>
void run_map(const Call& call, const Memory& memory) {
  run_elementwise<T>(call, memory, FunctionLoop<T>(call));
}

inline constexpr int most_staged_vectors = 32;

// For inputs that all move on by one vector.
template <class T>
inline constexpr auto vector_advances = [] {
  std::array<int, most_operands> all{};
  all.fill(vector_size<T>);
  return all;
}();

// For one sample, whose operands are columns. A contiguous column is read in place; the spare lanes
// of its last vector then hold whatever follows it, which is quicker than filling them. With
// `Stages`, other columns are first copied.
template <class T, bool Stages>
void run_map_of_columns(const Call& call, const Memory& memory) {
  constexpr int size = vector_size<T>;
  alignas(64) Table<T, Stages ? most_staged_vectors * size : 1> staged;
  Table<const T*, most_operands> in;
  Table<T*, most_operands> out;
  const int rows = call.out[0].rows;
  const T** next_in = in;
  [[maybe_unused]] T* room = staged;
  for (const Operand& operand : call.in) {
    const T* const from = *next_in++ = memory.at<T>(operand);
    if (!Stages || operand.stride == 1 || operand.absent) continue;
    next_in[-1] = room;
    for (int done = 0; done < rows; done += size, room += size) {
      gathered(from + done * operand.stride, operand.stride, std::min(rows - done, size))
          .store_aligned(room);
    }
  }
  T** next_out = out;
  for (const Operand& operand : call.out) *next_out++ = memory.at<T>(operand);
  const FunctionLoop<T> loop(call);
  loop(in, vector_advances<T>.data(), out, (rows + size - 1) / size);
}

inline bool is_shared(const Operand& in) { return in.width() == 1 && !in.absent; }

inline int shared_inputs(const Call& call) {
  return static_cast<int>(std::ranges::count_if(call.in, is_shared));
}

// Each row is one vector, so the loop can run down the rows however far apart they lie. The numbers
// that all lanes share are staged for a stretch of rows at a time.
template <class T>
void run_map_of_vectors(const Call& call, const Memory& memory) {
  constexpr int size = vector_size<T>;
  alignas(64) Table<T, most_staged_vectors * size> staged;
  Table<const T*, most_operands> in;
  Table<int, most_operands> advance;
  Table<T*, most_operands> out;
  const FunctionLoop<T> loop(call);
  const int rows = call.out[0].rows;
  const int shared = shared_inputs(call);
  const int stretch = shared > 0 ? most_staged_vectors / shared : rows;
  for (std::ptrdiff_t first = 0; first < rows; first += stretch) {
    const int count = std::min(stretch, rows - static_cast<int>(first));
    T* room = staged;
    int i = 0;
    for (const Operand& operand : call.in) {
      const T* const from = memory.at<T>(operand) + first * operand.stride;
      const bool is_staged = is_shared(operand);
      in[i] = is_staged ? room : from;
      advance[i++] = is_staged ? size : static_cast<int>(operand.stride);
      for (int row = 0; is_staged && row < count; ++row, room += size)
        Vector<T>(from[row * operand.stride]).store_aligned(room);
    }
    i = 0;
    for (const Operand& operand : call.out) out[i++] = memory.at<T>(operand) + first * size;
    loop(in, advance, out, count);
  }
}

template <class T>
Run map_for(const Call& call) {
  if (call.out[0].width() == vector_size<T> && shared_inputs(call) <= most_staged_vectors)
    return &run_map_of_vectors<T>;
  const int vectors = (call.out[0].rows + vector_size<T> - 1) / vector_size<T>;
  const auto apart = std::ranges::count_if(
      call.in, [](const Operand& in) { return in.stride != 1 && !in.absent; });
  if (call.out[0].width() > 1 || apart * vectors > most_staged_vectors) return &run_map<T>;
  return apart > 0 ? &run_map_of_columns<T, true> : &run_map_of_columns<T, false>;
}

// Over the samples in use, and the columns that the first option counts.
template <class T>
void run_map_by_sample(const Call& call, const Memory& memory) {
  const FunctionLoop<T> loop(call);
  const int columns = call.options[0];
  const int runs = columns == call.out[0].stride ? 1 : memory.samples;
  for (int run = 0; run < runs; ++run)
    run_entries<T>(call, memory, loop, run, memory.samples / runs * columns, /*down=*/false);
}

template <class T>
void map_in_place(const TapeFunction& function, T* numbers, std::size_t count) {
  constexpr int size = vector_size<T>;
  constexpr std::size_t most = 1 << 20;
  const FunctionLoop<T> loop(function);
  for (std::size_t done = 0; done < count; done += most) {
    T* const part = numbers + done;
    loop(&part, &size, &part, static_cast<int>(std::min(most, count - done) + size - 1) / size);
  }
}

// The three stages of formula/solver.hpp, as a loop. A lane that has finished stays as it is.
template <class T>
class SolverLoop {
 public:
  explicit SolverLoop(const TapeFunction& equation)
      : inputs_(equation.inputs()),
        unknowns_(equation.outputs()),
        start_(equation.made(Derivation::search_start)),
        step_(equation.made(Derivation::search_step)),
        finish_(equation.made(Derivation::search_finish)) {}

  void operator()(const T* const* in, const int* advance, T* const* out, int vectors) const {
    constexpr int size = vector_size<T>;
    constexpr int most = search_size(most_joint);
    const int state_size = search_size(unknowns_);
    alignas(64) Table<Table<Table<T, interpreted_block * size>, most>, 2> states;
    Table<const T*, most_operands> all;
    Table<int, most_operands> steps;
    Table<T*, most> next;
    std::fill_n(steps + inputs_, state_size, size);
    // What a stage has written is read by the next, which writes to the other state.
    int written = 0;
    const auto run = [&](const FunctionLoop<T>& stage, int count) {
      for (int i = 0; i < state_size; ++i) next[i] = states[written][i];
      stage(all, steps, next, count);
      std::copy_n(next, state_size, all + inputs_);
      written = 1 - written;
    };
    const int block = step_.is_compiled() ? 1 : interpreted_block;
    for (std::ptrdiff_t done = 0; done < vectors; done += block) {
      const int count = std::min(block, vectors - static_cast<int>(done));
      for (int i = 0; i < inputs_; ++i) all[i] = in[i] + done * (steps[i] = advance[i]);
      run(start_, count);
      while (any_runs(next[Search::outcome], count)) run(step_, count);
      for (int i = 0; i < unknowns_; ++i) next[i] = out[i] + done * size;
      finish_(all, steps, next, count);
    }
  }

 private:
  static bool any_runs(const T* outcomes, int vectors) {
    for (; vectors > 0; --vectors, outcomes += vector_size<T>) {
      if (xsimd::any(Vector<T>::load_aligned(outcomes) == Vector<T>(Search::running))) return true;
    }
    return false;
  }

  int inputs_;
  int unknowns_;
  FunctionLoop<T> start_;
  FunctionLoop<T> step_;
  FunctionLoop<T> finish_;
};

template <class T>
void run_root(const Call& call, const Memory& memory) {
  run_elementwise<T>(call, memory, SolverLoop<T>(*call.function));
}

}  // namespace leftinv::detail::LEFTINV_SET
