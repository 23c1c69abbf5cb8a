// The rows of each step, as a function of the seed and the step alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/training/data_checks.hpp"
#include "leftinv/runtime/training/options.hpp"
#include "leftinv/runtime/training/selection.hpp"
#include "leftinv/runtime/training/signed_weights.hpp"

namespace leftinv::detail {

template <class T>
class Batches {
 public:
  Batches(const TrainingData<T>& data, const FitOptions& options)
      : data_(data),
        seed_(options.seed),
        validation_share_(options.validation),
        asked_batch_(options.batch) {
    check_columns(columns(), "");
    hold_out(options);
  }

  // The first batch brings the validation rows, if there are any.
  Batches(Stream<T> stream, const FitOptions& options)
      : stream_(std::move(stream)),
        seed_(options.seed),
        asked_batch_(options.batch),
        batch_(asked_batch_) {
    if (options.validation > 0)
      fail("fit, validation: expected a dataset from validated_on for a stream, found a share");
    at(0);
    hold_out(options);
  }

  [[nodiscard]] const Columns<T>& columns() const { return data_->columns; }
  [[nodiscard]] Index batch() const { return batch_; }
  // 0 for a stream.
  [[nodiscard]] Index rows() const { return std::ssize(training_); }
  [[nodiscard]] bool is_stream() const { return stream_ != nullptr; }
  [[nodiscard]] bool validates() const { return held_out_.has_value(); }
  // With negative weights and nothing held out, the training rows choose the step to keep.
  [[nodiscard]] bool validates_on_itself() const { return validates_on_itself_; }

  // What a message puts before "data, row 5".
  [[nodiscard]] std::string training_place() const {
    return is_stream() ? "step " + std::to_string(current_) + ", " : "";
  }
  [[nodiscard]] std::string validation_place() const {
    return validation_share_ > 0 || validates_on_itself_ ? "" : "validation ";
  }

  // The training rows. For a stream, those of its latest batch.
  [[nodiscard]] Selection<T> training() const {
    if (is_stream()) return {columns(), order_, scale_, /*is_weighted=*/true, noise_at(current_)};
    return {columns(), training_, scale_};
  }

  [[nodiscard]] Selection<T> validation() const {
    return {held_out_->columns, validation_, validation_scale_};
  }

  // The rows from which layers such as ActNorm take their first numbers. If there are too many to
  // use all, they are drawn in proportion to the size of their weights, at even steps along the
  // running total.
  Selection<T> opening() {
    const Selection<T> first = at(0);
    if (is_stream()) return first;
    constexpr Index most_rows = 4096;
    constexpr Index most_numbers = 1 << 21;
    const Index most =
        std::max(batch_, std::min(most_rows, most_numbers / columns()[x_column].columns));
    if (rows() <= most || columns()[weight_column].columns == 0)
      return {columns(), std::span(order_).first(std::min(most, rows())), scale_};
    const double step = mean_absolute_weight<T>(columns(), order_) * rows() / most;
    double ahead = -step / 2;
    drawn_.clear();
    for (const Index row : order_) {
      for (ahead += std::abs(weight_of(columns(), row)); ahead > 0; ahead -= step)
        drawn_.push_back(row);
    }
    return {columns(), drawn_, /*scale=*/1, /*is_weighted=*/false};
  }

  // Each epoch has its own shuffle, and leaves out the rows that fill no whole batch.
  Selection<T> at(int step) {
    if (is_stream()) return step == current_ ? training() : drawn(step);
    const Index per_epoch = rows() / batch_;
    if (const Index epoch = step / per_epoch; epoch != current_) {
      current_ = epoch;
      order_ = training_;
      Random(seed_, streams::first_batches + static_cast<std::uint64_t>(current_))
          .shuffle(std::span(order_));
    }
    return {columns(), std::span(order_).subspan(step % per_epoch * batch_, batch_), scale_,
            /*is_weighted=*/true, noise_at(step)};
  }

  // Asks the stream for a new batch, even if its last one was for this step.
  Selection<T> drawn(int step) {
    current_ = step;
    TrainingData<T> next = stream_(
        {step, static_cast<int>(batch_),
         Seed(Random(seed_, streams::first_batches + static_cast<std::uint64_t>(step)).bits())});
    check_like(next, training_place());
    data_ = std::move(next);
    order_ = rows_of(*data_);
    // The signed weights of one batch may sum to 0, or to less.
    scale_ = 1 / (mean_absolute_weight<T>(columns(), order_) * static_cast<double>(order_.size()));
    return training();
  }

  // Puts rows of weight 0 into the batches too, as a run from a checkpoint of format version 1 did.
  void deal_out_every_row() {
    deals_every_row_ = true;
    deal();
  }

 private:
  [[nodiscard]] std::vector<Index> rows_of(const TrainingData<T>& data) const {
    return deals_every_row_ ? all_rows(data.rows()) : counted_rows(data.columns);
  }

  // Makes the weights of `count` of these rows add up to 1, on average.
  static double scale_for(const Columns<T>& columns, std::span<const Index> rows, Index count,
                          const char* which) {
    return 1 / (mean_weight(columns, rows, which) * static_cast<double>(count));
  }

  [[nodiscard]] Seed noise_at(Index step) const {
    return Seed(Random(Seed(Random(seed_, streams::dequantisation).bits()),
                       static_cast<std::uint64_t>(step))
                    .bits());
  }

  void check_like(const TrainingData<T>& other, const std::string& which) const {
    const Widths found = widths_of(other.columns);
    for (std::size_t k = 0; data_ && k < found.size(); ++k) {
      const Index expected = widths_of(columns())[k];
      if (found[k] != expected)
        fail(which, column_names[k], ": expected ", expected, " numbers in each row, found ",
             found[k]);
    }
    if (data_ && other.columns.integers != columns().integers) {
      fail(which, "data: expected the dequantised columns ", columns_text(columns().integers),
           ", found ", columns_text(other.columns.integers));
    }
    check_columns(other.columns, which);
  }

  void hold_out(const FitOptions& options) {
    if (const TrainingData<T>* other = data_->validation.get()) {
      if (validation_share_ > 0) fail("fit, validation: expected a share or a dataset, found both");
      check_like(*other, validation_place());
      held_out_ = *other;
    }
    if (validation_share_ > 0) held_out_ = data_;
    if (options.patience > 0 && !validates())
      fail("fit, patience: expected validation rows, found none");
    validates_on_itself_ = !validates() && !is_stream() && has_negative_weight(columns());
    if (validates_on_itself_) held_out_ = data_;
    deal();
  }

  // Divides the rows between training and validation.
  void deal() {
    if (validates() && validation_share_ == 0) validation_ = rows_of(*held_out_);
    if (!is_stream()) deal_training();
    if (validates()) {
      validation_scale_ =
          scale_for(held_out_->columns, validation_, std::ssize(validation_), "validation ");
    }
  }

  void deal_training() {
    training_ = rows_of(*data_);
    if (validation_share_ > 0) {
      if (rows() < 2) fail("fit, validation: expected at least 2 rows to split, found 1");
      const Index count = std::clamp<Index>(
          std::lround(validation_share_ * static_cast<double>(rows())), 1, rows() - 1);
      Random(seed_, streams::validation_split).shuffle(std::span(training_));
      validation_.assign(training_.end() - count, training_.end());
      training_.resize(rows() - count);
    }
    batch_ = std::min(asked_batch_, rows());
    scale_ = scale_for(columns(), training_, batch_, "");
    current_ = -1;
  }

  Stream<T> stream_;
  std::optional<TrainingData<T>> data_;
  std::optional<TrainingData<T>> held_out_;
  Seed seed_;
  double validation_share_ = 0;  // of the rows
  Index asked_batch_;
  Index batch_ = 0;
  bool deals_every_row_ = false;
  bool validates_on_itself_ = false;
  double scale_ = 1;
  double validation_scale_ = 1;
  Index current_ = -1;  // the epoch of `order_`, or the step of a stream
  std::vector<Index> training_;
  std::vector<Index> validation_;
  std::vector<Index> order_;
  std::vector<Index> drawn_;
};

}  // namespace leftinv::detail
