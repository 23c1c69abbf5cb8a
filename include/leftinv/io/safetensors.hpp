// Reading and writing safetensors files.
#pragma once

#include <filesystem>

#include "leftinv/base/linkage.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

TensorFile read_safetensors(const std::filesystem::path& path);

// The file is replaced atomically.
void write_safetensors(const std::filesystem::path& path, const TensorFile& contents);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/io/bodies/safetensors.hpp"
#endif
