// Numbers as files store them, to and from C++ values, on a host of either byte order.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/half.hpp"

namespace leftinv::detail {

enum class ElementKind : std::uint8_t { boolean, natural, integer, ieee_float, brain_float };

struct ElementType {
  ElementKind kind;
  std::size_t size;  // in bytes: 1, 2, 4 or 8
  std::endian order = std::endian::little;
};

inline std::uint64_t unsigned_from(std::string_view bytes, std::endian order) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char byte = bytes[order == std::endian::big ? i : bytes.size() - 1 - i];
    bits = bits << 8U | static_cast<unsigned char>(byte);
  }
  return bits;
}

inline void append_little_endian(std::string& bytes, std::uint64_t bits, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) bytes += static_cast<char>(bits >> (8 * i));
}

inline double real_value(std::uint64_t bits, ElementType type) {
  const auto low = static_cast<std::uint32_t>(bits);
  if (type.kind == ElementKind::brain_float) return std::bit_cast<float>(low << 16U);
  if (type.size == 2) return from_half(static_cast<std::uint16_t>(bits));
  return type.size == 4 ? std::bit_cast<float>(low) : std::bit_cast<double>(bits);
}

// A floating T rounds. An integer T must hold the value exactly.
template <class T, class Stored>
T converted(Stored value, std::string_view place, std::size_t index) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    bool fits = false;
    if constexpr (std::is_floating_point_v<Stored>) {
      fits = value >= static_cast<Stored>(Limits::min()) &&
             value < std::ldexp(1.0, Limits::digits) && value == std::trunc(value);
    } else {
      fits = value > 0 ? static_cast<std::uint64_t>(value) <= std::uint64_t{Limits::max()}
                       : static_cast<std::int64_t>(value) >= std::int64_t{Limits::min()};
    }
    if (!fits) {
      fail(place, ", element ", index, ": expected a whole number from ", +Limits::min(), " to ",
           +Limits::max(), ", found ", value);
    }
  }
  return static_cast<T>(value);
}

// Messages number the elements from `first`.
template <class T>
std::vector<T> decode_elements(std::string_view bytes, ElementType type, std::string_view place,
                               std::size_t first = 0) {
  std::vector<T> values(bytes.size() / type.size);
  const std::size_t spare_bits = 64 - 8 * type.size;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t bits = unsigned_from(bytes.substr(i * type.size, type.size), type.order);
    switch (type.kind) {
      case ElementKind::boolean: values[i] = static_cast<T>(bits != 0); break;
      case ElementKind::natural: values[i] = converted<T>(bits, place, first + i); break;
      case ElementKind::integer:
        values[i] = converted<T>(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits, place,
                                 first + i);
        break;
      default: values[i] = converted<T>(real_value(bits, type), place, first + i);
    }
  }
  return values;
}

template <class T>
void append_element(std::string& bytes, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    append_little_endian(bytes, std::bit_cast<Bits>(value), sizeof(T));
  } else {
    append_little_endian(bytes, static_cast<std::uint64_t>(value), sizeof(T));
  }
}

}  // namespace leftinv::detail
