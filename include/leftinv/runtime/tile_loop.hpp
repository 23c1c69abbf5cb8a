// Takes rows through a program, a tile at a time. Evaluation, training and procedures all run here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "leftinv/base/samples.hpp"
#include "leftinv/base/stopping.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/runtime/widths.hpp"

namespace leftinv::detail {

// The rows for one input of a program.
template <class T>
struct Feed {
  Samples<const T> rows;
  const Index* chosen = nullptr;  // the numbers of the rows to take, if not the first ones
  bool is_weight = false;         // then spare lanes hold 0, and not the last row again
};

// One sample whose numbers lie in order. An output that is null is not wanted.
template <class T>
[[gnu::always_inline]] inline void run_sample(const Program& program, const Memory& memory,
                                              const T* const* inputs, T* const* outputs) {
  for (const Operand& to : program.inputs) {
    const T* const from = *inputs++;
    T* const numbers = memory.at<T>(to);
    for (std::size_t i = 0, count = to.size(); i < count; ++i) numbers[i] = from[i];
  }
  program.run(memory);
  for (const Operand& from : program.outputs) {
    T* to = *outputs++;
    const T* numbers = memory.at<T>(from);
    for (int row = 0; to != nullptr && row < from.rows; ++row, numbers += from.stride) {
      for (int site = 0; site < from.sites; ++site) *to++ = numbers[site];
    }
  }
}

template <class T>
[[gnu::always_inline]] inline void load_rows(const Program& program, Memory& memory,
                                             std::span<const Feed<T>> inputs, Index first,
                                             Index count) {
  const Loops<T>& set = cpu<T>();
  memory.samples = static_cast<int>(count);
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Operand& to = program.inputs[i];
    const Feed<T>& feed = inputs[i];
    if (feed.chosen != nullptr) {
      set.load_tile(to, memory.at<T>(to), feed.rows, count, feed.chosen + first);
    } else {
      set.load_tile(to, memory.at<T>(to), feed.rows.part(first, count), count, nullptr);
    }
    if (feed.is_weight && count < to.lanes) {
      std::fill_n(memory.at<T>(to) + count, to.lanes - count, T{0});
      ++memory.samples;  // so that the spare lanes repeat one without weight
    }
  }
}

template <class T>
[[gnu::always_inline]] inline void store_rows(const Program& program, const Memory& memory,
                                              std::span<const Samples<T>> outputs, Index first,
                                              Index count) {
  const Loops<T>& set = cpu<T>();
  for (const Band& band : program.bands) {
    band.program.run(memory);
    Samples<T> to = outputs[0].part(first, count);
    to.data += band.first * to.column_stride;
    set.store_tile(band.program.outputs[0], memory.at<T>(band.program.outputs[0]), to, count);
  }
  for (std::size_t i = 0; program.bands.empty() && i < outputs.size(); ++i) {
    if (outputs[i].columns == 0) continue;
    set.store_tile(program.outputs[i], memory.at<T>(program.outputs[i]),
                   outputs[i].part(first, count), count);
  }
}

// Runs a few single samples together: all take one step before any takes the next. They share that
// step's weights in the cache, and the processor overlaps their work.
template <class T>
[[gnu::noinline]] void run_abreast(const Program& program, Memory memory, Index first, Index count,
                                   std::span<const Feed<T>> inputs,
                                   std::span<const Samples<T>> outputs) {
  void*& scratch = memory.base[static_cast<std::size_t>(Arena::scratch)];
  const auto for_each_sample = [&, start = static_cast<T*>(scratch),
                                pitch = program.scratch](const auto& body) {
    T* own = start;
    for (Index row = first; row < first + count; ++row, own += pitch) {
      scratch = own;
      body(row);
    }
  };
  for_each_sample([&](Index row) { load_rows(program, memory, inputs, row, 1); });
  for (const Step& step : program.steps)
    for_each_sample([&](Index /*row*/) { step.run(step.call, memory); });
  for_each_sample([&](Index row) { store_rows(program, memory, outputs, row, 1); });
}

// `programs` do one job, the narrowest first. An output without columns is not wanted.
template <class T>
[[gnu::noinline]] void run_tiles(std::span<const Program> programs, Memory memory, Index rows,
                                 std::span<const Feed<T>> inputs,
                                 std::span<const Samples<T>> outputs) {
  for (Index done = 0, count = 0, turn = 1; done < rows; done += count, ++turn) {
    if (turn % 16 == 0) stop_if_asked();
    const Program& program = program_for(programs, rows - done);
    count = std::min<Index>(rows - done, program.most_samples());
    if (count > program.lanes()) {
      run_abreast(program, memory, done, count, inputs, outputs);
    } else {
      load_rows(program, memory, inputs, done, count);
      program.run(memory);
      store_rows(program, memory, outputs, done, count);
    }
  }
}

}  // namespace leftinv::detail
