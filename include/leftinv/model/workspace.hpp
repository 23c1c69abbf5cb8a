// Memory for evaluation that the user owns.
#pragma once

#include "leftinv/base/shared.hpp"
#include "leftinv/model/access.hpp"
#include "leftinv/runtime/scratch_memory.hpp"

namespace leftinv {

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
