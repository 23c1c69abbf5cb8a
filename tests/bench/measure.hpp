// Timing for the benchmarks, and the rate of multiply-adds that one core can reach.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <limits>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::bench {

// Stops the compiler from dropping or hoisting the computation of `value`.
inline void keep(const auto& value) { asm volatile("" : : "r"(&value) : "memory"); }

inline double processor_clock() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

inline double wall_clock() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Seconds for one call: the best of at least three rounds, each of 2 ms or more.
double seconds_of(const auto& call, double budget = 0.5, double (*clock)() = processor_clock) {
  const auto round = [&](long calls) {
    const double start = clock();
    for (long i = 0; i < calls; ++i) call();
    return clock() - start;
  };
  call();
  long calls = 1;
  while (round(calls) < 2e-3) calls *= 2;
  double best = std::numeric_limits<double>::infinity();
  const double end = clock() + budget;
  for (int rounds = 0; rounds < 3 || clock() < end; ++rounds) best = std::min(best, round(calls));
  return best / static_cast<double>(calls);
}

// The least time that each measurement gives. They take turns, since a shared machine is slow for
// seconds at a time.
auto best_in_turns(int turns, const auto&... measure) {
  std::array best{measure()...};
  for (int turn = 1; turn < turns; ++turn) {
    std::size_t i = 0;
    ((best[i] = std::min(best[i], measure()), ++i), ...);
  }
  return best;
}

// Operations a second, two for each multiply-add, from independent sums that stay in registers.
template <class T = float>
double peak_flops() {
  using V = detail::LEFTINV_SET::Vector<T>;
  constexpr int sums = detail::LEFTINV_SET::vector_registers * 3 / 4;
  constexpr int turns = 10000;
  const auto run = [] {
    V factor(T{0.5});
    V term(T{1});
    detail::Table<V, sums> start;
    std::fill_n(start, sums, term);
    keep(factor), keep(term), keep(start);
    [&]<int... I>(std::integer_sequence<int, I...> /*indices*/) {
      [a = factor, b = term](auto... sum) {
        for (int turn = 0; turn < turns; ++turn)
          ((sum = detail::LEFTINV_SET::multiply_add(a, b, sum)), ...);
        keep((sum + ...));
      }(start[I]...);
    }(std::make_integer_sequence<int, sums>{});
  };
  return 2.0 * sums * turns * detail::LEFTINV_SET::vector_size<T> / seconds_of(run);
}

}  // namespace leftinv::bench
