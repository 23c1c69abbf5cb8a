// Arrays that begin at a cache line, whatever the flags of the file that makes or frees them.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace leftinv::detail {

// Loops may read and write this many numbers past the end of a value.
inline constexpr std::size_t padding = 16;

// The least multiple of `padding` that is at least `count`.
constexpr std::size_t rounded_to_padding(std::size_t count) {
  return (count + padding - 1) / padding * padding;
}

template <class T>
struct LineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t line{64};

  LineAllocator() = default;
  template <class U>
  explicit LineAllocator(const LineAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), line));
  }
  void deallocate(T* numbers, std::size_t /*count*/) { ::operator delete(numbers, line); }
  friend bool operator==(const LineAllocator&, const LineAllocator&) = default;
};

template <class T>
using Numbers = std::vector<T, LineAllocator<T>>;

}  // namespace leftinv::detail
