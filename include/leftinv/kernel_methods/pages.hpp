// A hint for large results. Faulting in small pages can take longer than computing what fills them.
#pragma once

#include <cstddef>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace leftinv::detail {

// Asks the system to back a new matrix with huge pages. A refusal changes only the speed.
void expect_to_fill([[maybe_unused]] auto& matrix) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20;
  void* first = matrix.data();
  std::size_t bytes = static_cast<std::size_t>(matrix.size()) * sizeof(*matrix.data());
  if (std::align(page, page, first, bytes) == nullptr) return;
  madvise(first, bytes / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace leftinv::detail
