// Chooses the instruction set when the program runs. The variable LEFTINV_CPU may name the widest
// one to use.
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "leftinv/base/error.hpp"
#include "leftinv/cpu/kernel_loops.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/factorisations.hpp"
#include "leftinv/runtime/least_norm.hpp"

namespace leftinv::detail {

#define LEFTINV_DECLARE(set)                          \
  namespace set {                                     \
  template <class T>                                  \
  const Loops<T>& all_loops();                        \
  const KernelLoops& own_kernel_loops();              \
  const Factorisations& own_factorisations();         \
  const LeastNormRoutines& own_least_norm_routines(); \
  }
LEFTINV_DECLARE(avx512)
LEFTINV_DECLARE(avx2)
LEFTINV_DECLARE(sse2)
LEFTINV_DECLARE(neon)
#undef LEFTINV_DECLARE

template <class T>
UsableLoops<T> find_usable_loops() {
  const char* const variable = std::getenv("LEFTINV_CPU");
  const std::string_view widest = variable != nullptr ? variable : "";
  if (!widest.empty() && widest != "avx512" && widest != "avx2" && widest != "sse2" &&
      widest != "neon")
    fail("LEFTINV_CPU: expected avx512, avx2, sse2 or neon, found '", widest, "'");
#ifdef __aarch64__
  return {&neon::all_loops<T>()};
#else
  // These also ask whether the operating system keeps the wide registers.
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                        __builtin_cpu_supports("f16c") && widest != "sse2";
  const bool has_avx512 =
      has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && widest != "avx2";
  UsableLoops<T> sets{};
  std::size_t count = 0;
  if (has_avx512) sets[count++] = &avx512::all_loops<T>();
  if (has_avx2) sets[count++] = &avx2::all_loops<T>();
  sets[count] = &sse2::all_loops<T>();
  return sets;
#endif
}

template <class T>
void multiply(const Product<T>& product) {
  cpu<T>().multiply(product);
}

template <class T>
void add_to(T* to, const T* from, int count, T factor) {
  cpu<T>().add_to(to, from, count, factor);
}

template void multiply(const Product<float>&);
template void multiply(const Product<double>&);
template void add_to(float*, const float*, int, float);
template void add_to(double*, const double*, int, double);
template UsableLoops<float> find_usable_loops();
template UsableLoops<double> find_usable_loops();

const KernelLoops& kernel_loops() {
#ifdef __aarch64__
  return neon::own_kernel_loops();
#else
  const int size = cpu<double>().vector_size;
  if (size == 8) return avx512::own_kernel_loops();
  return size == 4 ? avx2::own_kernel_loops() : sse2::own_kernel_loops();
#endif
}

// Eigen gains too little from AVX-512 to pay for a third compilation.
#ifdef __aarch64__
#define LEFTINV_FOR_EIGEN(table) neon::table()
#else
#define LEFTINV_FOR_EIGEN(table) (cpu<double>().vector_size > 2 ? avx2::table() : sse2::table())
#endif

const Factorisations& factorisations() { return LEFTINV_FOR_EIGEN(own_factorisations); }

const LeastNormRoutines& least_norm_routines() {
  return LEFTINV_FOR_EIGEN(own_least_norm_routines);
}

}  // namespace leftinv::detail
