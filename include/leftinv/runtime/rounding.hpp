// The checks that a model's numbers survive being rounded from double to float.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/language/outline.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv::detail {

// Values that vary by `deviation` around `centre` need 32 steps of T to a deviation. Rounding then
// moves them by less than 1% of it, in the mean square.
template <class T>
void require_resolution(double centre, double deviation, const auto&... place) {
  using Limits = std::numeric_limits<T>;
  const double step = std::max<double>(
      centre == 0 ? 0 : std::ldexp(double{Limits::epsilon()}, std::ilogb(centre)), Limits::min());
  if (deviation >= 32 * step) return;
  fail(place..., ": expected values that float tells apart, found a deviation of ", deviation,
       " around ", centre, ", where float has steps of ", step,
       "; use double, for the data and the model");
}

// Refuses a formula with a constant factor beyond the range of T. It would become 0 or infinite,
// and the layer would no longer be the map that was proved.
template <class T>
void require_factors(const Outline& outline) {
  for (const LayerOutline& layer : outline.layers) {
    if (sizeof(T) == sizeof(double) || layer.wide_factor == 0) continue;
    fail("layer ", layer.path, " (", layer.name,
         "): expected constants that float can hold, found ", layer.wide_factor,
         "; use a model in double");
  }
}

// The deviation of a layer's output. For an ActNorm it is `spread` if the layer was set from its
// output, and 1 if it was set from its input. Where that is not known, the larger one counts.
inline double deviation_after(const LayerOutline& layer, bool is_inverted, double spread,
                              double ready) {
  if (holds_units(layer)) return spread;
  if (ready == set_from_input) return 1;
  return is_inverted ? spread : std::max(spread, 1.0);
}

// In a flow, a Linear may hold the offset of the data. Latents are of order 1, so the values at its
// output vary by no more than the product of the scales so far, leaving aside what couplings add.
template <class T, class Number>
void require_resolved_biases(const Outline& outline, std::span<const Number> numbers) {
  double scale = 1;
  for (const std::size_t position : outline.top) {
    const LayerOutline& layer = outline.layers[position];
    double greatest = 1;
    std::span<const Number> bias;
    for (const NamedBlock& block :
         std::span(outline.blocks).subspan(layer.first_block, layer.block_count)) {
      const auto entries = numbers.subspan(block.offset, block.size());
      if (block.name == layer.path + ".bias") bias = entries;
      if (block.name.ends_with(".bias") || block.name.ends_with(".centre")) continue;
      for (int i = 0; i < block.size(); ++i) {
        const double entry = entries[static_cast<std::size_t>(i)];
        const bool is_logarithm =
            block.name.ends_with(".log_scale") ||
            (block.name.ends_with(".triangles") && i % (block.columns + 1) == 0);
        greatest =
            std::max(greatest, is_logarithm ? std::exp(std::min(entry, 7.0)) : std::abs(entry));
      }
    }
    scale *= greatest;
    for (std::size_t i = 0; i < bias.size() && is_finite(scale); ++i) {
      if (is_finite(bias[i]))
        require_resolution<T>(bias[i], scale, "layer ", layer.path, " (", layer.name, "), channel ",
                              i);
    }
  }
}

// Returns the stored numbers of a model, if it can hold them as T.
template <class T, class Number>
std::span<const Number> checked_for_rounding(const Outline& outline,
                                             std::span<const Number> numbers) {
  if constexpr (sizeof(T) < sizeof(Number)) {
    // A model that was stored in float always opens.
    const bool rounds =
        std::ranges::any_of(numbers, [](Number each) { return static_cast<T>(each) != each; });
    if (rounds) require_factors<T>(outline);
    for (const NamedBlock& block : outline.blocks) {
      for (const Number number : numbers.subspan(block.offset, block.size())) {
        if (!is_finite(number) || is_finite(static_cast<T>(number))) continue;
        fail("block ", block.name, ": expected a finite number in float, found ", number,
             "; use a model in double");
      }
    }
    const bool has_inverse = std::ranges::all_of(
        outline.top, [&](std::size_t each) { return outline.layers[each].injective.proved(); });
    if (rounds && has_inverse) require_resolved_biases<T>(outline, numbers);
    for (const NamedBlock& block : outline.blocks) {
      const auto ends = numbers.subspan(block.offset, block.size());
      const std::size_t half =
          rounds && block.holds == Holds::lows_then_highs ? ends.size() / 2 : 0;
      for (std::size_t i = 0; i < half; ++i) {
        if (ends[i] < ends[half + i])
          require_resolution<T>(ends[i], ends[half + i] - ends[i], "block ", block.name,
                                ", channel ", i);
      }
    }
    for (std::size_t position = 0; position < outline.layers.size(); ++position) {
      const LayerOutline& layer = outline.layers[position];
      const auto units = unit_blocks(outline, layer, numbers.data());
      const bool is_inverted = has_inverse && std::ranges::count(outline.top, position) > 0;
      for (std::size_t i = 0; i < units.centre.size(); ++i) {
        const Number centre = units.centre[i];
        const Number spread = units.spread[i % units.spread.size()];
        const bool is_exact = static_cast<T>(centre) == centre && static_cast<T>(spread) == spread;
        if (is_exact || !is_finite(centre) || !is_finite(spread) || spread <= 0) continue;
        require_resolution<T>(centre, deviation_after(layer, is_inverted, spread, units.ready[0]),
                              "layer ", layer.path, " (", layer.name, "), channel ", i);
      }
    }
  }
  return numbers;
}

}  // namespace leftinv::detail
