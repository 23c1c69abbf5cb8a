// Finds the gathers that need not copy. If a gather begins with whole values, those are computed
// straight into their rows of its output. So a list that gains a few rows at each of n steps takes
// time and memory in proportion to n, not to its square.
#pragma once

#include <cstddef>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

class Joins {
 public:
  // A value lies `offset` numbers into its `host`, which may be the value itself.
  struct Home {
    int host = nothing;
    std::size_t offset = 0;
  };

  // `body` holds the per-sample instructions of one program, in their order.
  LEFTINV_SETUP Joins(const Graph& graph, const std::vector<Instruction>& body)
      : graph_(graph), values_(graph.value_count()), parts_in_place_(body.size()) {
    for (std::size_t turn = 0; turn < body.size(); ++turn) {
      const Instruction& next = body[turn];
      for (int i = 0; i < next.outputs; ++i) values_[next.first_output + i].written = turn + 1;
      if (next.primitive->name == "gather" && next.inputs.size() > 1)
        parts_in_place_[turn] = join(next.inputs, next.first_output);
    }
    // From the outermost hosts inwards.
    for (std::size_t turn = body.size(); turn-- > 0;) {
      Home next = home(body[turn].first_output);
      for (std::size_t i = 0; i < parts_in_place_[turn]; ++i) {
        const int part = body[turn].inputs[i].value;
        values_[part].home = next;
        next.offset += graph.value(part).shape.size();
      }
    }
  }

  [[nodiscard]] Home home(int value) const {
    return values_[value].home.host == nothing ? Home{value} : values_[value].home;
  }

  // How many of the first inputs of body[turn] already lie in its output.
  [[nodiscard]] std::size_t parts_in_place(std::size_t turn) const { return parts_in_place_[turn]; }

 private:
  struct Member {
    Home home;
    std::size_t written = 0;  // the position in `body` of its last write, from 1; 0 for an input
    bool has_parts = false;
  };

  [[nodiscard]] bool is_free_and_whole(const View& part, const Shape& joined) const {
    if (part.value == nothing || values_[part.value].home.host != nothing) return false;
    const Value& value = graph_.value(part.value);
    return value.arena == Arena::scratch && value.shape.width() == joined.width() &&
           part.first == 0 && part.rows == value.shape.rows && (part.step == 1 || part.rows == 1);
  }

  // Places as many leading parts as it can inside `joined`, and returns their number. A loop may
  // write past the end of its output, so those parts must be computed in their order.
  std::size_t join(const std::vector<View>& parts, int joined) {
    std::size_t count = 0;
    std::size_t written = 0;
    for (; count < parts.size(); ++count) {
      if (!is_free_and_whole(parts[count], graph_.value(joined).shape)) break;
      Member& part = values_[parts[count].value];
      if (count > 0 && (part.has_parts || part.written <= written)) break;
      part.home.host = joined;
      written = part.written;
    }
    values_[joined].has_parts = count > 0;
    if (count == parts.size()) values_[joined].written = written;
    return count;
  }

  const Graph& graph_;
  std::vector<Member> values_;
  std::vector<std::size_t> parts_in_place_;
};

}  // namespace leftinv::detail
