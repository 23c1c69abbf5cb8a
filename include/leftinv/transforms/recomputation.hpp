// Backpropagation that keeps no activations: a layer's input is recovered from its output, and its
// instructions are recorded again from there (Gomez, Ren, Urtasun and Grosse 2017).
#pragma once

#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/recording.hpp"

namespace leftinv::detail {

class Recomputation {
 public:
  explicit Recomputation(Builder& builder)
      : builder_(builder), stand_ins_(builder.graph().value_count()) {}

  // x, with each row replaced by its recomputed copy if it has one.
  LEFTINV_SETUP Rows stand_in(const Rows& x) {
    std::vector<Row> rows;
    for (int i = 0; i < x.rows; ++i) {
      Row row = builder_.row(x, i);
      if (row.value != nothing && !stand_ins_[row.value].empty())
        row = stand_ins_[row.value][row.index];
      rows.push_back(row);
    }
    return builder_.listing(rows, x);
  }

  LEFTINV_SETUP void replay(const Segment& segment) {
    replace(segment.input, segment.undo(stand_in(segment.output)));
    for (int index = segment.first; index < segment.end; ++index) {
      const Instruction old = builder_.graph().instruction(index);
      if (old.phase != Phase::sample) continue;
      std::vector<View> inputs = old.inputs;
      for (View& input : inputs) {
        if (input.value == nothing) continue;
        input = builder_.view(stand_in(builder_.rows_of(input)), input.step == 1);
      }
      const int first =
          builder_.record(old.primitive->name, inputs, builder_.whole(old.first_output),
                          old.attributes, old.outputs);
      for (int i = 0; i < old.outputs; ++i) {
        replace(builder_.whole(old.first_output + i), builder_.whole(first + i));
      }
    }
  }

 private:
  void replace(const Rows& old, const Rows& fresh) {
    for (int i = 0; i < old.rows; ++i) {
      const Row row = builder_.row(old, i);
      if (row.value == nothing) continue;
      std::vector<Row>& rows = stand_ins_[row.value];
      const int count = builder_.graph().value(row.value).shape.rows;
      for (auto next = static_cast<int>(rows.size()); next < count; ++next)
        rows.push_back({row.value, next});
      rows[row.index] = builder_.row(fresh, i);
    }
  }

  Builder& builder_;
  std::vector<std::vector<Row>> stand_ins_;
};

}  // namespace leftinv::detail
