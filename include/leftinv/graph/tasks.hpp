// What a network can be asked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/definition.hpp"

namespace leftinv::detail {

// Each task takes values, or noise for `latent`, and then a context if the network has one.
enum class Task : std::uint8_t {
  forward,
  inverse,
  forward_with_log_det,
  inverse_with_log_det,
  log_prob,
  base_log_prob,
  latent
};
inline constexpr std::size_t task_count = 7;

// Whether the task's argument lies in the network's output space.
constexpr bool reads_output(Task task) {
  return task == Task::inverse || task == Task::inverse_with_log_det || task == Task::log_prob;
}

constexpr bool gives_log_det(Task task) {
  return task == Task::forward_with_log_det || task == Task::inverse_with_log_det;
}

// These tasks concern the base distribution alone, and run no layer.
constexpr bool runs_only_base(Task task) {
  return task == Task::base_log_prob || task == Task::latent;
}

// What to ask of f in order to get `task` from its inverse.
constexpr Task with_directions_swapped(Task task) {
  switch (task) {
    case Task::forward: return Task::inverse;
    case Task::inverse: return Task::forward;
    case Task::forward_with_log_det: return Task::inverse_with_log_det;
    case Task::inverse_with_log_det: return Task::forward_with_log_det;
    default: return task;
  }
}

// Throws unless the facts allow the task, and names the rule that stands in the way.
inline void require_task(const Claims& claims, Task task, const char* call) {
  const auto require_no = [&](const std::string& reason) {
    if (!reason.empty()) fail(call, ": expected a model that has it, found ", reason);
  };
  if (task == Task::inverse) require_no(claims.no_inverse);
  if (gives_log_det(task) || task == Task::log_prob) require_no(claims.no_bijection);
  if (runs_only_base(task) || task == Task::log_prob) require_no(claims.no_base);
  if (task == Task::log_prob && claims.has_thin_base)
    require_no(to_string(Rule::thin_base_has_only_log_prob_on_manifold));
}

}  // namespace leftinv::detail
