// Trains a TableFlow. A sharp density needs little weight decay, and a vague one with many columns
// needs much, so the validation rows choose between fits.
#pragma once

#include <algorithm>
#include <future>
#include <leftinv/any_model.hpp>
#include <span>
#include <vector>

#include "flows/density/any_width.hpp"
#include "flows/density/rows.hpp"
#include "flows/density/units.hpp"

namespace examples {

// Batches of standard rows. Each epoch draws rows in proportion to the absolute values of their
// weights, so a drawn row keeps only the sign of its weight.
class StandardBatches {
 public:
  StandardBatches(const Units& units, const WeightedRows& training, const WeightedRows& validation)
      : units_(units),
        training_(training),
        validation_(units.standard(validation, leftinv::Seed{5})) {}

  leftinv::Dataset<float> operator()(const leftinv::BatchRequest& request) {
    if (std::ssize(left_) < request.rows)
      left_ = in_proportion(training_.weights.cwiseAbs(), training_.size(),
                            leftinv::Seed{request.step});
    WeightedRows batch = training_.pick(std::span(left_).last(request.rows));
    left_.resize(left_.size() - request.rows);
    batch.weights = batch.weights.cwiseSign();
    return units_.standard(batch, request.seed).validated_on(validation_);
  }

 private:
  const Units& units_;
  const WeightedRows& training_;
  leftinv::Dataset<float> validation_;
  Indices left_;  // of this epoch
};

template <class T>
struct Trained {
  leftinv::AnyModel<T> flow;
  double weight_decay = 0;
  int best_step = 0;
  double loss = 0;  // on the standard validation rows
};

// Returns the flow that does best on the validation rows. If no step improves on the untrained
// flow, that one is returned, with best_step = 0.
inline Trained<double> train(const Units& units, const WeightedRows& training,
                             const WeightedRows& validation, int most_steps) {
  using namespace leftinv;
  const auto run = [&](AnyModel<float> flow, const FitOptions& options) {
    const FitReport report =
        fit(flow, StandardBatches(units, training, validation), Likelihood{}, options);
    return Trained<float>{flow, options.weight_decay, report.best_step,
                          report.best_validation_loss};
  };
  const auto columns = static_cast<int>(training.columns());
  const auto given = static_cast<int>(training.given);
  AnyModel<float> start = new_table_flow<float>(columns, given, Seed{1});
  units.set_tails(start);
  Trained<float> best = run(start, {.steps = 1,
                                    .batch = 1,
                                    .learning_rate = 0,
                                    .threads = 1,
                                    .frozen = untrained_layers,
                                    .progress = false});
  best.best_step = 0;

  // The noise of small batches keeps a flow from learning few rows by heart.
  const auto batch = static_cast<int>(
      std::min(training.size(), std::clamp<Eigen::Index>(training.size() / 16, 32, 128)));
  const auto steps = static_cast<int>(std::min<Eigen::Index>(
      most_steps, std::max<Eigen::Index>(2000, 250 * training.size() / batch)));
  FitOptions options{
      .steps = steps,
      .batch = batch,
      .learning_rate = 5e-3,
      .threads = 1,
      .warmup = std::min(250, steps / 10),
      .clip = 10,
      .validate_every = static_cast<int>(std::clamp<Eigen::Index>(validation.size() / 10, 5, 400)),
      .patience = 60,
      .frozen = untrained_layers};
  // Each fit has a thread of its own, so the result is the same on any number of cores.
  std::vector<std::future<Trained<float>>> fits;
  for (const double decay : {0.3, 0.04}) {
    options.weight_decay = decay;
    fits.push_back(std::async(std::launch::async, run, start, options));
    options.progress = false;
  }
  const auto consider = [&](const Trained<float>& trained) {
    if (trained.loss < best.loss) best = trained;
  };
  for (std::future<Trained<float>>& each : fits) consider(each.get());

  // An early best step was taken at the full learning rate, so its weights are noisy. A short fit
  // at a lower rate may do better.
  if (best.best_step < steps / 5) {
    options.steps = std::min(steps, std::max(3 * best.best_step, 400));
    options.warmup = options.steps / 10;
    options.learning_rate /= 5;
    options.weight_decay = 1.5;
    consider(run(start, options));
  }

  AnyModel<double> flow = new_table_flow<double>(columns, given, Seed{1});
  const std::vector<float> parameters = best.flow.parameters();
  detail::changing(flow, [&](detail::Network<double>& network) {
    network.store(std::vector<double>(parameters.begin(), parameters.end()), "the trained flow");
  });
  units.set_all(flow);
  return {flow, best.weight_decay, best.best_step, best.loss};
}

}  // namespace examples
