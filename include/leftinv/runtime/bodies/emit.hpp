// The bodies of runtime/emit.hpp. The shared instructions are run, and the others are written as C.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "leftinv/emit/c_header.hpp"
#include "leftinv/emit/weights.hpp"
#include "leftinv/io/atomic_file.hpp"
#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/emit.hpp"
#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/with_gradients.hpp"

namespace leftinv::detail {

template <class T>
LEFTINV_SETUP std::string c_header(const Network<T>& network, const std::string& name) {
  require_c_identifier(name);
  Recording recording(all_primitives<T>(), network.definition(), 1, all_frozen(network.outline()));
  recording.is_for_c = true;
  const Signatures tasks = record_tasks(recording);
  // A model whose gradient cannot be written keeps its other functions.
  Signature score;
  std::string no_score;
  try {
    const Signature& density = tasks[static_cast<std::size_t>(Task::log_prob)];
    if (!density.outputs.empty()) score = with_gradients(recording, density);
  } catch (const Error& error) {
    no_score = error.what();
  }
  Planner planner(recording.graph());
  std::vector<Program> programs;
  for (const CFunction& function : c_functions) {
    Signature task = function.is_score ? score : tasks[static_cast<std::size_t>(function.task)];
    if (function.values == nullptr && task.outputs.size() > 1) task.outputs = {task.outputs.back()};
    programs.push_back(planner.plan(task.inputs, task.outputs));
  }
  for (const Step& step : programs.back().steps) {
    if (step.primitive->emit == nullptr) no_score = std::string(step.primitive->name) + " has no C";
  }
  if (!no_score.empty()) programs.back() = {};
  Numbers<T> derived;
  reset_derived(planner.preparation(), network.stored().data(), derived);

  CText c(recording.is_float(), name);
  std::vector<std::string> weights;
  const Memory memory(network.stored().data(), derived.data());
  for (const T weight : pack_weights<T>(programs, memory)) weights.push_back(c.number(weight));
  CHeader(c, network.definition(), programs).write(weights, no_score);
  return c.text();
}

template <class T>
void write_c_header(const Network<T>& network, const std::string& name,
                    const std::filesystem::path& path) {
  write_atomically(path, c_header(network, name));
}

}  // namespace leftinv::detail
