// Seeded random numbers. The standard library's distributions differ between implementations.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <utility>

namespace leftinv {

struct Seed {
  std::uint64_t value = 0;

  constexpr Seed() = default;
  constexpr explicit Seed(std::integral auto number) : value(static_cast<std::uint64_t>(number)) {}
};

namespace detail {

// The number of a stream of random numbers, from a name of up to eight letters.
constexpr std::uint64_t stream_named(std::string_view name) {
  std::uint64_t stream = 0;
  for (const unsigned char letter : name) stream = 256 * stream + letter;
  return stream;
}

}  // namespace detail

// SplitMix64 (Steele, Lea and Flood 2014), with normals by Marsaglia's polar method.
class Random {
 public:
  // Streams of one seed are independent for practical purposes.
  explicit Random(Seed seed, std::uint64_t stream = 0)
      : state_(mixed(mixed(seed.value + step) + stream)) {}

  std::uint64_t bits() { return mixed(state_ += step); }

  // Strictly between 0 and 1, as a T.
  template <std::floating_point T = double>
  T uniform() {
    constexpr int digits = std::numeric_limits<T>::digits - 1;
    return (static_cast<T>(static_cast<std::int64_t>(bits() >> (64 - digits))) + T{0.5}) *
           std::numeric_limits<T>::epsilon();
  }

  double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    for (;;) {
      const double u = 2 * uniform() - 1;
      const double v = 2 * uniform() - 1;
      const double s = u * u + v * v;
      if (s >= 1) continue;
      const double factor = std::sqrt(-2 * std::log(s) / s);
      spare_ = v * factor;
      return u * factor;
    }
  }

  // One of 0, ..., count - 1. The bias is below count / 2^64.
  std::size_t below(std::size_t count) { return bits() % count; }

  template <class Item>
  void shuffle(std::span<Item> items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mixed(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
  double spare_ = 0;
  bool has_spare_ = false;
};

// The streams that the runtime takes from a user's seed. Stream 0 fills a new model. Seeded results
// depend on these numbers.
namespace detail::streams {
inline constexpr std::uint64_t latents = 1;
inline constexpr std::uint64_t dequantisation = 1;
inline constexpr std::uint64_t validation_split = 2;
inline constexpr std::uint64_t first_batches =
    3;  // plus the epoch, or the step if batches are streamed
inline constexpr std::uint64_t chains = 7;
inline constexpr std::uint64_t scouts = 8;
}  // namespace detail::streams

}  // namespace leftinv
