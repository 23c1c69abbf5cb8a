// How many threads a call may use.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "leftinv/base/error.hpp"

namespace leftinv {

// 0 means all the cores that the process may use.
struct Threads {
  int count = 0;
};

namespace detail {

inline int usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

inline int thread_count(int asked) {
  constexpr int most = 1024;
  if (asked < 0 || asked > most)
    fail("threads: expected 0 (all cores) to ", most, ", found ", asked);
  return asked > 0 ? asked : std::clamp(usable_cores(), 1, most);
}

}  // namespace detail
}  // namespace leftinv
