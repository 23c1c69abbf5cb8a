// The vector loops of one instruction set. cpu/loops/ describes each.
#pragma once

#include <cstddef>

#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

class TapeFunction;
struct CompiledLoops;

template <class T>
struct Loops {
  using RunWith = void (*)(const Call&, const Memory&, const TapeFunction&);

  const char* name;
  int vector_size;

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

  Run pack;
  Run (*panel_product_for)(const Call&);
  Run panel_outer;
  Run (*dots_for)(const Call&);
  Run gated_dots;
  Run to_lanes;
  Run to_samples;
  Run map_by_sample;

  Run broadcast;
  Run sum;
  Run (*map_for)(const Call&);
  Run root;
  void (*map_in_place)(const TapeFunction&, T* padded_numbers, std::size_t count);

  const CompiledLoops* const* own_functions;  // in the order of OwnFunctions

  Run sparse_affine;
  Run sparse_scatter;
  Run sparse_outer;

  RunWith pair_sum;
  RunWith pair_push;
  void (*pair_solve)(const Call&, const Memory&, const TapeFunction&, Solving);
  void (*pair_slopes)(const Call&, const Memory&, const TapeFunction&, int lane, T* matrix);
  void (*pair_pull)(const Call&, const Memory&, const TapeFunction&, int lane, const PairSeed<T>&);
};

}  // namespace leftinv::detail
