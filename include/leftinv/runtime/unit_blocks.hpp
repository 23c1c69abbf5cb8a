// The buffers in which ActNorm, Context and Units keep the units of the data.
#pragma once

#include <cstddef>
#include <span>

#include "leftinv/language/outline.hpp"

namespace leftinv::detail {

inline bool is_context(const LayerOutline& layer) { return layer.name.starts_with("Context<"); }
inline bool is_data_units(const LayerOutline& layer) { return layer.name == "Units"; }

// These two layers have no parameters, only the mean and the spread of the user's numbers.
inline bool holds_units(const LayerOutline& layer) {
  return is_context(layer) || is_data_units(layer);
}

// The buffer `ready` is 0 in a new layer. Once the layer is set it is 1, or this number for an
// ActNorm that was set to standardise its input.
inline constexpr int set_from_input = 2;

// All are empty for a layer that has none.
template <class Number>
struct UnitBlocks {
  std::span<Number> centre;  // of each channel
  std::span<Number> spread;  // of each channel, or one for all
  std::span<Number> ready;

  [[nodiscard]] bool are_new() const { return !ready.empty() && ready[0] == 0; }
};

template <class Number>
UnitBlocks<Number> unit_blocks(const Outline& outline, const LayerOutline& layer, Number* stored) {
  const auto block = [&](const char* name) {
    for (std::size_t i = layer.first_block; i < layer.first_block + layer.block_count; ++i) {
      const NamedBlock& each = outline.blocks[i];
      if (each.name == layer.path + name) return std::span(stored + each.offset, each.size());
    }
    return std::span<Number>();
  };
  if (layer.start != Start::standardising && !is_context(layer)) return {};
  const UnitBlocks<Number> units{block(".centre"), block(".spread"), block(".ready")};
  return units.centre.empty() || units.spread.empty() || units.ready.empty() ? UnitBlocks<Number>{}
                                                                             : units;
}

}  // namespace leftinv::detail
