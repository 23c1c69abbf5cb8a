// A network's type as run-time data: what tables, files and the model's arena are made from.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/language/analysis.hpp"
#include "leftinv/language/blocks.hpp"
#include "leftinv/language/placement.hpp"

namespace leftinv::detail {

struct NamedBlock : Block {
  std::string name;        // "1.0.weight"
  std::size_t offset = 0;  // in the arena: parameters in order, then buffers
};

struct LayerOutline {
  std::string path;  // "1.0"
  std::string name;  // with its parametrisation; files record it
  Space input;
  Space output;
  Fact injective;
  Fact onto;
  Stretch stretch;
  bool has_trained_end = false;
  double wide_factor = 0;
  long parameter_count = 0;
  int context = 0;
  Start start = Start::as_filled;
  std::size_t first_block = 0;
  std::size_t block_count = 0;
  std::vector<std::size_t> inner;  // positions in Outline::layers
};

struct Outline {
  std::vector<LayerOutline> layers;  // each is followed by those inside it
  std::vector<std::size_t> top;      // positions of the outermost ones
  std::vector<NamedBlock> blocks;
  Space input;
  Space output;
  int context_size = 0;
  std::size_t parameters = 0;
  std::size_t numbers = 0;
};

[[gnu::cold, gnu::noinline]] inline std::string path_text(const Path& path,
                                                          std::string prefix = {}) {
  for (int level = 0; level < path.depth; ++level) {
    prefix += (prefix.empty() ? "" : ".") + std::to_string(path.index[level]);
  }
  return prefix;
}

// What an outline says of a placed layer, as constant data. So no code is compiled for each place.
struct LayerData {
  std::string (*name)();
  const char* parametrisation;  // or null
  Start start;
  const Setting* setting;
  const Description* description;
  long parameter_count;
  std::span<const Block> blocks;
  const char* const* block_names;
  std::span<const LayerData* const> inner;
  const Path* inner_paths;
};

template <class L>
[[gnu::cold]] std::string name_of_layer() {
  return L::name();
}

template <class P>
struct DataOf;

template <class Placements>
inline constexpr std::array<const LayerData*, 0> data_of_all{};
template <class... Ps>
inline constexpr std::array<const LayerData*, sizeof...(Ps)> data_of_all<List<Ps...>>{
    &DataOf<Ps>::data...};

template <class P>
struct DataOf {
  using L = typename P::Layer;
  using Form = typename P::Form;

  static constexpr auto listed = [] {
    constexpr std::size_t count = sizeof(P::blocks) / sizeof(Block);
    std::pair<std::array<Block, count>, std::array<const char*, count>> all{};
    std::size_t i = 0;
    for_each_block(P::blocks, [&](const char* name, const Block& block) {
      all.first[i] = block;
      all.second[i++] = name;
    });
    return all;
  }();

  static constexpr LayerData data = [] {
    LayerData all{&name_of_layer<L>,
                  nullptr,
                  Start::as_filled,
                  &P::setting,
                  &P::description,
                  P::parameter_count,
                  listed.first,
                  listed.second.data(),
                  data_of_all<typename P::Inner>,
                  nullptr};
    if constexpr (requires { Form::parametrisation; }) all.parametrisation = Form::parametrisation;
    if constexpr (requires { Form::start; }) all.start = Form::start;
    if constexpr (requires { typename L::Inner; })
      all.inner_paths = analysis_of<typename L::Inner, L::inner_setting(P::setting)>.path;
    return all;
  }();
};

// Returns their positions.
[[gnu::cold]] inline std::vector<std::size_t> add_layers(Outline& outline,
                                                         std::span<const LayerData* const> layers,
                                                         const Path* paths,
                                                         const std::string& prefix) {
  std::vector<std::size_t> positions;
  for (const LayerData* data : layers) {
    positions.push_back(outline.layers.size());
    const std::string path = path_text(*paths++, prefix);
    LayerOutline& layer = outline.layers.emplace_back();
    layer.path = path;
    layer.name = data->name();
    if (data->parametrisation != nullptr) (layer.name += " ") += data->parametrisation;
    layer.input = data->setting->input;
    layer.output = data->description->output;
    if (layer.output.is_uniform()) layer.output.runs = {};
    layer.injective = data->description->injective;
    layer.onto = data->description->onto;
    layer.stretch = data->description->stretch;
    layer.has_trained_end = data->description->has_trained_end;
    layer.wide_factor = data->description->wide_factor;
    layer.parameter_count = data->parameter_count;
    layer.context = data->setting->context;
    layer.start = data->start;
    layer.first_block = outline.blocks.size();
    layer.block_count = data->blocks.size();
    for (std::size_t i = 0; i < data->blocks.size(); ++i)
      outline.blocks.push_back({data->blocks[i], path + "." + data->block_names[i]});
    auto inner = add_layers(outline, data->inner, data->inner_paths, path);
    outline.layers[positions.back()].inner = std::move(inner);
  }
  return positions;
}

[[gnu::cold]] inline void assign_offsets(Outline& outline) {
  for (const bool trainable : {true, false}) {
    for (NamedBlock& block : outline.blocks) {
      if (block.trainable != trainable) continue;
      block.offset = outline.numbers;
      outline.numbers += static_cast<std::size_t>(block.size());
    }
    if (trainable) outline.parameters = outline.numbers;
  }
}

struct ChainData {
  const Summary* summary;
  std::span<const LayerData* const> layers;
  const Path* paths;
};

template <class F>
inline constexpr ChainData chain_data{&summary_of<F>, data_of_all<decltype(place<F, alone<F>>())>,
                                      analysis_of<F, alone<F>>.path};

[[gnu::cold]] inline Outline outline_of(const ChainData& chain) {
  Outline outline;
  outline.top = add_layers(outline, chain.layers, chain.paths, {});
  outline.input = chain.summary->input;
  outline.output = chain.summary->output;
  outline.context_size = chain.summary->context_size;
  assign_offsets(outline);
  return outline;
}

template <class F>
Outline make_outline() {
  return outline_of(chain_data<F>);
}

}  // namespace leftinv::detail
