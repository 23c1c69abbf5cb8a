// The programs of a network on one grid. They hold no numbers, so copies of a model share them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/transforms/bands.hpp"
#include "leftinv/model/net.hpp"
#include "leftinv/transforms/planner.hpp"
#include "leftinv/cpu/loops/tiles.hpp"

namespace leftinv::detail {

// Each takes values, or noise for `latent`, and then a context if the network has one.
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

// The inputs and outputs of a program that is yet to be planned. Unused if it has no outputs.
struct Signature {
  std::vector<View> inputs;
  std::vector<View> outputs;
};
using Signatures = std::array<Signature, task_count>;

// Records each task that the facts of F allow.
template <class F, class Interpreter>
LEFTINV_SETUP Signatures record_tasks(Recording& recording, int lanes) {
  using Tensor = detail::Tensor<Interpreter>;
  const Shape input = shape_of(input_space<F>, recording.grid(), lanes);
  const Rows context = recording.input({context_size<F>, 1, lanes});
  const Tensor x(recording, recording.input(input));
  const Passes<F, Interpreter> net(recording, context);
  Signatures tasks;
  const auto note = [&](Task task, const Tensor& from, std::initializer_list<Tensor> results) {
    Signature& signature = tasks[static_cast<std::size_t>(task)];
    signature.inputs.push_back(recording.view(from.list()));
    if (context.rows > 0) signature.inputs.push_back(recording.view(context));
    for (const Tensor& result : results) signature.outputs.push_back(recording.view(result.list()));
  };

  note(Task::forward, x, {net(x)});
  if constexpr (InjectiveMap<F>) {
    const Tensor y(recording, recording.input(shape_of(output_space<F>, recording.grid(), lanes)));
    note(Task::inverse, y, {net.inverse(y)});
    if constexpr (HasLogDet<F>) {
      const auto there = net.template pass<Direction::forward>(x);
      note(Task::forward_with_log_det, x, {there.values, there.log_det});
      const auto back = net.template pass<Direction::inverse>(y);
      note(Task::inverse_with_log_det, y, {back.values, back.log_det});
      if constexpr (rule::Obeyed<decltype(as_generator<F>())>)
        note(Task::log_prob, y, {net.density_on_range(y)});
    }
  }
  if constexpr (rule::Obeyed<decltype(as_generator<F>())>) {
    note(Task::base_log_prob, x, {net.base_log_prob(x)});
    const Tensor noise(
        recording, recording.input({noise_of<F>.normal + noise_of<F>.uniform, input.sites, lanes}));
    note(Task::latent, noise, {net.latent(noise)});
  }
  return tasks;
}

inline int most_sites(const Outline& outline, const Grid& grid) {
  int most = 1;
  for (const LayerOutline& layer : outline.layers) {
    most = std::max({most, sites_of(layer.input, grid), sites_of(layer.output, grid)});
  }
  return most;
}

struct Compiled {
  using Recorder = Signatures (*)(Recording&, int lanes);

  Outline outline;
  Grid grid;
  int lanes;
  std::array<Program, task_count> for_tile;
  std::array<std::vector<Band>, task_count> bands;  // the rest of a tile's program, if any
  std::array<Program, task_count> for_point;
  Preparation preparation;
  std::vector<std::pair<std::string, Operand>> exposed;
  std::size_t scratch = 0;

  LEFTINV_SETUP Compiled(Outline layers, Grid nodes, int tile_lanes, const Toolkit& toolkit,
                         Recorder record)
      : outline(std::move(layers)), grid(std::move(nodes)), lanes(tile_lanes) {
    Recording recording(toolkit, outline, grid);
    const Signatures tile = record(recording, lanes);
    const Signatures point = record(recording, 1);
    std::vector<View> matrices;
    for (const Exposed& each : recording.exposed()) matrices.push_back(recording.view(each.matrix));

    Planner planner(recording.graph());
    for (std::size_t task = 0; task < task_count; ++task) {
      for_tile[task] = planner.plan(tile[task].inputs, tile[task].outputs);
      bands[task] = cut_into_bands(for_tile[task]);
      for_point[task] = planner.plan(point[task].inputs, point[task].outputs);
      scratch = std::max({scratch, for_tile[task].scratch, for_point[task].scratch});
    }
    for (const Operand& matrix : planner.plan({}, matrices).outputs) {
      exposed.emplace_back(recording.exposed()[exposed.size()].name, matrix);
    }
    preparation = planner.preparation();
  }
};

template <class T>
LEFTINV_SETUP std::shared_ptr<const Compiled> compile(Outline outline, const Grid& grid,
                                                      Compiled::Recorder record) {
  const bool is_field = outline.input.kind == Space::Kind::field;
  if (is_field != (grid.size() > 0)) {
    fail("a model on ", to_string(outline.input),
         is_field ? ": expected a grid, found none" : ": expected no grid, found one");
  }
  const int lanes = lanes_for<T>(most_sites(outline, grid));
  return std::make_shared<const Compiled>(std::move(outline), grid, lanes,
                                          toolkit_of<Evaluation<T>>, record);
}

template <class F, class T>
std::shared_ptr<const Compiled> compile(const Grid& grid) {
  return compile<T>(make_outline<F>(), grid, &record_tasks<F, Evaluation<T>>);
}

// The numbers that a Preparation derives from the stored ones.
template <class T>
class Derived {
 public:
  [[nodiscard]] const T* data() const { return numbers_.data(); }

  // After any stored number has changed.
  void reset(const Preparation& preparation, const T* stored) {
    numbers_.resize(preparation.derived);
    for (const Preparation::Constant& constant : preparation.constants) {
      T* next = numbers_.data() + constant.offset;
      for (const double entry : constant.entries) *next++ = static_cast<T>(entry);
    }
    preparation.fixed.run(Memory(stored, data(), static_cast<T*>(nullptr)));
    update(preparation, stored);
  }

  // After only unfrozen parameters have.
  void update(const Preparation& preparation, const T* stored) {
    preparation.prepared.run(Memory(stored, data(), static_cast<T*>(nullptr)));
  }

 private:
  Numbers<T> numbers_;
};

}  // namespace leftinv::detail
