// The programs of log_prob with its gradients. They hold no numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/with_gradients.hpp"

namespace leftinv::detail {

struct ScoreCode {
  Programs programs;
  Preparation preparation;
  std::size_t scratch = 0;

  LEFTINV_SETUP ScoreCode(const Definition& definition, int lanes, const Primitives& primitives) {
    Recording recording(primitives, definition, lanes, all_frozen(definition.outline));
    std::vector<Signature> widths;
    for (const int width : widths_up_to(lanes, definition.outline.parameters, primitives)) {
      recording.lanes = width;
      choose_layouts(recording, {&widths.emplace_back(record(recording)), 1}, width, primitives);
    }
    Planner planner(recording.graph());
    for (const Signature& width : widths) {
      add_width(programs, planner, width, primitives);
      scratch = std::max(scratch, programs.back().all_scratch());
    }
    preparation = planner.preparation();
  }

 private:
  // Its outputs are log_prob, and then the gradient for each input.
  static Signature record(Recording& recording) {
    const Rows context = recording.context_input();
    const Rows y = recording.input(recording.outline().output);
    const Rows log_prob = recording.for_each_sample(Passes(recording).log_prob(y), 1);
    Signature density{{recording.view(y)}, {recording.view(log_prob)}};
    if (context.rows > 0) density.inputs.push_back(recording.view(context));
    Signature score = with_gradients(recording, density);
    std::ranges::rotate(score.outputs, score.outputs.end() - 1);
    return score;
  }
};

}  // namespace leftinv::detail
