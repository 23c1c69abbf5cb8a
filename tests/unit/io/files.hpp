// What the tests of the file formats share: raw files, Python as a peer, and refusals.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "leftinv/base/error.hpp"
#include "support/scratch.hpp"

namespace leftinv::testing {

inline std::filesystem::path put(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

inline std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// Runs in the scratch folder, with NumPy imported as np. A failed assert gives false.
inline bool python(const Scratch& scratch, const std::string& script) {
  put(scratch.path("script.py"), "import numpy as np\n" + script);
  const std::string command =
      "cd '" + scratch.path().string() + "' && '" LEFTINV_PYTHON "' script.py";
  return std::system(command.c_str()) == 0;
}

}  // namespace leftinv::testing

#define CHECK_REFUSED(expression, message) \
  CHECK_THROWS_WITH_AS(static_cast<void>(expression), doctest::Contains(message), leftinv::Error)
