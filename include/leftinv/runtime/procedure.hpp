// A program of the library's own on a model's numbers, beside the tasks that every model has.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "leftinv/transforms/planner.hpp"
#include "leftinv/graph/recording.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/model/workspace.hpp"
#include "leftinv/base/team.hpp"

namespace leftinv::detail {

struct Ports {
  std::vector<Rows> inputs;  // a last one without rows is left out
  std::vector<Rows> outputs;
};

using ProcedureText = Ports (*)(Recording&, int lanes);

// It copies the numbers that the model has when it is made. Any number of threads may run it.
template <class T>
class Procedure {
 public:
  // `rows` is the usual number of rows: a few are quicker one by one than in a tile.
  LEFTINV_SETUP Procedure(const Network<T>& network, const Toolkit& toolkit, ProcedureText text,
                          Index rows)
      : lanes_(rows * 8 <= network.compiled().lanes ? 1 : network.compiled().lanes),
        stored_(network.stored().data(),
                network.stored().data() + network.stored().size() + padding) {
    Recording recording(toolkit, network.outline(), network.grid(),
                        std::vector<bool>(network.outline().blocks.size(), true));
    const Ports ports = text(recording, lanes_);
    const auto views_of = [&](const std::vector<Rows>& all) {
      std::vector<View> views;
      for (const Rows& each : all) {
        if (each.rows > 0) views.push_back(recording.view(each));
      }
      return views;
    };
    const std::vector<View> inputs = views_of(ports.inputs);
    const std::vector<View> outputs = views_of(ports.outputs);
    Planner planner(recording.graph());
    program_ = planner.plan(inputs, outputs);
    derived_.reset(planner.preparation(), stored_.data());
  }

  [[nodiscard]] Index lanes() const { return lanes_; }

  // The first input decides the number of rows. An output without columns is not wanted.
  [[gnu::noinline]] void run(std::initializer_list<Samples<const T>> inputs,
                             std::initializer_list<Samples<T>> outputs) const {
    const Memory memory(stored_.data(), derived_.data(),
                        ScratchMemory<T>::of_this_thread().reserve(program_.scratch));
    const Index rows = inputs.begin()->rows;
    for (Index done = 0; done < rows; done += lanes_) {
      const Index count = std::min<Index>(lanes_, rows - done);
      const Samples<const T>* input = inputs.begin();
      for (const Operand& tile : program_.inputs) {
        load_tile(tile, memory.at<T>(tile), input++->part(done, count), count);
      }
      program_.run(memory);
      const Operand* tile = program_.outputs.data();
      for (const Samples<T>& output : outputs) {
        if (output.columns > 0)
          store_tile(*tile, memory.at<T>(*tile), output.part(done, count), count);
        ++tile;
      }
    }
  }

 private:
  int lanes_;
  Numbers<T> stored_;
  Derived<T> derived_;
  Program program_;
};

// The rows of a row-major matrix, or of a column.
template <class Matrix>
auto rows_in(Matrix& matrix) {
  using Number = std::remove_pointer_t<decltype(matrix.data())>;
  return Samples<Number>{matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
}

// Calls work(first, count) on parts of at most `part` rows. Each thread has an even share, which
// is cut at a multiple of `unit`.
inline void for_each_share(Index rows, int threads, Index part,
                           const std::function<void(Index, Index)>& work, Index unit = 1) {
  Team team(
      static_cast<int>(std::clamp<Index>((rows + unit - 1) / unit, 1, thread_count(threads))));
  team.run([&](int member) {
    const auto [begin, end] = share_of(rows, member, team.size(), unit);
    for (Index first = begin; first < end; first += part) work(first, std::min(part, end - first));
  });
}

}  // namespace leftinv::detail
