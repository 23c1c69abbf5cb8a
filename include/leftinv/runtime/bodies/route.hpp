// The bodies of runtime/route.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "leftinv/base/grid_access.hpp"
#include "leftinv/base/team.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/runtime/bodies/checked.hpp"
#include "leftinv/runtime/bodies/tangents.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

// A model may have been assigned another grid since it was composed.
template <class T>
void Route<T>::require_one_grid() const {
  for (const Stage<T>& stage : stages_.subspan(1)) {
    const Grid& first = stages_.front().network->grid();
    const Grid& other = stage.network->grid();
    if (first.size() > 0 && !GridAccess::have_same_nodes(first, other)) {
      fail("composition: expected both models on one grid, found grids of ", first.size(), " and ",
           other.size(), " nodes that differ");
    }
  }
}

template <class T>
void Route<T>::draw_latents(Seed seed, const Samples<T>& z) const {
  const Noise& counts = stages_.front().network->definition().noise;
  const Index sites = z.columns / input().size[0];
  const Index width = (counts.normal + counts.uniform) * sites;
  std::vector<T> numbers(static_cast<std::size_t>(z.rows * width));
  const Samples<T> noise{numbers.data(), z.rows, width, width};
  Random random(seed, streams::latents);
  draw_noise(noise, counts.normal * sites, random);
  run(Task::latent, noise.read_only(), z);
}

// See run_through for what a composition keeps in it.
template <class T>
std::size_t Route<T>::workspace_size() const {
  return scratch() + (stages_.size() > 1 ? static_cast<std::size_t>(tile * (2 * widest() + 2)) : 0);
}

template <class T>
void Route<T>::run(Task task, const Samples<const T>& input, const Samples<T>& first,
                   const Samples<T>& second) const {
  // A short cut for one plain sample, which is so quick that setting up a Traffic would show.
  const Samples<const T>& context = manner_.context;
  if (stages_.size() == 1 && input.rows == 1 && input.is_at_most_a_plain_row() &&
      first.is_at_most_a_plain_row() && second.is_at_most_a_plain_row() &&
      context.is_at_most_a_plain_row()) {
    const Stage<T>& stage = stages_.front();
    ScratchMemory<T>* const given = manner_.workspace.get();
    ScratchMemory<T>& memory = given != nullptr ? *given : ScratchMemory<T>::of_this_thread();
    return stage.network->run_one(stage.network_task(task), input.data, context.data,
                                  first.columns > 0 ? first.data : nullptr,
                                  second.columns > 0 ? second.data : nullptr,
                                  memory.reserve(stage.network->scratch()));
  }
  const Traffic<T> traffic{input, context_for<T>(manner_.context, input.rows), first, second};
  if (manner_.threads == 1 || input.rows <= tile)
    return run_here(task, traffic, manner_.workspace.get());
  run_on_threads(task, traffic);
}

template <class T>
std::size_t Route<T>::scratch() const {
  std::size_t most = 0;
  for (const Stage<T>& stage : stages_) most = std::max(most, stage.network->scratch());
  return most;
}

template <class T>
Index Route<T>::widest() const {
  Index most = input().numbers();
  for (const Stage<T>& stage : stages_) most = std::max(most, stage.output().numbers());
  return most;
}

// About 32 parts for each thread, of whole tiles.
template <class T>
void Route<T>::run_on_threads(Task task, const Traffic<T>& traffic) const {
  const Index rows = traffic.input.rows;
  const Index part = tile * std::max<Index>(rows / tile / thread_count(manner_.threads) / 32, 1);
  for_each_task((rows + part - 1) / part, manner_.threads, [&](Index index, int member) {
    const Index first = index * part;
    run_here(task, traffic.part(first, std::min(part, rows - first)),
             member == 0 ? manner_.workspace.get() : nullptr);
  });
}

template <class T>
void Route<T>::run_here(Task task, const Traffic<T>& traffic, ScratchMemory<T>* workspace) const {
  if (workspace == nullptr) workspace = &ScratchMemory<T>::of_this_thread();
  T* const memory = workspace->reserve(workspace_size());
  if (stages_.size() == 1 || runs_only_base(task)) {
    const Stage<T>& stage = stages_.front();
    return stage.network->run(stage.network_task(task), traffic, memory);
  }
  for (Index done = 0; done < traffic.input.rows; done += tile) {
    run_through(task, traffic.part(done, std::min(tile, traffic.input.rows - done)), memory);
  }
}

// Takes at most one tile through all the stages. The density of a composition is that of its first
// network, plus the log-dets of the others' inverses.
//
// `memory` holds the networks' scratch, one stage's log-dets, their running totals, and two tiles
// of values that take turns as the input and the output of a stage.
template <class T>
void Route<T>::run_through(Task task, const Traffic<T>& traffic, T* memory) const {
  const bool density = task == Task::log_prob;
  const Task each = density ? Task::inverse_with_log_det : task;
  const bool back = reads_output(each);
  const bool sums_log_dets = gives_log_det(each);
  const Index rows = traffic.input.rows;
  const Samples<T> term{memory + scratch(), rows, sums_log_dets ? 1 : 0, 1};
  T* const total = term.data + tile;
  std::fill_n(total, rows, T{0});
  const auto between = [&](std::size_t turn) {
    return total + tile + static_cast<Index>(turn % 2) * tile * widest();
  };

  Samples<const T> values = traffic.input;
  for (std::size_t turn = 0; turn < stages_.size(); ++turn) {
    const bool last = turn + 1 == stages_.size();
    const Stage<T>& stage = stages_[back ? stages_.size() - 1 - turn : turn];
    const Index width = (back ? stage.input() : stage.output()).numbers();
    const Samples<T> next = last ? traffic.first : Samples<T>{between(turn), rows, width, width};
    if (density && turn > 0)
      keep_to_stage(stage.output_space(), {between(turn - 1), rows, values.columns, values.columns},
                    total);
    if (last && density) {
      stage.network->run(task, {values, traffic.context, term, {}}, memory);
    } else {
      stage.network->run(stage.network_task(each), {values, traffic.context, next, term}, memory);
    }
    for (Index row = 0; sums_log_dets && row < rows; ++row) total[row] += term(row, 0);
    values = next.read_only();
  }
  const Samples<T>& sums = density ? traffic.first : traffic.second;
  for (Index row = 0; sums_log_dets && row < rows; ++row) sums(row, 0) = total[row];
  if (density) keep_to_support(traffic.input, sums);
}

// Clamps values that rounding has carried just outside a stage's output space. A row that lies
// further out has no density, so its total becomes minus infinity.
template <class T>
void Route<T>::keep_to_stage(const Space& space, const Samples<T>& values, T* total) const {
  const Supports<T> supports(space, values.columns);
  for (Index i = 0; i < values.columns; ++i) {
    const Support<T> support = supports[i];
    const Support<T> wider = support.widened();
    for (Index row = 0; row < values.rows; ++row) {
      if (wider.excludes(values(row, i))) total[row] = -std::numeric_limits<T>::infinity();
      values(row, i) = support.nearest(values(row, i));
    }
  }
}

// As Passes::on_support does for a single model.
template <class T>
void Route<T>::keep_to_support(const Samples<const T>& y, const Samples<T>& log_prob) const {
  const Supports<T> supports(output_space(), y.columns);
  for (Index row = 0; row < y.rows; ++row) {
    log_prob(row, 0) = on_support(supports, y.part(row, 1), log_prob(row, 0));
  }
}

}  // namespace leftinv::detail
