// The bodies of runtime/train.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/train.hpp"
#include "leftinv/runtime/training/trainer.hpp"

namespace leftinv::detail {

template <class T>
FitReport train(Network<T>& network, const TrainingData<T>& data, const LossText& loss,
                const FitOptions& options) {
  check_options(options);
  return Trainer<T>(network, loss, Batches<T>(data, options), options, false).run();
}

template <class T>
FitReport train(Network<T>& network, const Stream<T>& stream, const LossText& loss,
                const FitOptions& options, bool shows_steps) {
  check_options(options);
  return Trainer<T>(network, loss, Batches<T>(stream, options), options, shows_steps).run();
}

template <class T>
void check_training(const Network<T>& network, const TrainingData<T>& data,
                    const FitOptions& options) {
  check_options(options);
  thread_count(options.threads);
  frozen_blocks(network.outline(), {.frozen = options.frozen});
  const Batches<T> trial(data, options);
  if (options.checkpoint) require_writable(*options.checkpoint);
}

template <class T>
std::string data_identity(const TrainingData<T>& data, const FitOptions& options) {
  return rows_text(Batches<T>(data, options));
}

template <class T>
struct LossFunction<T>::Prepared {
  LossRunner<T> runner;
  Index first_rows;
  Grid grid;
  Numbers<T> stored = {};  // as the runner last saw them
};

template <class T>
LossFunction<T>::LossFunction(const Network<T>& network, LossText text, GradientOptions options)
    : network_(network.shared_from_this()), text_(std::move(text)), options_(std::move(options)) {}

template <class T>
LossFunction<T>::LossFunction(LossFunction&&) noexcept = default;
template <class T>
LossFunction<T>& LossFunction<T>::operator=(LossFunction&&) noexcept = default;
template <class T>
LossFunction<T>::~LossFunction() = default;

template <class T>
std::size_t LossFunction<T>::activation_size() const {
  return prepared_ ? prepared_->runner.code().gradient.scratch : 0;
}

template <class T>
void LossFunction<T>::prepare(const Columns<T>& columns) {
  const Widths widths = widths_of(columns);
  const Index rows = columns[x_column].rows;
  const bool outgrown =
      prepared_ && prepared_->runner.code().lanes == 1 && rows > prepared_->first_rows;
  if (!prepared_ || outgrown || prepared_->runner.code().widths != widths ||
      prepared_->grid != network_->grid()) {
    // NOLINTNEXTLINE(modernize-make-unique): a runner cannot be moved
    prepared_.reset(
        new Prepared{{*network_, text_, widths, rows, options_}, rows, network_->grid()});
  }
  Numbers<T>& stored = prepared_->stored;
  const std::span<const T> now = network_->stored();
  const std::size_t parameters = network_->outline().parameters;
  const bool is_new = stored.empty();
  if (!is_new && std::equal(now.begin(), now.end(), stored.begin())) return;
  const bool trained_only =
      !is_new && options_.parameters && options_.frozen.empty() &&
      std::equal(now.begin() + parameters, now.end(), stored.begin() + parameters);
  stored = network_->padded();
  if (trained_only) return prepared_->runner.update(stored.data());
  prepared_->runner.reset(stored.data());
}

template <class T>
double LossFunction<T>::evaluate(const Columns<T>& columns, const GradientArrays<T>& out) {
  check_columns(columns, "");
  prepare(columns);
  LossRunner<T>& runner = prepared_->runner;
  const std::vector<Index> rows = counted_rows(columns);
  const double weight = mean_weight<T>(columns, rows);
  const Index counted = std::ssize(rows);
  const auto rows_of = [&](std::span<T> numbers) {
    const Index width = std::ssize(numbers) / columns[x_column].rows;
    return Samples<T>{numbers.data(), counted, width, width};
  };
  const PerRow<T> results{{out.losses, counted, 1, 1}, rows_of(out.inputs), rows_of(out.context)};
  const std::array slopes{results.gradient, results.context_gradient};
  const double total = runner.gradient({columns, rows, 1 / weight}, out.parameters.data(), results);
  for (T& entry : out.parameters) entry /= static_cast<T>(counted);
  for (const Samples<T>& slope : slopes) {
    for (T& entry : std::span(slope.data, counted * slope.columns)) entry *= static_cast<T>(weight);
  }
  if (counted == columns[x_column].rows) return total / static_cast<double>(counted);

  // The results move to their places. Rows of weight 0 have a loss and no gradient.
  for (Index i = counted - 1; i >= 0 && rows[i] != i; --i) {
    out.losses[rows[i]] = out.losses[i];
    for (const Samples<T>& slope : slopes)
      std::copy_n(slope.part(i, 1).data, slope.columns, slope.part(rows[i], 1).data);
  }
  std::vector<Index> others = all_rows(columns[x_column].rows);
  std::erase_if(others, [&](Index row) { return weight_of(columns, row) != 0; });
  std::vector<T> losses(others.size());
  runner.value({columns, others}, {{losses.data(), std::ssize(others), 1, 1}, {}});
  for (std::size_t i = 0; i < others.size(); ++i) {
    out.losses[others[i]] = losses[i];
    for (const Samples<T>& slope : slopes)
      std::fill_n(slope.part(others[i], 1).data, slope.columns, T{0});
  }
  return total / static_cast<double>(counted);
}

}  // namespace leftinv::detail
