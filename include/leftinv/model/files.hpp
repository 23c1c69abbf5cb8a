// Models as safetensors files. docs/model-files.md describes the format.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/io/safetensors.hpp"
#include "leftinv/runtime/grid_file.hpp"
#include "leftinv/base/lines.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv {
namespace detail {

// A line for each layer that users write. Domains are left out: they are what can be proved, not
// what is computed.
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

// In the lowest version that holds the model.
template <class T>
LEFTINV_SETUP TensorFile model_file(const Compiled& model, const T* stored) {
  const bool needs_2 = std::ranges::any_of(model.outline.layers, [&](const LayerOutline& layer) {
    const std::span<const T> ready = unit_blocks(model.outline, layer, stored).ready;
    return !ready.empty() && (holds_units(layer) || ready[0] == set_from_input);
  });
  TensorFile file;
  file.metadata = {{"format", "leftinv"},
                   {"format_version", needs_2 ? "2" : "1"},
                   {"architecture", architecture_of(model.outline)}};
  for (const NamedBlock& block : model.outline.blocks) {
    if (block.size() == 0) continue;
    file.tensors[block.name] =
        StoredTensor::of<T>(std::span(stored + block.offset, block.size()), stored_shape(block));
  }
  write_grid(model.grid, file);
  return file;
}

// Version 1 has no buffers for Context and Units. Its models have learned in the units of their
// data, and go on in them.
inline void add_neutral_units(TensorFile& file, const Outline& outline) {
  for (const LayerOutline& layer : outline.layers) {
    for (std::size_t i = 0; holds_units(layer) && i < 3; ++i) {
      const NamedBlock& block = outline.blocks[layer.first_block + i];
      const std::vector<double> numbers(block.size(), block.name.ends_with(".centre") ? 0 : 1);
      if (!numbers.empty())
        file.tensors.try_emplace(block.name,
                                 StoredTensor::of<double>(numbers, stored_shape(block)));
    }
  }
}

// Checks the header, adds the blocks that the file's version lacks, and returns that version.
inline int open_model_file(TensorFile& file, const Outline& outline, const std::string& place) {
  if (file.metadata["format"] != "leftinv") {
    fail(place,
         ": expected a model saved by leftinv, found a safetensors file without its metadata");
  }
  const std::string& stated = file.metadata["format_version"];
  if (stated != "1" && stated != "2") {
    fail(place, ": expected format version 1 or 2, found ", excerpt(stated),
         "; a newer file needs a newer leftinv");
  }
  const int version = stated == "1" ? 1 : 2;
  require_same_lines(architecture_of(outline), file.metadata["architecture"],
                     place + ", architecture");
  if (version == 1) add_neutral_units(file, outline);
  return version;
}

// Removes what it reads.
template <class T>
std::vector<T> take_tensor(TensorFile& file, const std::string& name,
                           const std::vector<std::size_t>& shape, const std::string& place) {
  const auto node = file.tensors.extract(name);
  if (node.empty()) fail(place, ": expected the tensor ", name, ", found none");
  if (node.mapped().shape != shape)
    fail(place, ", tensor ", name, ": expected the shape ", shape_text(shape), ", found ",
         shape_text(node.mapped().shape));
  return node.mapped().template values<T>();
}

template <class T>
LEFTINV_SETUP std::vector<T> take_blocks(TensorFile& file, const Outline& outline,
                                         const std::string& place) {
  std::vector<T> stored(outline.numbers);
  for (const NamedBlock& block : outline.blocks) {
    if (block.size() == 0) continue;
    const std::vector<T> numbers = take_tensor<T>(file, block.name, stored_shape(block), place);
    check_block<T>(block, numbers, place);
    std::copy(numbers.begin(), numbers.end(), stored.data() + block.offset);
  }
  return stored;
}

}  // namespace detail

// The file is replaced atomically.
template <class F, class T>
void save(const Model<F, T>& model, const std::filesystem::path& path) {
  const detail::Network<T>& network = detail::Access::network(model);
  detail::write_safetensors(path, detail::model_file(network.compiled(), network.stored().data()));
}

// Numbers are rounded to T if the file has wider ones, unless the model would not survive that.
template <class F, class T = float>
Model<F, T> load(const std::filesystem::path& path) {
  const std::string place = path.string();
  const detail::Outline outline = detail::make_outline<F>();
  detail::TensorFile file = detail::read_safetensors(path);
  detail::open_model_file(file, outline, place);
  const std::vector<double> stored = detail::take_blocks<double>(file, outline, place);
  try {
    const Grid grid = input_space<F>.kind == Space::Kind::field ? detail::take_grid(file) : Grid{};
    for (const auto& entry : file.tensors) {
      if (!entry.first.starts_with("training."))
        detail::fail("expected only the model's tensors, found ", detail::excerpt(entry.first));
    }
    return detail::Access::make<Model<F, T>>(grid, std::span(stored));
  } catch (const Error& error) {
    detail::fail(place, ": ", error.what());
  }
}

}  // namespace leftinv
