// Lets the caller stop a long call.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "leftinv/base/error.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/either_model.hpp"

namespace leftinv::detail::c {

struct Watch {
  leftinv_interrupt interrupt{};
  std::chrono::steady_clock::time_point asked = std::chrono::steady_clock::now();
};

inline thread_local Watch watch;

// It asks seldom, since the caller may have to wait for a lock to answer.
inline bool is_interrupted() {
  constexpr std::chrono::milliseconds period{50};
  if (watch.interrupt.wanted == nullptr || std::chrono::steady_clock::now() - watch.asked < period)
    return false;
  const bool wanted = watch.interrupt.wanted(watch.interrupt.user) != 0;
  watch.asked = std::chrono::steady_clock::now();
  return wanted;
}

[[noreturn]] inline void fail_as_interrupted() { fail("the call was interrupted"); }

inline void stop_if_interrupted() {
  if (is_interrupted()) fail_as_interrupted();
}

// Whole tiles, so that rows get the same bits in parts as at once.
template <class T>
std::int64_t part_size(const AnyModel<T>& model) {
  return 4 * network_of(model).lanes();
}

// Calls work(first, count) for each part of the rows.
template <class T>
void in_parts(const AnyModel<T>& model, std::int64_t rows, const auto& work) {
  for (std::int64_t first = 0; first < rows; first += part_size(model)) {
    stop_if_interrupted();
    work(first, std::min(part_size(model), rows - first));
  }
}

}  // namespace leftinv::detail::c
