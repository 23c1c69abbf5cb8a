// A model's numbers with its programs. Nothing here depends on the network's type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/block_checks.hpp"
#include "leftinv/runtime/rounding.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/cpu/loops/tiles.hpp"

namespace leftinv::detail {

// What a task reads and writes. An output without columns is not wanted.
template <class T>
struct Traffic {
  Samples<const T> input;
  Samples<const T> context;
  Samples<T> first;
  Samples<T> second;

  [[nodiscard]] Traffic part(Index start, Index count) const {
    return {input.part(start, count), context.part(start, count), first.part(start, count),
            second.part(start, count)};
  }
};

template <class T>
class Network : public std::enable_shared_from_this<Network<T>> {
 public:
  template <class Number>
  LEFTINV_SETUP Network(const std::shared_ptr<const Compiled>& compiled,
                        std::span<const Number> numbers)
      : Network(compiled, padded_copy<T>(roundable<T>(compiled->outline, numbers))) {}

  LEFTINV_SETUP Network(std::shared_ptr<const Compiled> compiled, Numbers<T>&& padded)
      : compiled_(std::move(compiled)), stored_(std::move(padded)) {
    check(stored(), "model");
    derived_.reset(compiled_->preparation, stored_.data());
  }

  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  [[nodiscard]] const Outline& outline() const { return compiled_->outline; }
  [[nodiscard]] const Grid& grid() const { return compiled_->grid; }

  // Parameters, then buffers. Kernels may read `padding` numbers further.
  [[nodiscard]] std::span<const T> stored() const { return {stored_.data(), outline().numbers}; }

  // Replaces the first stored numbers, after checking them.
  LEFTINV_SETUP void store(std::span<const T> numbers, const std::string& place) {
    check(numbers, place);
    if (numbers.data() != stored_.data())
      std::copy(numbers.begin(), numbers.end(), stored_.begin());
    if (numbers.size() > outline().parameters) {
      derived_.reset(compiled_->preparation, stored_.data());
    } else {
      derived_.update(compiled_->preparation, stored_.data());
    }
  }

  [[nodiscard]] LEFTINV_SETUP const NamedBlock& block(std::string_view name) const {
    for (const NamedBlock& each : outline().blocks) {
      if (each.name == name) return each;
    }
    fail("expected the name of a block, as in block_names(), found '", name, "'");
  }

  [[nodiscard]] LEFTINV_SETUP Batch<T> matrix(std::string_view name) const {
    std::string known;
    for (const auto& [its_name, operand] : compiled_->exposed) {
      known += " " + its_name;
      if (its_name != name) continue;
      Batch<T> result(operand.rows, operand.sites);
      store_tile(operand, memory(nullptr).template at<T>(operand),
                 Samples<T>{result.data(), 1, result.size()}, 1);
      return result;
    }
    fail("expected one of the matrices", known, ", found '", name, "'");
  }

  // A few last rows are quicker one by one than in a tile of their own.
  [[gnu::noinline]] void run(Task task, const Traffic<T>& traffic, T* scratch) const {
    const Compiled& code = *compiled_;
    const Memory all = memory(scratch);
    const std::vector<Band>& bands = code.bands[static_cast<std::size_t>(task)];
    for (Index done = 0; done < traffic.input.rows;) {
      const Index left = traffic.input.rows - done;
      const bool alone = left == 1 || left * 8 <= code.lanes;
      const Program& program =
          (alone ? code.for_point : code.for_tile)[static_cast<std::size_t>(task)];
      const Index count = alone ? 1 : std::min<Index>(left, code.lanes);
      const Traffic<T> tile = traffic.part(done, count);
      load_tile(program.inputs[0], all.at<T>(program.inputs[0]), tile.input, count);
      if (program.inputs.size() > 1)
        load_tile(program.inputs[1], all.at<T>(program.inputs[1]), tile.context, count);
      program.run(all);
      if (!alone && !bands.empty()) {
        for (const Band& band : bands) run_band(band, all, tile.first);
      } else if (tile.first.columns > 0) {
        store_tile(program.outputs[0], all.at<T>(program.outputs[0]), tile.first, count);
      }
      if (tile.second.columns > 0)
        store_tile(program.outputs[1], all.at<T>(program.outputs[1]), tile.second, count);
      done += count;
    }
  }

 private:
  [[nodiscard]] Memory memory(T* scratch) const {
    return {stored_.data(), derived_.data(), scratch};
  }

  static void run_band(const Band& band, const Memory& memory, Samples<T> to) {
    band.program.run(memory);
    to.data += band.first * to.column_stride;
    store_tile(band.program.outputs[0], memory.at<T>(band.program.outputs[0]), to, to.rows);
  }

  void check(std::span<const T> numbers, const std::string& place) const {
    for (const NamedBlock& each : outline().blocks) {
      if (each.offset < numbers.size())
        check_block(each, numbers.subspan(each.offset, each.size()), place);
    }
  }

  std::shared_ptr<const Compiled> compiled_;
  Numbers<T> stored_;
  Derived<T> derived_;
};

}  // namespace leftinv::detail
