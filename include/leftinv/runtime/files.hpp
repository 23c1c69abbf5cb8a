// Saving and loading networks.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv::detail {

struct TensorFile;

// `beside` may add metadata, and tensors whose names begin with "training." or "probes.". The file
// is replaced atomically.
template <class T>
void save_network(const Network<T>& network, const std::filesystem::path& path,
                  const TensorFile* beside = nullptr);

// Calls make(grid, numbers) for a file of those layers, and puts the path before its errors.
// Returns the names of the blocks that the file has in half precision.
std::vector<std::string> read_model(
    const std::filesystem::path& path, const ChainData& chain,
    const std::function<void(const Grid&, std::span<const double>)>& make);

// From the file's own graph. A `memory` of 0 is the default limit. `beside` gets the file's
// metadata, and the tensors that are no part of the model.
template <class T>
Network<T> read_any_model(const std::filesystem::path& path, std::size_t memory,
                          TensorFile* beside = nullptr);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/files.hpp"
#endif
