// Lets the caller stop a long call.
#pragma once

#include <chrono>
#include <functional>

#include "leftinv/base/error.hpp"
#include "leftinv/leftinv.h"

namespace leftinv::detail::c_interface {

struct Watch {
  leftinv_interrupt interrupt{};
  std::chrono::steady_clock::time_point asked = std::chrono::steady_clock::now();
  bool has_come = false;  // in this call, whose clearing up must not be interrupted too
};

inline thread_local Watch watch;

// It asks seldom, since the caller may have to wait for a lock to answer.
inline bool is_interrupted() {
  constexpr std::chrono::milliseconds period{50};
  if (watch.interrupt.wanted == nullptr || watch.has_come ||
      std::chrono::steady_clock::now() - watch.asked < period)
    return false;
  const bool wanted = watch.interrupt.wanted(watch.interrupt.user) != 0;
  watch.asked = std::chrono::steady_clock::now();
  return watch.has_come = wanted;
}

[[noreturn]] inline void fail_as_interrupted() { fail("the call was interrupted"); }

inline const std::function<void()> stop_if_interrupted = [] {
  if (is_interrupted()) fail_as_interrupted();
};

}  // namespace leftinv::detail::c_interface
