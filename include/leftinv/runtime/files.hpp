// Saving and loading networks.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv::detail {

struct TensorFile;

// `beside` may add tensors whose names begin with "training.". The file is replaced atomically.
template <class T>
void save_network(const Network<T>& network, const std::filesystem::path& path,
                  const TensorFile* beside = nullptr);

// Calls make(grid, numbers) for a file of those layers, and puts the path before its errors.
void read_model(const std::filesystem::path& path, const ChainData& chain,
                const std::function<void(const Grid&, std::span<const double>)>& make);

// From the file's own graph. A `memory` of 0 is the default limit.
template <class T>
Network<T> read_any_model(const std::filesystem::path& path, std::size_t memory);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/files.hpp"
#endif
