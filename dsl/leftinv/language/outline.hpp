// A network's type as run-time data: what tables, files and the model's arena are made from.
#pragma once

#include <cstddef>
#include <string>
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

inline std::string path_text(const Path& path, std::string prefix = {}) {
  for (int level = 0; level < path.depth; ++level) {
    prefix += (prefix.empty() ? "" : ".") + std::to_string(path.index[level]);
  }
  return prefix;
}

template <class F, Setting Outer>
std::vector<std::size_t> add_chain(Outline& outline, const std::string& prefix);

template <class P>
std::size_t add_layer(Outline& outline, const std::string& path) {
  using L = typename P::Layer;
  using Form = typename P::Form;
  const std::size_t position = outline.layers.size();
  LayerOutline& layer = outline.layers.emplace_back();
  layer.path = path;
  layer.name = L::name();
  layer.input = P::setting.input;
  layer.output = P::description.output;
  layer.injective = P::description.injective;
  layer.onto = P::description.onto;
  layer.wide_factor = P::description.wide_factor;
  layer.parameter_count = P::parameter_count;
  layer.context = P::setting.context;
  layer.first_block = outline.blocks.size();
  if constexpr (requires { Form::parametrisation; }) (layer.name += " ") += Form::parametrisation;
  if constexpr (requires { Form::start; }) layer.start = Form::start;
  for_each_block(P::blocks, [&](const char* name, const Block& block) {
    outline.blocks.push_back({block, path + "." + name});
  });
  layer.block_count = outline.blocks.size() - layer.first_block;
  if constexpr (requires { typename L::Inner; }) {
    auto inner = add_chain<typename L::Inner, L::inner_setting(P::setting)>(outline, path);
    outline.layers[position].inner = std::move(inner);
  }
  return position;
}

template <class F, Setting Outer>
std::vector<std::size_t> add_chain(Outline& outline, const std::string& prefix) {
  return [&]<class... Ps>(List<Ps...> /*placed*/) {
    [[maybe_unused]] const Path* path = analysis_of<F, Outer>.path;
    return std::vector<std::size_t>{add_layer<Ps>(outline, path_text(*path++, prefix))...};
  }(place<F, Outer>());
}

inline void assign_offsets(Outline& outline) {
  for (const bool trainable : {true, false}) {
    for (NamedBlock& block : outline.blocks) {
      if (block.trainable != trainable) continue;
      block.offset = outline.numbers;
      outline.numbers += static_cast<std::size_t>(block.size());
    }
    if (trainable) outline.parameters = outline.numbers;
  }
}

template <class F>
Outline make_outline() {
  Outline outline;
  outline.top = add_chain<F, alone<F>>(outline, {});
  outline.input = summary_of<F>.input;
  outline.output = summary_of<F>.output;
  outline.context_size = summary_of<F>.context_size;
  assign_offsets(outline);
  return outline;
}

}  // namespace leftinv::detail
