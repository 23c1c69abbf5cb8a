// Runs a scalar function over the pairs of nodes of one sample. A vector holds consecutive nodes of
// one side while the other side runs, so no value is stored for a pair.
//
// The operands are u, the weights and the coefficients. The function takes u_a(x_i), u_b(y_j) and
// row (a, b, l) of each coefficient. A second row of weights means that only j < i count, and is
// added for j = i - 1.
//
// Two further operands may list the pairs that count. The links of node i begin at the sum of the
// two rows of `starts`, each of which is exact in float. `links` has the other node of each, and
// then a factor of its weight. Lists may come from a file, so every index is clamped.
#pragma once

#include <algorithm>
#include <cstddef>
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
  [[nodiscard]] bool varies() const { return site_ != 0; }

 private:
  T* data_ = nullptr;
  std::ptrdiff_t row_ = 0;
  std::ptrdiff_t site_ = 0;
};

template <class T>
class PairWalk {
 public:
  using V = Vector<T>;
  static constexpr int size = vector_size<T>;

  // A vector of held nodes with one running node, or with one link of each.
  struct Pair {
    V weight;
    V::batch_bool_type counts;
    int other;   // unless the pairs are listed
    int offset;  // among the arguments and the results

    [[nodiscard]] V kept(const V& value) const { return xsimd::select(counts, value, V(T{0})); }
  };

  PairWalk(const Call& call, const Memory& memory, int lane, const TapeFunction& function,
           const Sheet<T>& u)
      : loop_(function),
        options_(PairOptions::from(call.options)),
        weights_(call.in[1], memory, lane),
        channels_(call.in[0].rows),
        terms_(call.in[2].rows / (channels_ * channels_)),
        nodes_(call.in[0].sites),
        causal_(call.in[1].rows == 2) {
    sheets_[0] = sheets_[1] = u;
    for (int k = 2; k < inputs(); ++k) sheets_[k] = {call.in[k], memory, lane};
    for (int k = 0; k < most_pair_inputs; ++k) {
      in_[k] = arguments_[k];
      out_[k] = results_[k];
    }
    if (!options_.is_listed) return;
    starts_ = {call.in[inputs()], memory, lane};
    links_ = {call.in[inputs() + 1], memory, lane};
    link_count_ = call.in[inputs() + 1].sites;
  }

  [[nodiscard]] int inputs() const { return options_.inputs; }
  [[nodiscard]] int channels() const { return channels_; }
  [[nodiscard]] int terms() const { return terms_; }
  [[nodiscard]] int nodes() const { return nodes_; }
  [[nodiscard]] int rows() const { return channels_ * channels_ * terms_; }
  [[nodiscard]] bool is_causal() const { return causal_; }
  [[nodiscard]] bool goes_with_x(int k) const { return k != 1 && k < 2 + options_.targets; }
  // Whether an adjoint needs the cotangent of input k.
  [[nodiscard]] bool is_wanted(int k) const { return (options_.unwanted >> k & 1) == 0; }
  // The row of input k that belongs to row (a, b, l).
  [[nodiscard]] int row_of(int k, int row) const {
    if (k > 1) return row;
    return k == 0 ? row / (channels_ * terms_) : row / terms_ % channels_;
  }
  // The end of the sources that the targets from `first` need.
  [[nodiscard]] int end_for(int first) const {
    return causal_ ? std::min(first + size, nodes_) : nodes_;
  }

  [[nodiscard]] V result(int k, const Pair& pair) const {
    return V::load_aligned(results_[k] + pair.offset);
  }

  // The running node of a lane.
  [[nodiscard]] int other_of(const Pair& pair, int lane) const {
    return options_.is_listed ? others_[pair.offset + lane] : pair.other;
  }
  [[nodiscard]] V running(const Sheet<T>& sheet, int row, const Pair& pair) const {
    if (!options_.is_listed) return V(sheet(row, pair.other));
    return gathered(0, [&](int lane) { return sheet(row, others_[pair.offset + lane]); }, size);
  }
  void add_to_running(const Sheet<T>& sheet, int row, const Pair& pair, const V& term) const {
    if (!options_.is_listed) {
      sheet(row, pair.other) += total_of(term);
      return;
    }
    Table<T, size> lanes;
    term.store_unaligned(lanes);
    for (int lane = 0; lane < size; ++lane) sheet(row, others_[pair.offset + lane]) += lanes[lane];
  }

  void each_lane(const V& vector, int first, const auto& act) const {
    Table<T, size> lanes;
    vector.store_unaligned(lanes);
    for (int i = first; i < std::min(first + size, nodes_); ++i) act(i, lanes[i - first]);
  }
  // Lanes past the last node repeat it.
  [[nodiscard]] V gathered(int first, const auto& at) const { return gathered(first, at, nodes_); }

  // Holds the targets from `first`, or the sources, and runs the other side over [from, to), or
  // over the links. `seed_of` gives the last input of an adjoint, and is null for other functions.
  template <class SeedOf>
  void visit(int row, bool holds_x, int first, int from, int to, const SeedOf& seed_of,
             const auto& act) const {
    hold(row, holds_x, first);
    if (options_.is_listed) from = 0, to = open_lists(first);
    const V held = gathered(0, [](int lane) { return lane; }, size) + V(static_cast<T>(first));
    const auto weights = [&](int which, int j) {
      return holds_x ? V(weights_(which, j))
                     : gathered(first, [&](int i) { return weights_(which, i); });
    };
    const auto pair_of = [&](int other, int offset) -> Pair {
      if (options_.is_listed) {
        return {V::load_aligned(link_weights_ + offset),
                V(static_cast<T>(other)) < V::load_aligned(lengths_), 0, offset};
      }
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
      if (options_.is_listed) follow_links(holds_x, first, start, count);
      load_running(row, start, count);
      if constexpr (!std::is_null_pointer_v<SeedOf>) {
        for (int j = 0; j < count; ++j)
          seed_of(pair_of(start + j, j * size)).store_aligned(arguments_[inputs()] + j * size);
      }
      loop_(in_, advance_, out_, count);
      for (int j = 0; j < count; ++j) act(pair_of(start + j, j * size));
    }
  }

 private:
  // The function takes this many running nodes in one call, so that their latencies overlap.
  static constexpr int run = 2 * interpreted_block;

  [[nodiscard]] static V gathered(int first, const auto& at, int end) {
    Table<T, size> lanes;
    for (int lane = 0; lane < size; ++lane)
      lanes[lane] = static_cast<T>(at(std::min(first + lane, end - 1)));
    return V::load_unaligned(lanes);
  }

  static int clamped(double index, int most) {
    return index > 0 ? static_cast<int>(index < most ? index : most) : 0;
  }

  // Loads the inputs that stay the same while the other side runs.
  void hold(int row, bool holds_x, int first) const {
    for (int k = 0; k < inputs(); ++k) {
      const Sheet<T> sheet = sheets_[k];
      const int at = row_of(k, row);
      advance_[k] = goes_with_x(k) == holds_x || !sheet.varies() ? 0 : size;
      if (advance_[k] != 0) continue;
      (sheet.varies() ? gathered(first, [&](int i) { return sheet(at, i); }) : V(sheet(at, 0)))
          .store_aligned(arguments_[k]);
    }
    advance_[inputs()] = size;
  }

  void load_running(int row, int start, int count) const {
    for (int k = 0; k < inputs(); ++k) {
      if (advance_[k] == 0) continue;
      const Sheet<T> sheet = sheets_[k];
      const int at = row_of(k, row);
      T* const to = arguments_[k];
      if (options_.is_listed) {
        for (int j = 0; j < count * size; ++j) to[j] = sheet(at, others_[j]);
      } else {
        for (int j = 0; j < count; ++j) V(sheet(at, start + j)).store_aligned(to + j * size);
      }
    }
  }

  // Returns the length of the longest list among the nodes from `first`.
  [[nodiscard]] int open_lists(int first) const {
    const auto start_of = [&](int i) {
      i = std::min(i, nodes_);
      return clamped(static_cast<double>(starts_(0, i)) + starts_(1, i), link_count_);
    };
    int longest = 0;
    for (int lane = 0; lane < size; ++lane) {
      first_links_[lane] = start_of(first + lane);
      const int length = start_of(first + lane + 1) - first_links_[lane];
      lengths_[lane] = static_cast<T>(length);
      longest = std::max(longest, length);
    }
    return longest;
  }

  // A lane whose list has ended goes on into the next one, and does not count.
  void follow_links(bool holds_x, int first, int start, int count) const {
    for (int lane = 0; lane < size; ++lane) {
      const int held = std::min(first + lane, nodes_ - 1);
      for (int j = 0; j < count; ++j) {
        const int link =
            first_links_[lane] + std::min(start + j, link_count_ - 1 - first_links_[lane]);
        const int other = clamped(links_(0, link), nodes_ - 1);
        others_[j * size + lane] = other;
        link_weights_[j * size + lane] = links_(1, link) * weights_(0, holds_x ? other : held);
      }
    }
  }

  alignas(64) mutable Table<Table<T, run * size>, most_pair_inputs> arguments_;
  alignas(64) mutable Table<Table<T, run * size>, most_pair_inputs> results_;
  alignas(64) mutable Table<T, run * size> link_weights_;
  alignas(64) mutable Table<T, size> lengths_;
  mutable Table<int, run * size> others_;
  mutable Table<int, size> first_links_;
  mutable Table<int, most_pair_inputs> advance_;
  Table<const T*, most_pair_inputs> in_;
  Table<T*, most_pair_inputs> out_;
  FunctionLoop<T> loop_;
  PairOptions options_;
  Table<Sheet<T>, most_pair_inputs> sheets_;
  Sheet<T> weights_;
  Sheet<T> starts_;
  Sheet<T> links_;
  int link_count_ = 0;
  int channels_;
  int terms_;
  int nodes_;
  bool causal_;
};

}  // namespace leftinv::detail::LEFTINV_SET
