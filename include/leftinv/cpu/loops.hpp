// The vector loops of one instruction set, and the choice among the sets. Everything else in the
// runtime is the same on every processor. cpu/loops/ describes each loop.
#pragma once

#include <array>
#include <cstddef>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/graph/function_text.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

class TapeFunction;

template <class T>
struct Loops {
  using RunWith = void (*)(const Call&, const Memory&, const TapeFunction&);

  const char* name;
  int vector_size;
  int registers;

  void (*multiply)(const Product<T>&);
  void (*convolve)(const Convolved<T>&);
  void (*correlate)(const Correlated<T>&);
  void (*fft_pass)(const FftPass<T>&);
  void (*transpose)(const T* in, std::ptrdiff_t stride, T* out, std::ptrdiff_t rows,
                    std::ptrdiff_t columns);
  void (*add_to)(T* to, const T* from, int count, T factor);
  double (*sum_of_squares)(const T* numbers, std::size_t count);
  void (*adam)(const AdamStep<T>&, const AdamArrays<T>&, std::size_t first, std::size_t end);

  void (*load_tile)(const Operand& to, T* tile, const Samples<const T>& from, Index count,
                    const Index* chosen);
  void (*store_tile)(const Operand& from, const T* tile, const Samples<T>& to, Index count);

  Run affine_of_column;
  Run broadcast;
  Run sum;
  Run map;
  Run root;
  void (*map_in_place)(const TapeFunction&, T* padded_numbers, std::size_t count);

  Run sparse_affine;
  Run sparse_scatter;
  Run sparse_outer;

  RunWith pair_sum;
  void (*pair_solve)(const Call&, const Memory&, const TapeFunction&, bool adjoint);
  void (*pair_slopes)(const Call&, const Memory&, const TapeFunction&, int lane, T* matrix);
  void (*pair_pull)(const Call&, const Memory&, const TapeFunction&, int lane, const PairSeed<T>&);
};

// The sets that this program has and this processor can run, widest first; the others are null.
template <class T>
using UsableLoops = std::array<const Loops<T>*, 3>;

template <class T>
UsableLoops<T> find_usable_loops();

template <class T>
const UsableLoops<T>& usable_loops() {
  static const UsableLoops<T> sets = find_usable_loops<T>();
  return sets;
}

template <class T>
const Loops<T>& cpu() {
  return *usable_loops<T>()[0];
}

// For a function of `count` entries. A loop that was compiled for narrower vectors is quicker than
// the interpreter if they are half as wide, or if the entries are few.
template <class T>
const Loops<T>& cpu_for(const CompiledLoops* compiled, std::size_t count) {
  const UsableLoops<T>& sets = usable_loops<T>();
  if (compiled == nullptr || compiled->loop<T>() == nullptr) return *sets[0];
  const int size = compiled->vector_bytes / static_cast<int>(sizeof(T));
  if (2 * size < sets[0]->vector_size && count > 4 * static_cast<std::size_t>(size))
    return *sets[0];
  for (const Loops<T>* set : sets) {
    if (set != nullptr && set->vector_size == size) return *set;
  }
  return *sets[0];
}

// Models in float call these two in double as well. So without the compiled runtime they do not go
// through the table, which would compile all the loops a second time.
template <class T>
void multiply(const Product<T>& product);

// to += factor from
template <class T>
void add_to(T* to, const T* from, int count, T factor = 1);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/cpu/own_set.hpp"
#endif
