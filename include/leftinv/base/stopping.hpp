// Lets a long loop be ended from outside.
#pragma once

#include <functional>

namespace leftinv::detail {

// It throws if this thread's work is to end.
inline thread_local const std::function<void()>* stop_check = nullptr;

inline void stop_if_asked() {
  if (stop_check != nullptr) (*stop_check)();
}

}  // namespace leftinv::detail
