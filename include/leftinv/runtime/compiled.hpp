// The programs of a definition for one precision. They hold no numbers, so copies of a model share
// them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/cpu/loops.hpp"
#include "leftinv/graph/passes.hpp"
#include "leftinv/runtime/widths.hpp"
#include "leftinv/transforms/bands.hpp"
#include "leftinv/transforms/planner.hpp"

namespace leftinv::detail {

using Signatures = std::array<Signature, task_count>;

// Records each task that the facts allow.
LEFTINV_SETUP inline Signatures record_tasks(Recording& recording) {
  const Definition& definition = recording.definition();
  const Claims& claims = definition.claims;
  const Rows context = recording.context_input();
  const Rows x = recording.input(definition.outline.input);
  const Rows y = recording.input(definition.outline.output);
  Passes net(recording);
  Signatures tasks;
  const auto note = [&](Task task, const Rows& from, const Rows& result,
                        const Shape& shape) -> Signature& {
    Signature& signature = tasks[static_cast<std::size_t>(task)];
    signature.inputs.push_back(recording.view(from));
    if (context.rows > 0) signature.inputs.push_back(recording.view(context));
    signature.outputs.push_back(
        recording.view(recording.for_each_sample(result, shape.rows, shape.sites)));
    return signature;
  };
  const auto both = [&](Task plain, Task with_log_det, const Rows& from, const Rows& to) {
    const auto [values, log_det] = net.answer(plain, from);
    note(plain, from, values, to);
    if (claims.has_log_det)
      note(with_log_det, from, values, to).outputs.push_back(recording.view(log_det));
  };

  both(Task::forward, Task::forward_with_log_det, x, y);
  if (!definition.inverse.empty()) both(Task::inverse, Task::inverse_with_log_det, y, x);
  if (!claims.no_base.empty()) return tasks;
  if (claims.has_log_det) note(Task::log_prob, y, net.log_prob(y), {1});
  note(Task::base_log_prob, x, net.base_log_prob(x), {1});
  const Rows noise = recording.input(definition.noise.normal + definition.noise.uniform, x.sites);
  note(Task::latent, noise, net.latent(noise), x);
  return tasks;
}

// The number of samples in a tile. Images and fields fill the cache with fewer.
template <class T>
int lanes_for(const Definition& definition) {
  int sites = 1;
  for (const LayerOutline& layer : definition.outline.layers)
    sites = std::max(
        {sites, sites_of(layer.input, definition.grid), sites_of(layer.output, definition.grid)});
  if (sites == 1) {
    // A wider tile shares each weight among more samples, but its own values must stay in the cache
    // too.
    std::size_t weights = 0;
    std::size_t widest = 0;
    for (const NamedBlock& block : definition.outline.blocks) {
      weights += block.size();
      widest = std::max<std::size_t>(widest, block.rows);
    }
    constexpr std::size_t cache_bytes = 256 * std::size_t{1024};
    const bool is_tile_too_large = 64 * widest > std::max(weights, cache_bytes / sizeof(T));
    return is_tile_too_large ? 32 : 64;
  }
  return sites <= 1024 ? cpu<T>().vector_size : 1;
}

struct Compiled {
  int lanes;
  std::array<Programs, task_count> tasks;
  Preparation preparation;
  std::vector<std::pair<std::string, Operand>> exposed;
  std::size_t scratch = 0;

  LEFTINV_SETUP Compiled(const Definition& definition, int tile_lanes, const Primitives& primitives)
      : lanes(tile_lanes) {
    Recording recording(primitives, definition, lanes);
    std::vector<Signatures> widths;
    for (const int width : widths_up_to(lanes, definition.outline.parameters, primitives)) {
      recording.lanes = width;
      choose_layouts(recording, widths.emplace_back(record_tasks(recording)), width, primitives);
    }
    std::vector<View> matrices;
    for (const auto& [name, matrix] : recording.exposed())
      matrices.push_back(recording.view(matrix));

    Planner planner(recording.graph());
    for (std::size_t task = 0; task < task_count; ++task) {
      for (const Signatures& width : widths) {
        add_width(tasks[task], planner, width[task], primitives);
        scratch = std::max(scratch, tasks[task].back().all_scratch());
      }
      if (lanes > 1) cut_into_bands(tasks[task].back());
    }
    const std::vector<Operand> places = planner.plan({}, matrices).outputs;
    for (const auto& [name, matrix] : recording.exposed())
      exposed.emplace_back(name, places[exposed.size()]);
    preparation = planner.preparation();
    recording.charge(scratch + preparation.derived, primitives.number_bytes);
  }
};

// After only unfrozen parameters have changed.
template <class T>
void update_derived(const Preparation& preparation, const T* stored, Numbers<T>& derived) {
  preparation.prepared.run(Memory(stored, derived.data()));
}

// The numbers that a Preparation derives from the stored ones, after any of those has changed.
template <class T>
void reset_derived(const Preparation& preparation, const T* stored, Numbers<T>& derived) {
  derived.resize(preparation.derived);
  for (const Preparation::Constant& constant : preparation.constants) {
    T* next = derived.data() + constant.offset;
    for (const double entry : *constant.entries) *next++ = static_cast<T>(entry);
  }
  preparation.fixed.run(Memory(stored, derived.data()));
  update_derived(preparation, stored, derived);
}

}  // namespace leftinv::detail
