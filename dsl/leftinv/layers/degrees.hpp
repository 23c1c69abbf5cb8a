// Which numbers an autoregressive layer's conditioner may read (Germain, Gregor, Murray and
// Larochelle 2015). Channels are made in stages, those of rank d at stage d. The degree of a unit
// is the first stage at which it can be computed, and a unit reads only those of no higher degree.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "leftinv/language/space.hpp"
#include "leftinv/layers/splits.hpp"

namespace leftinv {

struct FirstToLast : detail::FitsAnySize {
  static std::string name() { return "FirstToLast"; }
  static constexpr int rank(int i, int /*n*/) { return i; }
};

struct LastToFirst : detail::FitsAnySize {
  static std::string name() { return "LastToFirst"; }
  static constexpr int rank(int i, int n) { return n - 1 - i; }
};

// The conditioner reads only the context.
struct AllAtOnce : detail::FitsAnySize {
  static std::string name() { return "AllAtOnce"; }
  static constexpr int rank(int /*i*/, int /*n*/) { return 0; }
};

// A rank for each channel. Channels of equal rank are made together.
template <int... Rank>
struct Ranks {
  static std::string name() { return detail::spelled("Ranks", Rank...); }
  static constexpr int fitting(int /*n*/) { return sizeof...(Rank); }
  static constexpr int rank(int i, int /*n*/) { return ranks[static_cast<std::size_t>(i)]; }

 private:
  static constexpr std::array<int, sizeof...(Rank)> ranks{Rank...};
};

namespace detail {

template <class Order, int N>
constexpr bool counts_without_gaps() {
  Table<bool, N> used{};
  for (int i = 0; i < N; ++i) {
    if (Order::rank(i, N) < 0 || Order::rank(i, N) >= N) return false;
    used[Order::rank(i, N)] = true;
  }
  for (int rank = 1; rank < N; ++rank) {
    if (used[rank] && !used[rank - 1]) return false;
  }
  return true;
}

template <class Order>
std::vector<int> ranks_of(int n) {
  std::vector<int> ranks;
  for (int i = 0; i < n; ++i) ranks.push_back(Order::rank(i, n));
  return ranks;
}

// Affine map k of the conditioner goes from level k to level k + 1.
class Degrees {
 public:
  // The input has `features` rows for each channel, then the context. The output has `numbers`.
  Degrees(const std::vector<int>& ranks, int features, int context, std::span<const int> hidden,
          int numbers)
      : levels_(hidden.size() + 2) {
    for (const int rank : ranks) stages_ = rank < stages_ ? stages_ : rank + 1;
    for (int feature = 0; feature < features; ++feature) {
      for (const int rank : ranks) levels_.front().push_back(rank + 1);
    }
    levels_.front().resize(levels_.front().size() + static_cast<std::size_t>(context));
    // Hidden units take turns among the degrees that have something to read and a reader.
    const int lowest = context > 0 ? 0 : 1;
    const int useful = stages_ > lowest ? stages_ - lowest : 1;
    for (std::size_t k = 0; k < hidden.size(); ++k) {
      for (int unit = 0; unit < hidden[k]; ++unit) levels_[k + 1].push_back(lowest + unit % useful);
    }
    for (int number = 0; number < numbers; ++number) {
      for (const int rank : ranks) levels_.back().push_back(rank);
    }
  }

  [[nodiscard]] int stages() const { return stages_; }

  [[nodiscard]] int degree(int level, int unit) const {
    return levels_[static_cast<std::size_t>(level)][static_cast<std::size_t>(unit)];
  }

  [[nodiscard]] int units(int level) const {
    return static_cast<int>(levels_[static_cast<std::size_t>(level)].size());
  }

 private:
  std::vector<std::vector<int>> levels_;
  int stages_ = 0;
};

// The units of one level in rounds, each of which takes `span` of the degrees from 0 to stages().
class UnitsInRounds {
 public:
  UnitsInRounds() = default;
  UnitsInRounds(const Degrees& degrees, int level, int span)
      : rounds_(static_cast<std::size_t>(degrees.stages() / span + 1)) {
    for (int unit = 0; unit < degrees.units(level); ++unit)
      rounds_[static_cast<std::size_t>(degrees.degree(level, unit) / span)].push_back(unit);
    for (const std::vector<int>& units : rounds_) {
      for (const int unit : units) order_.push_back(unit);
    }
  }

  [[nodiscard]] int rounds() const { return static_cast<int>(rounds_.size()); }
  [[nodiscard]] const std::vector<int>& of_round(int round) const {
    return rounds_[static_cast<std::size_t>(round)];
  }

  // The unit that comes at this place, round after round.
  [[nodiscard]] int at(int place) const { return order_[static_cast<std::size_t>(place)]; }

  // The place of each unit.
  [[nodiscard]] std::vector<int> places() const {
    std::vector<int> found(order_.size());
    int place = 0;
    for (const int unit : order_) found[static_cast<std::size_t>(unit)] = place++;
    return found;
  }

 private:
  std::vector<std::vector<int>> rounds_;
  std::vector<int> order_;
};

}  // namespace detail
}  // namespace leftinv
