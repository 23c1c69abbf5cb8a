// Reading and writing safetensors files.
#pragma once

#include <filesystem>
#include <string>

#include "leftinv/base/linkage.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

// A file that torch.save wrote.
struct FoundPickle : Error {
  using Error::Error;
};

inline std::string python_literal(const std::string& text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

TensorFile read_safetensors(const std::filesystem::path& path);

// The file is replaced atomically.
void write_safetensors(const std::filesystem::path& path, const TensorFile& contents);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/io/bodies/safetensors.hpp"
#endif
