// Records the score: log_prob, or any other number of a sample, with its gradients.
#pragma once

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail {

// The gradient of a number by each of its inputs, and then the number.
LEFTINV_SETUP inline Signature with_gradients(Recording& recording, const Signature& number) {
  Pullback pullback(recording, number.inputs);
  pullback.run(number.outputs[0], recording.for_each_sample(recording.scalar(1), 1));
  Signature score{number.inputs, {}};
  for (const View& input : number.inputs)
    score.outputs.push_back(recording.view(pullback.cotangent(input.value)));
  score.outputs.push_back(number.outputs[0]);
  return score;
}

}  // namespace leftinv::detail
