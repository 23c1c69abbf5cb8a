// The memory that evaluation writes to.
#pragma once

#include <cstddef>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/base/shared.hpp"

namespace leftinv {
namespace detail {

struct Access;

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

}  // namespace detail

// It grows to what its models need, and from then on evaluation allocates nothing. One thread uses
// it at a time.
template <class T = float>
class Workspace {
 public:
  Workspace() = default;

  // Large enough for every call on this model or composition.
  template <class Evaluator>
    requires requires(const Evaluator& model) { model.workspace_size(); }
  explicit Workspace(const Evaluator& model) {
    memory_->reserve(model.workspace_size());
  }

 private:
  friend detail::Access;
  detail::Shared<detail::ScratchMemory<T>> memory_{{}};
};

}  // namespace leftinv
