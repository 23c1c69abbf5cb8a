// The memory that evaluation writes to.
#pragma once

#include <cstddef>

#include "leftinv/base/numbers.hpp"

namespace leftinv::detail {

template <class T>
class ScratchMemory {
 public:
  T* reserve(std::size_t size) {
    if (numbers_.size() < size) numbers_ = Numbers<T>(size);
    return numbers_.data();
  }

  // For calls that name no workspace.
  static ScratchMemory& of_this_thread() {
    thread_local ScratchMemory memory;
    return memory;
  }

 private:
  Numbers<T> numbers_;
};

}  // namespace leftinv::detail
