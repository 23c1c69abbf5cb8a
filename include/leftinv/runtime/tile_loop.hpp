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

// One row, whose numbers need no lanes.
template <class T>
[[gnu::always_inline]] inline void run_row(const Program& program, const Memory& memory, Index row,
                                           std::span<const Feed<T>> inputs,
                                           std::span<const Samples<T>> outputs) {
  const Feed<T>* feed = inputs.data();
  for (const Operand& to : program.inputs) {
    const Samples<const T> from = feed->rows;
    const Index at = feed->chosen != nullptr ? feed->chosen[row] : row;
    T* const numbers = memory.at<T>(to);
    for (Index i = 0, count = Index{to.rows} * to.sites; i < count; ++i) numbers[i] = from(at, i);
    ++feed;
  }
  program.run(memory);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].columns == 0) continue;
    const Operand& from = program.outputs[i];
    const T* numbers = memory.at<T>(from);
    T* to = &outputs[i](row, 0);
    for (int k = 0; k < from.rows; ++k, numbers += from.stride) {
      for (int site = 0; site < from.sites; ++site, to += outputs[i].column_stride)
        *to = numbers[site];
    }
  }
}

// `programs` do one job, the narrowest first. An output without columns is not wanted.
template <class T>
[[gnu::noinline]] void run_tiles(std::span<const Program> programs, Memory memory, Index rows,
                                 std::span<const Feed<T>> inputs,
                                 std::span<const Samples<T>> outputs) {
  for (Index done = 0, count = 0, turn = 1; done < rows; done += count, ++turn) {
    if (turn % 16 == 0) stop_if_asked();
    const Program& program = program_for(programs, rows - done);
    count = std::min<Index>(rows - done, program.lanes());
    memory.samples = static_cast<int>(count);
    if (program.lanes() == 1) {
      run_row(program, memory, done, inputs, outputs);
      continue;
    }
    const Loops<T>& set = cpu<T>();
    for (std::size_t i = 0; i < program.inputs.size(); ++i) {
      const Operand& to = program.inputs[i];
      const Feed<T>& feed = inputs[i];
      if (feed.chosen != nullptr) {
        set.load_tile(to, memory.at<T>(to), feed.rows, count, feed.chosen + done);
      } else {
        set.load_tile(to, memory.at<T>(to), feed.rows.part(done, count), count, nullptr);
      }
      if (feed.is_weight && count < to.lanes) {
        std::fill_n(memory.at<T>(to) + count, to.lanes - count, T{0});
        ++memory.samples;  // so that the spare lanes repeat one without weight
      }
    }
    program.run(memory);
    for (const Band& band : program.bands) {
      band.program.run(memory);
      Samples<T> to = outputs[0].part(done, count);
      to.data += band.first * to.column_stride;
      set.store_tile(band.program.outputs[0], memory.at<T>(band.program.outputs[0]), to, count);
    }
    for (std::size_t i = 0; program.bands.empty() && i < outputs.size(); ++i) {
      if (outputs[i].columns == 0) continue;
      set.store_tile(program.outputs[i], memory.at<T>(program.outputs[i]),
                     outputs[i].part(done, count), count);
    }
  }
}

}  // namespace leftinv::detail
