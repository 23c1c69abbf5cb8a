// The IDX format of MNIST and its relatives, plain or gzipped: two zero bytes, a type, a rank,
// big-endian 32-bit extents, and the elements in C order. Link with zlib.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/gzip_file.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv {

struct IdxArray {
  std::vector<std::size_t> shape;
  std::vector<std::uint8_t> bytes;
};

inline IdxArray read_idx(const std::filesystem::path& path) {
  detail::GzipFile file(path);
  const std::string magic = file.read(4, "header");
  if (!magic.starts_with(std::string_view("\0\0\x08", 3))) {
    detail::fail(path.string(), R"(: expected an IDX file of unsigned bytes, which begins with )",
                 R"("\x00\x00\x08", found )", detail::excerpt(magic.substr(0, 3)));
  }
  IdxArray array;
  array.shape.resize(static_cast<unsigned char>(magic[3]));
  for (std::size_t& extent : array.shape) {
    extent = detail::unsigned_from(file.read(4, "shape"), std::endian::big);
  }
  const std::size_t count = detail::element_count(array.shape, path.string());
  array.bytes = file.read<std::vector<std::uint8_t>>(count, "data");
  file.require_end();
  return array;
}

}  // namespace leftinv
