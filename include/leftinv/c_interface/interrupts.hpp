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
  bool has_fired = false;  // at most once a call, so that the clean-up is not interrupted too
};

inline thread_local Watch watch;

// The callback runs at most once a period, since Python's must wait for the interpreter lock.
inline bool is_interrupted() {
  constexpr std::chrono::milliseconds period{50};
  if (watch.interrupt.wanted == nullptr || watch.has_fired ||
      std::chrono::steady_clock::now() - watch.asked < period)
    return false;
  const bool wanted = watch.interrupt.wanted(watch.interrupt.user) != 0;
  watch.asked = std::chrono::steady_clock::now();
  return watch.has_fired = wanted;
}

[[noreturn]] inline void fail_as_interrupted() { fail("the call was interrupted"); }

inline const std::function<void()> stop_if_interrupted = [] {
  if (is_interrupted()) fail_as_interrupted();
};

}  // namespace leftinv::detail::c_interface
