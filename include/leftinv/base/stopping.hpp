// Lets a long loop be ended from outside.
#pragma once

#include <functional>

namespace leftinv::detail {

// Set by whoever may want this thread's work to end. The function ends it by throwing.
inline thread_local const std::function<void()>* stop_check = nullptr;

inline void stop_if_asked() {
  if (stop_check != nullptr) (*stop_check)();
}

}  // namespace leftinv::detail
