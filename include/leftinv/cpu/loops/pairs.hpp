// K(u) for a dense kernel, its derivatives, and the solutions of u + K(u) = z and of the linear
// equations that go with it. pair_walk.hpp describes the operands.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "leftinv/cpu/loops/pair_walk.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class T>
class Pairs {
  using V = Vector<T>;
  using Pair = PairWalk<T>::Pair;
  static constexpr int size = vector_size<T>;

 public:
  Pairs(const Call& call, const Memory& memory, int lane, const TapeFunction& function,
        const Sheet<T>& u)
      : walk_(call, memory, lane, function, u) {}

  // out = K(u)
  void sum(const Sheet<T>& out) const {
    each_vector(walk_.channels(), [&](int a, int first) {
      walk_.each_lane(total(a, first, 0, walk_.end_for(first), Solving::values, {}), first,
                      [&](int i, T value) { out(a, i) = value; });
    });
  }

  // For the values, `unknown` is the u of the constructor. Otherwise the function is dg/du(y).
  // Failure gives NaN.
  void solve(const Sheet<T>& z, const Sheet<T>& unknown, Solving what) const {
    each_entry([&](int a, int i) { unknown(a, i) = z(a, i); });
    if (walk_.is_causal()) return substitute(unknown, what);
    if (iterate(z, unknown, what)) return;
    each_entry([&](int a, int i) { unknown(a, i) = std::numeric_limits<T>::quiet_NaN(); });
  }

  // Adds DK(u) to a square matrix, where the function is dg/du(y).
  void add_slopes(T* matrix) const {
    const std::ptrdiff_t nodes = walk_.nodes();
    const std::ptrdiff_t n = walk_.channels() * nodes;
    each_vector(walk_.rows(), [&](int row, int first) {
      T* const corner = matrix + walk_.row_of(0, row) * nodes * n + walk_.row_of(1, row) * nodes;
      walk_.visit(
          row, /*holds_x=*/true, first, 0, walk_.end_for(first), nullptr, [&](const Pair& pair) {
            walk_.each_lane(
                pair.kept(pair.weight * walk_.result(0, pair)), first,
                [&](int i, T value) { corner[i * n + walk_.other_of(pair, i - first)] += value; });
          });
    });
  }

  // The function is an adjoint, and `out` has the rows of u and then those of each coefficient, and
  // starts at zero.
  void pull(const PairSeed<T>& seed, const Sheet<T>& out) const {
    const int count = walk_.inputs();
    each_vector(walk_.rows(), [&](int row, int first) {
      Table<int, most_pair_inputs> places;
      for (int k = 0; k < count; ++k)
        places[k] = k < 2 ? walk_.row_of(k, row) : walk_.channels() + (k - 2) * walk_.rows() + row;
      const T* const from = seed.data + places[0] * seed.a_step + places[1] * seed.b_step;
      const V seeds = walk_.gathered(first, [&](int i) { return from[i * seed.i_step]; });
      const auto seed_of = [&](const Pair& pair) {
        if (seed.j_step == 0) return pair.weight * seeds;
        return pair.weight * walk_.gathered(first, [&](int i) {
          return from[i * seed.i_step + walk_.other_of(pair, i - first) * seed.j_step];
        });
      };
      Table<V, most_pair_inputs> held;
      std::fill_n(held, count, V(T{0}));
      walk_.visit(row, /*holds_x=*/true, first, 0, walk_.end_for(first), seed_of,
                  [&](const Pair& pair) {
                    for (int k = 0; k < count; ++k) {
                      const V term = pair.kept(walk_.result(k, pair));
                      if (walk_.goes_with_x(k)) {
                        held[k] += term;
                      } else if (walk_.is_wanted(k)) {
                        walk_.add_to_running(out, places[k], pair, term);
                      }
                    }
                  });
      for (int k = 0; k < count; ++k) {
        if (walk_.goes_with_x(k))
          walk_.each_lane(held[k], first, [&](int i, T value) { out(places[k], i) += value; });
      }
    });
  }

  // Adds the tangent of K(u), where the function is an adjoint. Input k moves along tangents[k],
  // unless that is null.
  void push(const Sheet<T>* const* tangents, const Sheet<T>& out) const {
    each_vector(walk_.rows(), [&](int row, int first) {
      Table<V, most_pair_inputs> sums;
      Table<int, most_pair_inputs> places;
      for (int k = 0; k < walk_.inputs(); ++k) sums[k] = V(T{0}), places[k] = walk_.row_of(k, row);
      const auto seed_of = [](const Pair& pair) { return pair.weight; };
      walk_.visit(row, /*holds_x=*/true, first, 0, walk_.end_for(first), seed_of,
                  [&](const Pair& pair) {
                    for (int k = 0; k < walk_.inputs(); ++k) {
                      if (tangents[k] == nullptr) continue;
                      V term = walk_.result(k, pair);
                      if (!walk_.goes_with_x(k))
                        term *= walk_.running(*tangents[k], places[k], pair);
                      sums[k] += pair.kept(term);
                    }
                  });
      for (int k = 0; k < walk_.inputs(); ++k) {
        if (tangents[k] == nullptr) continue;
        walk_.each_lane(sums[k], first, [&](int i, T value) {
          out(places[0], i) += walk_.goes_with_x(k) ? value * (*tangents[k])(places[k], i) : value;
        });
      }
    });
  }

 private:
  void each_entry(const auto& act) const {
    for (int a = 0; a < walk_.channels(); ++a) {
      for (int i = 0; i < walk_.nodes(); ++i) act(a, i);
    }
  }
  void each_vector(int rows, const auto& act) const {
    for (int row = 0; row < rows; ++row) {
      for (int first = 0; first < walk_.nodes(); first += size) act(row, first);
    }
  }

  // K(u), DK(u) factor or DK(u)' factor, at the nodes from `first`.
  [[nodiscard]] V total(int channel, int first, int from, int to, Solving what,
                        const Sheet<T>& factor) const {
    const bool is_adjoint = what == Solving::adjoint;
    const int terms = walk_.terms();
    V all(T{0});
    for (int k = 0; k < walk_.channels() * terms; ++k) {
      const int a = is_adjoint ? k / terms : channel;
      const int b = is_adjoint ? channel : k / terms;
      V part(T{0});
      walk_.visit((a * walk_.channels() + b) * terms + k % terms, !is_adjoint, first, from, to,
                  nullptr, [&](const Pair& pair) {
                    V value = walk_.result(0, pair);
                    if (what != Solving::values) value *= walk_.running(factor, k / terms, pair);
                    part += pair.kept(pair.weight * value);
                  });
      all += part;
    }
    return all;
  }

  void substitute(const Sheet<T>& unknown, Solving what) const {
    const bool backwards = what == Solving::adjoint;
    const int nodes = walk_.nodes();
    const int blocks = (nodes + size - 1) / size;
    for (int turn = 0; turn < blocks; ++turn) {
      const int first = (backwards ? blocks - 1 - turn : turn) * size;
      const int end = std::min(first + size, nodes);
      const auto subtract = [&](int from, int to) {
        for (int a = 0; a < walk_.channels(); ++a) {
          walk_.each_lane(total(a, first, from, to, what, unknown), first,
                          [&](int i, T value) { unknown(a, i) -= value; });
        }
      };
      subtract(backwards ? end : 0, backwards ? nodes : first);
      for (int k = 0; k < end - first; ++k) {
        const int known = backwards ? end - 1 - k : first + k;
        subtract(known, known + 1);
      }
    }
  }

  // Gauss-Seidel sweeps, which contract in the maximum norm at least as fast as K does.
  [[nodiscard]] bool iterate(const Sheet<T>& z, const Sheet<T>& unknown, Solving what) const {
    T last = std::numeric_limits<T>::max();
    for (int sweep = 0; sweep < Settling<T>::most_sweeps; ++sweep) {
      T step = 0;
      T scale = std::numeric_limits<T>::min();
      bool finite = true;
      each_vector(walk_.channels(), [&](int a, int first) {
        const V sums = total(a, first, 0, walk_.nodes(), what, unknown);
        walk_.each_lane(sums, first, [&](int i, T value) {
          const T next = z(a, i) - value;
          finite &= std::abs(next) <= std::numeric_limits<T>::max();
          step = std::max(step, std::abs(next - unknown(a, i)));
          scale = std::max(scale, std::abs(z(a, i)) + std::abs(value));
          unknown(a, i) = next;
        });
      });
      if (!finite) return false;
      if (step <= scale * (step < last ? Settling<T>::settled : Settling<T>::stalled)) return true;
      last = step;
    }
    return false;
  }

  PairWalk<T> walk_;
};

template <class T>
void pair_sum(const Call& call, const Memory& memory, const TapeFunction& function) {
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    Pairs<T>(call, memory, lane, function, {call.in[0], memory, lane})
        .sum({call.out[0], memory, lane});
  }
}

// For the values the first operand is z. Otherwise it is u, and the last one is the right side.
template <class T>
void pair_solve(const Call& call, const Memory& memory, const TapeFunction& function,
                Solving what) {
  const bool is_linear = what != Solving::values;
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    const Sheet<T> first(call.in[0], memory, lane);
    const Sheet<T> unknown(call.out[0], memory, lane);
    Pairs<T>(call, memory, lane, function, is_linear ? first : unknown)
        .solve(is_linear ? Sheet<T>(call.in.back(), memory, lane) : first, unknown, what);
  }
}

template <class T>
void pair_slopes(const Call& call, const Memory& memory, const TapeFunction& slope, int lane,
                 T* matrix) {
  Pairs<T>(call, memory, lane, slope, {call.in[0], memory, lane}).add_slopes(matrix);
}

template <class T>
void pair_pull(const Call& call, const Memory& memory, const TapeFunction& adjoint, int lane,
               const PairSeed<T>& seed) {
  Pairs<T>(call, memory, lane, adjoint, {call.in[0], memory, lane})
      .pull(seed, {call.out[0], memory, lane});
}

// The last operands are the tangents of u and of each coefficient. Those that stand still are
// absent.
template <class T>
void pair_push(const Call& call, const Memory& memory, const TapeFunction& adjoint) {
  const int inputs = PairOptions::from(call.options).inputs;
  const Operand* const given = &call.in.back() - (inputs - 2);
  std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    Table<Sheet<T>, most_pair_inputs> sheets;
    Table<const Sheet<T>*, most_pair_inputs> tangents{};
    for (int k = 0; k < inputs; ++k) {
      const Operand& tangent = given[std::max(k - 1, 0)];
      if (!tangent.absent) tangents[k] = &(sheets[k] = {tangent, memory, lane});
    }
    Pairs<T>(call, memory, lane, adjoint, {call.in[0], memory, lane})
        .push(tangents, {call.out[0], memory, lane});
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
