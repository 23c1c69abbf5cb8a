// The bodies of runtime/train.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <numeric>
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
  return Trainer<T>(network, loss, Batches<T>(data, options), options, /*shows_steps=*/false).run();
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
  Grid grid;
  // What the runner last saw. An assignment may move the numbers without changing them.
  Revision revision = {};
  const T* stored = nullptr;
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
  if (text_.is_score && network_->definition().claims.has_density())
    return network_->score_scratch();
  return prepared_.empty() ? 0 : prepared_.back()->runner.code().gradient.scratch;
}

// Reuses a runner whose lanes are within a factor of 2 of what these rows want, unless the rows
// could keep more threads busy than it has. So few runners are made, whatever the order of the
// batch sizes.
template <class T>
auto LossFunction<T>::prepared_for(const Columns<T>& columns) -> Prepared& {
  const Widths widths = widths_of(columns);
  const Index rows = columns[x_column].rows;
  const int threads = thread_count(options_.threads);
  const int wanted = lanes_for_rows(network_->lanes(), rows / threads, all_primitives<T>());
  const auto is_near = [&](const auto& each) {
    const int lanes = each->runner.code().lanes;
    return lanes <= 2 * wanted && wanted <= 2 * lanes;
  };
  std::erase_if(prepared_, [&](const auto& each) {
    const bool is_changed = each->revision.buffers != network_->revision().buffers;
    const int team = each->runner.team().size();
    const bool is_outgrown = team < threads && rows > Index{team} * each->runner.code().lanes;
    return each->runner.code().widths != widths || (is_changed && each->grid != network_->grid()) ||
           (is_near(each) && is_outgrown);
  });
  const auto found = std::ranges::find_if(prepared_, is_near);
  if (found == prepared_.end()) {
    // NOLINTNEXTLINE(modernize-make-unique): a runner cannot be moved
    prepared_.emplace_back(
        new Prepared{{*network_, text_, widths, rows, options_}, network_->grid()});
  } else {
    std::swap(*found, prepared_.back());
  }
  return *prepared_.back();
}

template <class T>
void LossFunction<T>::refresh(Prepared& prepared) const {
  const Revision& now = network_->revision();
  const T* const stored = network_->stored().data();
  if (prepared.revision.numbers == now.numbers && prepared.stored == stored) return;
  if (options_.parameters && options_.frozen.empty() && prepared.revision.buffers == now.buffers) {
    prepared.runner.update(stored);
  } else {
    prepared.runner.reset(stored);
  }
  prepared.revision = now;
  prepared.stored = stored;
}

// Whether the network's own score programs can serve. Other data go to a LossRunner, which adds
// noise to integer columns and reports wrong widths.
template <class T>
bool LossFunction<T>::suits_score(const Columns<T>& columns) const {
  return text_.is_score && network_->definition().claims.has_density() &&
         columns.integers.empty() &&
         widths_of(columns) == Widths{score_width(), 0, network_->outline().context_size, 1};
}

// This uses the network's score programs, so it prepares nothing itself.
template <class T>
double evaluate_score(const Network<T>& network, const Columns<T>& columns,
                      const GradientArrays<T>& out) {
  const Index rows = columns[x_column].rows;
  const auto rows_of = [&](T* numbers, Index width) {
    return Samples<T>{numbers, rows, width, width};
  };
  const std::array slopes{rows_of(out.inputs.data(), columns[x_column].columns),
                          rows_of(out.context.data(), columns[context_column].columns)};
  network.score({columns[x_column], columns[context_column], rows_of(out.losses, 1), slopes[0]},
                slopes[1]);
  if (columns[weight_column].columns == 0)
    return std::accumulate(out.losses, out.losses + rows, 0.0) / static_cast<double>(rows);

  const std::vector<Index> counted = counted_rows(columns);
  const double all = mean_weight<T>(columns, counted) * static_cast<double>(counted.size());
  double mean = 0;
  for (Index row = 0; row < rows; ++row) {
    const double weight = weight_of(columns, row);
    if (weight != 0) mean += weight / all * out.losses[row];
    for (const Samples<T>& slope : slopes) {
      for (T& entry : std::span(slope.part(row, 1).data, slope.columns))
        entry = weight == 0 ? 0 : static_cast<T>(weight * entry);
    }
  }
  return mean;
}

template <class T>
double LossFunction<T>::evaluate(const Columns<T>& columns, const GradientArrays<T>& out) {
  check_columns(columns, "");
  if (suits_score(columns)) return evaluate_score(*network_, columns, out);
  Prepared& prepared = prepared_for(columns);
  refresh(prepared);
  LossRunner<T>& runner = prepared.runner;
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

  // The results lie packed at the front, and move to their own rows. Rows of weight 0 then get
  // their loss, and a gradient of 0.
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
