// The bodies of runtime/files.hpp.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/io/safetensors.hpp"
#include "leftinv/runtime/files.hpp"
#include "leftinv/runtime/model_file.hpp"

namespace leftinv::detail {

template <class T>
LEFTINV_SETUP void save_network(const Network<T>& network, const std::filesystem::path& path,
                                const TensorFile* beside) {
  TensorFile file = model_file(network.definition(), network.stored().data(), network.halved());
  if (beside != nullptr) {
    file.metadata.insert(beside->metadata.begin(), beside->metadata.end());
    file.tensors.insert(beside->tensors.begin(), beside->tensors.end());
  }
  write_safetensors(path, file);
}

inline void require_no_other_tensor(const TensorFile& file) {
  for (const auto& entry : file.tensors) {
    const std::string& name = entry.first;
    if (name != graph_tensor && !name.starts_with("training.") && !name.starts_with(probe_prefix))
      fail("expected only the model's tensors, found ", excerpt(name));
  }
}

auto naming_the_file(const std::string& place, const auto& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(place, ": ", error.what());
  }
}

LEFTINV_SETUP LEFTINV_BODY std::vector<std::string> read_model(
    const std::filesystem::path& path, const ChainData& chain,
    const std::function<void(const Grid&, std::span<const double>)>& make) {
  const Outline outline = outline_of(chain);
  const std::string place = path.string();
  TensorFile file = read_safetensors(path);
  open_model_file(file, outline, place);
  std::vector<std::string> halved = halved_blocks(file, outline);
  const std::vector<double> stored = take_blocks<double>(file, outline, place);
  naming_the_file(place, [&] {
    const Grid grid = outline.input.kind == Space::Kind::field ? take_grid(file) : Grid{};
    require_no_other_tensor(file);
    make(grid, stored);
  });
  return halved;
}

LEFTINV_SETUP inline std::shared_ptr<Definition> take_definition(TensorFile& file,
                                                                 std::size_t memory) {
  std::size_t bytes = 0;
  for (const auto& entry : file.tensors) bytes += entry.second.bytes.size();
  const auto graph = file.tensors.extract(graph_tensor);
  if (graph.empty() || graph.mapped().dtype != "U8")
    fail("expected the tensor ", graph_tensor, " of bytes, found none");
  const auto definition = std::make_shared<Definition>(read_graph(graph.mapped().bytes));
  constexpr std::size_t mebibyte = 1 << 20;
  definition->memory_limit = memory > 0 ? memory : 256 * mebibyte + 64 * bytes;
  if (definition->outline.input.kind == Space::Kind::field) definition->grid = take_grid(file);
  validate(*definition);
  return definition;
}

template <class T>
LEFTINV_SETUP Network<T> read_any_model(const std::filesystem::path& path, std::size_t memory,
                                        TensorFile* beside) {
  const std::string place = path.string();
  try {
    TensorFile file = read_safetensors(path);
    if (version_of(file, place) == 1) {
      fail(place,
           ": expected format version 2, which holds the model's graph, found version 1. Upgrade "
           "the file once, in a program that knows its type F and its precision T: "
           "save(load<F, T>(path), new_path)");
    }
    const auto definition = naming_the_file(place, [&] { return take_definition(file, memory); });
    open_model_file(file, definition->outline, place);
    const std::vector<std::string> halved = halved_blocks(file, definition->outline);
    const std::vector<double> stored = take_blocks<double>(file, definition->outline, place);
    return naming_the_file(place, [&] {
      require_no_other_tensor(file);
      Network<T> network(definition, std::span(stored));
      network.set_halved(halved);
      definition->memory_limit = Definition{}.memory_limit;  // training may need far more
      if (beside != nullptr) *beside = std::move(file);
      return network;
    });
  } catch (const std::bad_alloc&) {
    fail(place, ": expected a model that fits in memory, found one that does not");
  }
}

}  // namespace leftinv::detail
