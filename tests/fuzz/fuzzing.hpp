// What the fuzz targets share. A reader may refuse its input with leftinv::Error; any other
// exception, a sanitizer's report or a failed `require` is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "leftinv/base/error.hpp"

namespace leftinv::fuzzing {

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", claim);
  std::abort();
}

// The name of a file in memory with these bytes. Each call replaces the last one's.
inline std::filesystem::path as_file(const std::uint8_t* bytes, std::size_t size) {
  static const int file = memfd_create("input", 0);
  const auto length = static_cast<ssize_t>(size);
  require(pwrite(file, bytes, size, 0) == length && ftruncate(file, length) == 0,
          "the input is written");
  return "/proc/self/fd/" + std::to_string(file);
}

template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline std::size_t product(const auto& shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

}  // namespace leftinv::fuzzing
