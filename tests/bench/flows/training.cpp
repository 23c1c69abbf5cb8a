// leftinv's training as a shared library: it makes the trained weights, and times the step.
#include <algorithm>
#include <span>

#include "bench/workloads.hpp"
#include "contender.hpp"

namespace {

using namespace leftinv;
using ChosenModel = Model<bench::Flow<CHOSEN_FLOW>>;

ChosenModel model_with(const float* weights) {
  ChosenModel flow;
  flow.set_parameters(std::span(weights, flow.parameters().size()));
  return flow;
}

template <int D, class TheLaw, int H, class Activation>
Batch<float, D> rows_at(const float* x, long rows) {
  return Eigen::Map<const Batch<float, D>>(x, rows, D);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* training_instruction_set() { return instruction_set().data(); }

// From a new model, with the defaults of fit.
void train_weights(float* weights, const float* x, long rows, int steps) {
  ChosenModel flow{Seed{1}};
  fit(flow, rows_at<CHOSEN_FLOW>(x, rows), Likelihood{},
      {.steps = steps, .threads = 1, .progress = false});
  std::ranges::copy(flow.parameters(), weights);
}

// The loss that a step on these rows finds.
double first_loss(const float* weights, const float* x, int rows) {
  ChosenModel flow = model_with(weights);
  return fit(flow, rows_at<CHOSEN_FLOW>(x, rows), Likelihood{},
             {.steps = 1, .batch = rows, .threads = 1, .progress = false})
      .losses.front();
}

double time_step(const float* weights, const float* x, long rows, int batch) {
  return bench::step_seconds(model_with(weights), rows_at<CHOSEN_FLOW>(x, rows), batch,
                             /*threads=*/1, /*budget=*/0);
}
}
#pragma GCC visibility pop
