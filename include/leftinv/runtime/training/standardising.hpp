// Sets each new ActNorm, Context and Units from the data, so that what the trained layers see has
// mean 0 and a deviation of about 1 in any units.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "leftinv/runtime/training/batches.hpp"
#include "leftinv/runtime/training/loss_runner.hpp"
#include "leftinv/runtime/training/spreads.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv::detail {

// It changes `stored`, and keeps the runner up to date with it.
template <class T>
class Standardiser {
 public:
  // `frozen` has a flag for each block.
  Standardiser(const Outline& outline, LossRunner<T>& runner, const std::vector<bool>& frozen,
               T* stored)
      : outline_(outline), runner_(runner), frozen_(frozen), stored_(stored) {}

  LEFTINV_SETUP void set_all(Batches<T>& batches) {
    set_context(batches.training());
    const Selection<T> rows = batches.opening();
    for (std::size_t i = 0; i < runner_.code().visits.size(); ++i) set_visited(i, rows);
    // Units that could not be set are fixed as they are, since training is about to rely on them.
    for (const LayerOutline& layer : outline_.layers) {
      const UnitBlocks<T> units = unit_blocks(outline_, layer, stored_);
      if (holds_units(layer) && units.are_new()) units.ready[0] = 1;
    }
  }

  // Whether some layer could not be set, since the values at it were not finite.
  [[nodiscard]] bool met_bad_values() const { return met_bad_values_; }

  // This reads all the rows, since a column of flags may be nonzero in only a few. A Context with a
  // frozen embedding is left alone, so that the embedding keeps the units that it was trained in.
  LEFTINV_SETUP void set_context(const Selection<T>& rows) {
    for (const LayerOutline& layer : outline_.layers) {
      const UnitBlocks<T> units = unit_blocks(outline_, layer, stored_);
      if (!is_context(layer) || !units.are_new() || has_frozen_block(layer)) continue;
      const std::vector<Spread> spreads = spreads_of(rows, context_column, 1);
      require_channels(layer, units, spreads.size());
      for (std::size_t i = 0; i < spreads.size(); ++i) set(units, i, {0, 1}, spreads[i]);
      finish(units, 1);
    }
  }

  // Sets the layer of code().visits[index], so that its results have mean 0 and deviation 1, or
  // match the targets if it is the last layer.
  LEFTINV_SETUP void set_visited(std::size_t index, const Selection<T>& rows) {
    const LossCode& code = runner_.code();
    const Visit& visit = code.visits[index];
    const LayerOutline& layer = outline_.layers[visit.layer];
    const UnitBlocks<T> units = unit_blocks(outline_, layer, stored_);
    if (!units.are_new() || frozen_[layer.first_block]) return;
    const bool back = visit.direction == Direction::inverse;
    const bool gives_targets =
        !back && code.has_output_targets && visit.layer == outline_.top.back();

    const std::vector<T> values = runner_.probe(index, rows);
    const Index channels = visit.values.rows;
    const Index sites = visit.values.sites;
    std::vector<Spread> inputs =
        spreads_of(rows, channels, sites, [&](Index i, Index channel, Index site) {
          return double{values[(i * channels + channel) * sites + site]};
        });
    std::vector<Spread> outputs(inputs.size(), {0, 1});
    if (back) std::swap(inputs, outputs);
    if (gives_targets) outputs = spreads_of(rows, y_column, sites);

    require_channels(layer, units, inputs.size());
    require_channels(layer, units, outputs.size());

    if (is_data_units(layer)) {
      if (!back && !gives_targets) return;
      const double width = width_of(outputs);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        set(units, i, {0, 1}, {outputs[i].mean, width});
    } else {
      for (std::size_t i = 0; i < outputs.size(); ++i) set(units, i, inputs[i], outputs[i]);
    }
    finish(units, back || gives_targets ? 1 : set_from_input);
  }

 private:
  static void require_channels(const LayerOutline& layer, const UnitBlocks<T>& units,
                               std::size_t channels) {
    if (units.centre.size() == channels) return;
    fail("layer ", layer.path, ": expected units for ", channels, " channels, found ",
         units.centre.size());
  }

  [[nodiscard]] bool has_frozen_block(const LayerOutline& layer) const {
    for (std::size_t i = 0; i < frozen_.size(); ++i) {
      if (frozen_[i] && outline_.blocks[i].name.starts_with(layer.path + ".")) return true;
    }
    return false;
  }

  // Twice the root mean square of the deviations, which is about 1 for data that fill [-1, 1].
  static double width_of(const std::vector<Spread>& channels) {
    double norm = 0;
    for (const Spread& channel : channels) norm = std::hypot(norm, channel.deviation);
    return 2 * norm / std::sqrt(static_cast<double>(channels.size()));
  }

  // Makes spread x + centre take `input` to `output`. A channel that is constant is only moved.
  void set(const UnitBlocks<T>& units, std::size_t channel, Spread input, Spread output) {
    const auto usable = [](double deviation) {
      return deviation >= std::numeric_limits<T>::min() ? deviation : 1;
    };
    const double ratio = usable(output.deviation) / usable(input.deviation);
    const auto spread = static_cast<T>(ratio);
    const auto centre = static_cast<T>(output.mean - ratio * input.mean);
    if (!is_finite(centre) || !is_finite(spread) || spread == 0) {
      met_bad_values_ = true;
      return;
    }
    units.centre[channel] = centre;
    units.spread[channel % units.spread.size()] = spread;
  }

  void finish(const UnitBlocks<T>& units, int ready) {
    units.ready[0] = static_cast<T>(ready);
    runner_.reset(stored_);
  }

  const Outline& outline_;
  LossRunner<T>& runner_;
  const std::vector<bool>& frozen_;
  T* stored_;
  bool met_bad_values_ = false;
};

}  // namespace leftinv::detail
