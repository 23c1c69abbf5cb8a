// The header of a .npy file: a magic string, a version, a length, and a Python literal such as
//   {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::size_t max_npy_header = 65'535;

struct NpyHeader {
  ElementType type;
  bool fortran_order;
  std::vector<std::size_t> shape;
  bool is_complex;  // then an element is two numbers of that type
};

class NpyLiteral {
 public:
  NpyLiteral(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  NpyHeader parse() {
    std::optional<ElementType> type;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::size_t>> shape;
    require("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      require(":");
      if (key == "descr" && !type) {
        type = element_type();
      } else if (key == "fortran_order" && !fortran_order) {
        fortran_order = truth();
      } else if (key == "shape" && !shape) {
        shape = extents();
      } else {
        refuse("the keys descr, fortran_order and shape, once each", key);
      }
      if (!take(",") && !rest_.starts_with('}')) refuse("a comma", rest_);
    }
    skip_space();
    if (!rest_.empty()) refuse("only padding after the dictionary", rest_);
    if (!type || !fortran_order || !shape) {
      fail(file_, ", header: expected the keys descr, fortran_order and shape, found only some");
    }
    return {*type, *fortran_order, std::move(*shape), is_complex_};
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void require(std::string_view token) {
    if (!take(token)) refuse(excerpt(token), rest_);
  }

  std::string_view quoted() {
    const bool single = take("'");
    if (!single && !take("\"")) refuse("a quoted string", rest_);
    const std::size_t length = rest_.find(single ? '\'' : '"');
    if (length == std::string_view::npos) refuse("a closing quote", rest_);
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  bool truth() {
    if (take("True")) return true;
    if (take("False")) return false;
    refuse("True or False", rest_);
  }

  std::vector<std::size_t> extents() {
    std::vector<std::size_t> shape;
    require("(");
    while (!take(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc{}) refuse("a natural number below 2^64 in the shape", rest_);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      take("L");  // Python 2 marked long integers
      if (!take(",") && !rest_.starts_with(')')) refuse("a comma", rest_);
    }
    return shape;
  }

  ElementType element_type() {
    if (take("[")) {
      fail(file_, ": expected an array of numbers, found one with named fields; convert it with ",
           "numpy.lib.recfunctions.structured_to_unstructured");
    }
    const std::string_view descr = quoted();
    if (descr.size() >= 3 && std::string_view("<>|=").find(descr[0]) != std::string_view::npos) {
      std::endian order = std::endian::native;
      if (descr[0] == '<') order = std::endian::little;
      if (descr[0] == '>') order = std::endian::big;
      is_complex_ = descr.substr(1) == "c8" || descr.substr(1) == "c16";
      if (is_complex_) return {ElementKind::ieee_float, descr[2] == '8' ? 4U : 8U, order};
      const auto size = static_cast<std::size_t>(descr.size() == 3 ? descr[2] - '0' : 0);
      const bool wide = size == 2 || size == 4 || size == 8;
      if (descr[1] == 'f' && wide) return {ElementKind::ieee_float, size, order};
      if (descr[1] == 'i' && (wide || size == 1)) return {ElementKind::integer, size, order};
      if (descr[1] == 'u' && (wide || size == 1)) return {ElementKind::natural, size, order};
      if (descr[1] == 'b' && size == 1) return {ElementKind::boolean, size, order};
    }
    fail(file_, ": expected float, integer or bool elements of at most 8 bytes, found the dtype ",
         excerpt(descr), "; convert the array with astype(float)");
  }

  [[noreturn]] void refuse(std::string_view expected, std::string_view found) const {
    fail(file_, ", header: expected ", expected, ", found ", excerpt(found));
  }

  std::string_view rest_;
  std::string file_;
  bool is_complex_ = false;
};

inline void require_real(const NpyHeader& header, const std::string& place) {
  if (header.is_complex) fail(place, ": expected real numbers, found complex ones");
}

// Version 1 has a 2-byte length and later ones 4. Version 3 allows UTF-8, in field names only.
inline NpyHeader read_npy_header(InputFile& file) {
  const std::string magic = file.read(npy_magic.size(), "header");
  if (magic.starts_with("PK")) {
    fail(file.name(), ": expected a .npy file, found a zip archive such as .npz; unzip it first");
  }
  if (magic != npy_magic) {
    fail(file.name(), R"(: expected a .npy file, which begins with "\x93NUMPY", found )",
         excerpt(magic));
  }
  const std::string version = file.read(2, "header");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail(file.name(), ": expected .npy version 1.0, 2.0 or 3.0, found ", +version[0], ".",
         +version[1]);
  }
  const std::uint64_t length =
      unsigned_from(file.read(version[0] == 1 ? 2 : 4, "header"), std::endian::little);
  if (length > max_npy_header) {
    fail(file.name(), ": expected a header of at most ", max_npy_header, " bytes, found ", length);
  }
  return NpyLiteral(file.read(length, "header"), file.name()).parse();
}

// Version 1.0, padded so that the data begins at a multiple of 64 bytes.
template <class T>
std::string npy_header_for(const std::vector<std::size_t>& shape) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "a .npy element has at most 8 bytes");
  char kind = std::is_signed_v<T> ? 'i' : 'u';
  if (std::is_floating_point_v<T>) kind = 'f';
  if (std::is_same_v<T, bool>) kind = 'b';
  std::string literal = std::string("{'descr': '") + (sizeof(T) == 1 ? '|' : '<') + kind +
                        std::to_string(sizeof(T)) +
                        "', 'fortran_order': False, 'shape': " + shape_text(shape) + ", }";
  std::string header = std::string(npy_magic) + '\1' + '\0';
  literal.append(63 - (header.size() + 2 + literal.size()) % 64, ' ').push_back('\n');
  append_little_endian(header, literal.size(), 2);
  return header + literal;
}

}  // namespace leftinv::detail
