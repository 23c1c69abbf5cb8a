// Sums of a scalar function over the pairs of nodes of one sample. A vector holds neighbouring
// nodes of one side while the other side runs, so nothing is stored for a pair.
//
// The operands are u, the weights and the coefficients. The function takes u_a(x_i), u_b(y_j) and
// row (a, b, l) of each coefficient. A second row of weights means that only j < i count, and is
// added for j = i - 1. The options count the coefficients that go with x, and the operands.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "leftinv/cpu/loops/interpreter.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// One sample of an operand. What all samples or all nodes share is repeated.
template <class T>
class Sheet {
 public:
  Sheet() = default;
  Sheet(const Operand& x, const Memory& memory, int lane)
      : data_(memory.at<T>(x) + (x.lanes == 1 ? 0 : lane)),
        row_(x.stride),
        site_(x.sites == 1 ? 0 : x.lanes) {}

  T& operator()(int row, int site) const { return data_[row * row_ + site * site_]; }

 private:
  T* data_ = nullptr;
  std::ptrdiff_t row_ = 0;
  std::ptrdiff_t site_ = 0;
};

template <class T>
class Pairs {
 public:
  using V = Vector<T>;
  static constexpr int size = vector_size<T>;
  // The function takes this many running nodes in one call, so that their latencies overlap.
  static constexpr int run = 2 * interpreted_block;

  Pairs(const Call& call, const Memory& memory, int lane, const TapeFunction& function,
        const Sheet<T>& u)
      : loop_(function),
        targets_(call.options[0]),
        inputs_(call.options[1]),
        weights_(call.in[1], memory, lane),
        channels_(call.in[0].rows),
        terms_(call.in[2].rows / (channels_ * channels_)),
        nodes_(call.in[0].sites),
        causal_(call.in[1].rows == 2) {
    sheets_[0] = sheets_[1] = u;
    for (int k = 2; k < inputs_; ++k) sheets_[k] = {call.in[k], memory, lane};
    for (int k = 0; k < most_pair_inputs; ++k) {
      in_[k] = arguments_[k];
      out_[k] = results_[k];
    }
  }

  // out = K(u)
  void sum(const Sheet<T>& out) const {
    for (int a = 0; a < channels_; ++a) {
      for (int first = 0; first < nodes_; first += size) {
        each_lane(total(a, first, 0, reach(first), nullptr), first,
                  [&](int i, T value) { out(a, i) = value; });
      }
    }
  }

  // Solves u + K(u) = z, where `unknown` is the u of the constructor. With `adjoint` the function
  // is dg/du(y), and it solves (I + DK(u))' unknown = z. Failure gives NaN.
  void solve(const Sheet<T>& z, const Sheet<T>& unknown, bool adjoint) const {
    each_entry([&](int a, int i) { unknown(a, i) = z(a, i); });
    if (causal_) return substitute(unknown, adjoint);
    if (iterate(z, unknown, adjoint)) return;
    each_entry([&](int a, int i) { unknown(a, i) = std::numeric_limits<T>::quiet_NaN(); });
  }

  // Adds DK(u) to a square matrix, where the function is dg/du(y).
  void add_slopes(T* matrix) const {
    const std::ptrdiff_t n = channels_ * nodes_;
    each_block([&](int row, int first) {
      T* const corner = matrix + row_of(0, row) * nodes_ * n + row_of(1, row) * nodes_;
      visit(row, true, first, 0, reach(first), nullptr, [&](const Pair& pair) {
        each_lane(pair.kept(pair.weight * result(0, pair)), first,
                  [&](int i, T value) { corner[i * n + pair.other] += value; });
      });
    });
  }

  // The function is an adjoint, and `out` has the rows of u and then those of each coefficient, and
  // starts at zero.
  void pull(const PairSeed<T>& seed, const Sheet<T>& out) const {
    const int count = inputs_;
    each_block([&](int row, int first) {
      const auto place = [&](int k) {
        return k < 2 ? row_of(k, row) : channels_ + (k - 2) * rows() + row;
      };
      const auto seeds_at = [&](int j) {
        const T* const from = seed.data + row_of(0, row) * seed.a_step +
                              row_of(1, row) * seed.b_step + j * seed.j_step;
        return gathered(first, [&](int i) { return from[i * seed.i_step]; });
      };
      const V seeds = seeds_at(0);
      Table<V, most_pair_inputs> held;
      std::fill_n(held, count, V(T{0}));
      const auto seed_of = [&](const Pair& pair) {
        return pair.weight * (seed.j_step != 0 ? seeds_at(pair.other) : seeds);
      };
      visit(row, true, first, 0, reach(first), seed_of, [&](const Pair& pair) {
        for (int k = 0; k < count; ++k) {
          const V term = pair.kept(result(k, pair));
          if (goes_with_x(k)) {
            held[k] += term;
          } else {
            out(place(k), pair.other) += total_of(term);
          }
        }
      });
      for (int k = 0; k < count; ++k) {
        if (goes_with_x(k))
          each_lane(held[k], first, [&](int i, T value) { out(place(k), i) += value; });
      }
    });
  }

 private:
  // A vector of held nodes with one running node.
  struct Pair {
    V weight;
    V::batch_bool_type counts;
    int other;
    int offset;  // among the arguments and the results

    [[nodiscard]] V kept(const V& value) const { return xsimd::select(counts, value, V(T{0})); }
  };

  [[nodiscard]] V result(int k, const Pair& pair) const {
    return V::load_aligned(results_[k] + pair.offset);
  }

  [[nodiscard]] int rows() const { return channels_ * channels_ * terms_; }
  [[nodiscard]] bool goes_with_x(int k) const { return k != 1 && k < 2 + targets_; }
  // The row of input k that belongs to row (a, b, l).
  [[nodiscard]] int row_of(int k, int row) const {
    if (k > 1) return row;
    return k == 0 ? row / (channels_ * terms_) : row / terms_ % channels_;
  }
  // The end of the sources that the targets from `first` need.
  [[nodiscard]] int reach(int first) const {
    return causal_ ? std::min(first + size, nodes_) : nodes_;
  }

  void each_entry(const auto& act) const {
    for (int a = 0; a < channels_; ++a) {
      for (int i = 0; i < nodes_; ++i) act(a, i);
    }
  }
  void each_block(const auto& act) const {
    for (int row = 0; row < rows(); ++row) {
      for (int first = 0; first < nodes_; first += size) act(row, first);
    }
  }
  void each_lane(const V& vector, int first, const auto& act) const {
    Table<T, size> lanes;
    vector.store_unaligned(lanes);
    for (int i = first; i < std::min(first + size, nodes_); ++i) act(i, lanes[i - first]);
  }
  // Lanes past the last node repeat it.
  [[nodiscard]] V gathered(int first, const auto& at) const { return gathered(first, at, nodes_); }
  [[nodiscard]] static V gathered(int first, const auto& at, int end) {
    Table<T, size> lanes;
    for (int lane = 0; lane < size; ++lane)
      lanes[lane] = static_cast<T>(at(std::min(first + lane, end - 1)));
    return V::load_unaligned(lanes);
  }

  // Holds the targets from `first`, or the sources, and runs the other side over [from, to).
  // `seed_of` gives the last input of an adjoint, and is null for any other function.
  template <class SeedOf>
  void visit(int row, bool holds_x, int first, int from, int to, const SeedOf& seed_of,
             const auto& act) const {
    Table<int, most_pair_inputs> at;
    Table<int, most_pair_inputs> advance;
    std::fill_n(advance, most_pair_inputs, size);
    for (int k = 0; k < inputs_; ++k) {
      at[k] = row_of(k, row);
      if (goes_with_x(k) != holds_x) continue;
      gathered(first, [&](int i) { return sheets_[k](at[k], i); }).store_aligned(arguments_[k]);
      advance[k] = 0;
    }
    const auto weights = [&](int which, int j) {
      return holds_x ? V(weights_(which, j))
                     : gathered(first, [&](int i) { return weights_(which, i); });
    };
    const V held = gathered(0, [](int lane) { return lane; }, size) + V(static_cast<T>(first));
    const auto pair_of = [&](int other, int offset) {
      Pair pair{weights(0, other), held < V(static_cast<T>(nodes_)), other, offset};
      if (causal_) {
        const V gap = holds_x ? held - V(static_cast<T>(other)) : V(static_cast<T>(other)) - held;
        pair.counts = pair.counts & (gap > V(T{0}));
        pair.weight += xsimd::select(gap == V(T{1}), weights(1, other), V(T{0}));
      }
      return pair;
    };
    for (int start = from; start < to; start += run) {
      const int count = std::min(run, to - start);
      for (int k = 0; k < inputs_; ++k) {
        if (advance[k] == 0) continue;
        const Sheet<T> sheet = sheets_[k];
        const int source = at[k];
        for (int j = 0; j < count; ++j)
          V(sheet(source, start + j)).store_aligned(arguments_[k] + j * size);
      }
      if constexpr (!std::is_null_pointer_v<SeedOf>) {
        for (int j = 0; j < count; ++j)
          seed_of(pair_of(start + j, j * size)).store_aligned(arguments_[inputs_] + j * size);
      }
      loop_(in_, advance, out_, count);
      for (int j = 0; j < count; ++j) act(pair_of(start + j, j * size));
    }
  }

  // K(u) at the targets from `first`, or with a factor, DK(u)' factor at the sources.
  [[nodiscard]] V total(int channel, int first, int from, int to, const Sheet<T>* factor) const {
    V all(T{0});
    for (int k = 0; k < channels_ * terms_; ++k) {
      const int a = factor != nullptr ? k / terms_ : channel;
      const int b = factor != nullptr ? channel : k / terms_;
      V part(T{0});
      visit((a * channels_ + b) * terms_ + k % terms_, factor == nullptr, first, from, to, nullptr,
            [&](const Pair& pair) {
              V value = result(0, pair);
              if (factor != nullptr) value *= V((*factor)(a, pair.other));
              part += pair.kept(pair.weight * value);
            });
      all += part;
    }
    return all;
  }

  void substitute(const Sheet<T>& unknown, bool adjoint) const {
    const int blocks = (nodes_ + size - 1) / size;
    for (int turn = 0; turn < blocks; ++turn) {
      const int first = (adjoint ? blocks - 1 - turn : turn) * size;
      const int end = std::min(first + size, nodes_);
      const auto subtract = [&](int from, int to) {
        for (int a = 0; a < channels_; ++a) {
          each_lane(total(a, first, from, to, adjoint ? &unknown : nullptr), first,
                    [&](int i, T value) { unknown(a, i) -= value; });
        }
      };
      subtract(adjoint ? end : 0, adjoint ? nodes_ : first);
      for (int k = 0; k < end - first; ++k) {
        const int known = adjoint ? end - 1 - k : first + k;
        subtract(known, known + 1);
      }
    }
  }

  // Gauss-Seidel sweeps, which contract in the maximum norm at least as fast as K does.
  [[nodiscard]] bool iterate(const Sheet<T>& z, const Sheet<T>& unknown, bool adjoint) const {
    T last = std::numeric_limits<T>::max();
    for (int sweep = 0; sweep < Settling<T>::most_sweeps; ++sweep) {
      T step = 0;
      T scale = std::numeric_limits<T>::min();
      bool finite = true;
      for (int a = 0; a < channels_; ++a) {
        for (int first = 0; first < nodes_; first += size) {
          each_lane(total(a, first, 0, nodes_, adjoint ? &unknown : nullptr), first,
                    [&](int i, T value) {
                      const T next = z(a, i) - value;
                      finite &= std::abs(next) <= std::numeric_limits<T>::max();
                      step = std::max(step, std::abs(next - unknown(a, i)));
                      scale = std::max(scale, std::abs(z(a, i)) + std::abs(value));
                      unknown(a, i) = next;
                    });
        }
      }
      if (!finite) return false;
      if (step <= scale * (step < last ? Settling<T>::settled : Settling<T>::stalled)) return true;
      last = step;
    }
    return false;
  }

  alignas(64) mutable Table<Table<T, run * size>, most_pair_inputs> arguments_;
  alignas(64) mutable Table<Table<T, run * size>, most_pair_inputs> results_;
  Table<const T*, most_pair_inputs> in_;
  Table<T*, most_pair_inputs> out_;
  FunctionLoop<T> loop_;
  int targets_;  // the coefficients that go with x
  int inputs_;   // without a seed
  Table<Sheet<T>, most_pair_inputs> sheets_;
  Sheet<T> weights_;
  int channels_;
  int terms_;
  int nodes_;
  bool causal_;
};

template <class T>
void pair_sum(const Call& call, const Memory& memory, const TapeFunction& function) {
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    Pairs<T>(call, memory, lane, function, {call.in[0], memory, lane})
        .sum({call.out[0], memory, lane});
  }
}

// The first operand is z; for the adjoint it is u, and the last one is the right side.
template <class T>
void pair_solve(const Call& call, const Memory& memory, const TapeFunction& function,
                bool adjoint) {
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    const Sheet<T> first(call.in[0], memory, lane);
    const Sheet<T> unknown(call.out[0], memory, lane);
    Pairs<T>(call, memory, lane, function, adjoint ? first : unknown)
        .solve(adjoint ? Sheet<T>(call.in.back(), memory, lane) : first, unknown, adjoint);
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

}  // namespace leftinv::detail::LEFTINV_SET
