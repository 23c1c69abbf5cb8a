// Models as the tensors of a safetensors file. docs/model-files.md describes the format.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/half.hpp"
#include "leftinv/base/lines.hpp"
#include "leftinv/graph/stored_form.hpp"
#include "leftinv/io/stored_tensor.hpp"
#include "leftinv/runtime/block_checks.hpp"
#include "leftinv/runtime/file_names.hpp"
#include "leftinv/runtime/grid_file.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv::detail {

// The text that a file must match: a line for each layer that users write. Domains are left out,
// since a stronger prover may narrow them without changing the map.
inline std::string architecture_of(const Outline& outline) {
  std::string text;
  for (const LayerOutline& layer : outline.layers) {
    if (is_data_units(layer)) continue;
    text += layer.path + " " + layer.name + ": " + to_string(layer.input.with_domain({})) + " -> " +
            to_string(layer.output.with_domain({})) + "\n";
  }
  return text;
}

inline std::vector<std::size_t> stored_shape(const Block& block) {
  return {static_cast<std::size_t>(block.rows), static_cast<std::size_t>(block.columns)};
}

// A block that `halved` names is stored in half precision, if that loses nothing.
template <class T>
LEFTINV_SETUP TensorFile model_file(const Definition& model, const T* stored,
                                    const std::vector<std::string>& halved = {}) {
  TensorFile file;
  file.metadata = {{"format", "leftinv"},
                   {"format_version", "2"},
                   {"architecture", architecture_of(model.outline)}};
  for (const NamedBlock& block : model.outline.blocks) {
    if (block.size() == 0) continue;
    const std::span<const T> numbers(stored + block.offset, block.size());
    const bool is_half = std::ranges::count(halved, block.name) > 0 && are_halves(numbers);
    file.tensors[block.name] = is_half ? StoredTensor::of_halves(numbers, stored_shape(block))
                                       : StoredTensor::of<T>(numbers, stored_shape(block));
  }
  write_grid(model.grid, file);
  StoredTensor& graph = file.tensors[graph_tensor] = {"U8", {}, graph_bytes(model)};
  graph.shape = {graph.bytes.size()};
  return file;
}

// Version 1 has no buffers for Context and Units. Its models were trained on unscaled data, so they
// get centre 0 and spread 1, and count as ready.
inline void add_neutral_units(TensorFile& file, const Outline& outline) {
  for (const LayerOutline& layer : outline.layers) {
    if (!holds_units(layer)) continue;
    for (std::size_t i = 0; i < 3; ++i) {  // centre, spread and ready
      const NamedBlock& block = outline.blocks[layer.first_block + i];
      const std::vector<double> numbers(block.size(), block.name.ends_with(".centre") ? 0 : 1);
      if (!numbers.empty())
        file.tensors.try_emplace(block.name,
                                 StoredTensor::of<double>(numbers, stored_shape(block)));
    }
  }
}

inline int version_of(TensorFile& file, const std::string& place) {
  if (file.metadata["format"] != "leftinv") {
    fail(place,
         ": expected a model saved by leftinv, found a safetensors file without its metadata");
  }
  const std::string& stated = file.metadata["format_version"];
  if (stated != "1" && stated != "2") {
    fail(place, ": expected format version 1 or 2, found ", excerpt(stated),
         "; a newer file needs a newer leftinv");
  }
  return stated == "1" ? 1 : 2;
}

// Checks the header, adds the blocks that the file's version lacks, and returns that version.
inline int open_model_file(TensorFile& file, const Outline& outline, const std::string& place) {
  const int version = version_of(file, place);
  require_same_lines(architecture_of(outline), file.metadata["architecture"],
                     place + ", architecture");
  if (version == 1) add_neutral_units(file, outline);
  return version;
}

inline std::vector<std::string> halved_blocks(const TensorFile& file, const Outline& outline) {
  std::vector<std::string> names;
  for (const NamedBlock& block : outline.blocks) {
    const auto found = file.tensors.find(block.name);
    if (found != file.tensors.end() && found->second.dtype == "F16") names.push_back(block.name);
  }
  return names;
}

template <class T>
LEFTINV_SETUP std::vector<T> take_blocks(TensorFile& file, const Outline& outline,
                                         const std::string& place) {
  std::vector<T> stored;  // it grows with what the file really has
  for (const bool trainable : {true, false}) {
    for (const NamedBlock& block : outline.blocks) {
      if (block.size() == 0 || block.trainable != trainable) continue;
      const std::vector<T> numbers = take_tensor<T>(file, block.name, stored_shape(block), place);
      check_block<T>(block, numbers, place);
      stored.insert(stored.end(), numbers.begin(), numbers.end());
    }
  }
  return stored;
}

}  // namespace leftinv::detail
