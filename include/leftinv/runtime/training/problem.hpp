// Checks that a checkpoint belongs to the problem at hand.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/base/lines.hpp"
#include "leftinv/runtime/training/identity.hpp"
#include "leftinv/runtime/training/state.hpp"

namespace leftinv::detail {

// The first rows of a problem, whose losses identify the loss function. They are copied, since a
// stream may use its memory again.
template <class T>
class Witnesses {
 public:
  static constexpr Index most = 32;

  explicit Witnesses(const Selection<T>& rows)
      : columns_(gathered(rows.part(0, std::min(most, rows.size())))),
        rows_(all_rows(columns_[x_column].rows)) {}

  [[nodiscard]] Selection<T> rows() const { return {columns_, rows_}; }

  // The loss of each row, or 0 where it is not finite, at a fixed small step away from `stored`. At
  // `stored` itself a layer may be the identity, or an error may be pure rounding, so different
  // losses could look alike.
  LEFTINV_SETUP std::vector<double> losses_near(const Numbers<T>& stored,
                                                LossRunner<T>& runner) const {
    Numbers<T> moved = stored;
    for (const LossCode::Trained& block : runner.code().trained) {
      Random random{Seed{block.offset}};
      for (std::size_t i = 0; i < block.gradient.size(); ++i)
        moved[block.offset + i] += static_cast<T>((random.uniform() - 0.5) / 32);
    }
    std::vector<T> losses(most);
    runner.update(moved.data());
    runner.value(rows(), {{losses.data(), std::ssize(rows_), 1, 1}, {}});
    runner.update(stored.data());
    std::ranges::replace_if(losses, [](T loss) { return !is_finite(loss); }, T{0});
    return {losses.begin(), losses.end()};
  }

 private:
  Columns<T> columns_;
  std::vector<Index> rows_;
};

// A checkpoint of version 1 records only the number of its rows. So this checks that the loss of
// its last batch is near the losses that it recorded.
template <class T>
void require_familiar_rows(const FitReport& report, Batches<T>& batches, LossRunner<T>& runner,
                           const std::string& place) {
  if (batches.is_stream() || report.steps() == 0) return;
  const auto [least, largest] = std::ranges::minmax(report.losses);
  const double loss = runner.value(batches.at(report.steps() - 1));
  if (is_finite(loss) && loss <= largest + 3 * (largest - least + std::abs(largest))) return;
  fail(place, ": expected data with a loss like its own, from ", least, " to ", largest, ", found ",
       loss);
}

// `state` holds the numbers of the checkpoint that recorded `saved`, and our own identity.
template <class T>
LEFTINV_SETUP void require_own_checkpoint(const Identity& saved, const TrainingState<T>& state,
                                          Batches<T>& batches, LossRunner<T>& runner,
                                          const std::string& file) {
  const std::string place = file + ", a checkpoint of another run";
  const Identity& own = state.identity;
  if (saved.model.empty()) {
    require_same_lines(own.options, saved.options, place, is_localised);
    return require_familiar_rows(state.report, batches, runner, place);
  }
  require_same_lines(own.options, saved.options, place);
  require_same_lines(own.model, saved.model, place);
  if (own.rows != saved.rows && batches.is_stream()) {
    // The first batch says nothing if it comes from another model, or is new each time.
    if (own.seen != saved.seen) return;
    batches.drawn(0);
    if (rows_text(batches) != own.rows) return;
  }
  require_same_lines(own.rows, saved.rows, place);
  if (!same_losses<T>(saved.losses, own.losses))
    fail(place, ": expected the loss that it was trained with, found one with other values");
}

}  // namespace leftinv::detail
