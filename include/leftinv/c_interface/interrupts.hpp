// Lets the caller stop a long call.
#pragma once

#include <chrono>
#include <cstdint>

#include "leftinv/base/error.hpp"
#include "leftinv/leftinv.h"

namespace leftinv::detail::c {

inline thread_local leftinv_interrupt interrupt_of_this_thread{};

// It asks seldom, since the caller may have to wait for a lock to answer.
class Interrupts {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds period{50};

  [[nodiscard]] bool arrived() {
    if (!has_arrived_ && interrupt_.wanted != nullptr && Clock::now() - asked_ >= period) {
      has_arrived_ = interrupt_.wanted(interrupt_.user) != 0;
      asked_ = Clock::now();
    }
    return has_arrived_;
  }

  void require_none() {
    if (arrived()) fail("the call was interrupted");
  }

 private:
  leftinv_interrupt interrupt_ = interrupt_of_this_thread;
  Clock::time_point asked_ = Clock::now();
  bool has_arrived_ = false;
};

// Calls work(first, count) on parts of the rows, which grow until they take a while. Parts are
// whole tiles, and the last is not a short one, so no result depends on the clock.
void in_parts(std::int64_t rows, const auto& work) {
  constexpr std::int64_t tile = 64;
  Interrupts interrupts;
  for (std::int64_t first = 0, size = tile; first < rows;) {
    interrupts.require_none();
    const std::int64_t count = rows - first < size + tile ? rows - first : size;
    const auto start = Interrupts::Clock::now();
    work(first, count);
    first += count;
    if (Interrupts::Clock::now() - start < Interrupts::period / 10) size *= 2;
  }
}

}  // namespace leftinv::detail::c
