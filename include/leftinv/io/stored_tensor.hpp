// Named tensors as a safetensors file holds them: little-endian, in C order.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/half.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv::detail {

inline ElementType element_type_of_dtype(std::string_view dtype, std::string_view place) {
  struct Known {
    std::string_view dtype;
    ElementType type;
  };
  using enum ElementKind;
  static constexpr std::array<Known, 13> table{{{"F64", {ieee_float, 8}},
                                                {"F32", {ieee_float, 4}},
                                                {"F16", {ieee_float, 2}},
                                                {"BF16", {brain_float, 2}},
                                                {"I64", {integer, 8}},
                                                {"I32", {integer, 4}},
                                                {"I16", {integer, 2}},
                                                {"I8", {integer, 1}},
                                                {"U64", {natural, 8}},
                                                {"U32", {natural, 4}},
                                                {"U16", {natural, 2}},
                                                {"U8", {natural, 1}},
                                                {"BOOL", {boolean, 1}}}};
  for (const Known& known : table) {
    if (known.dtype == dtype) return known.type;
  }
  fail(place, ": expected the dtype F64, F32, F16, BF16, I8 to I64, U8 to U64 or BOOL, found ",
       excerpt(dtype));
}

inline std::string tensor_place(const std::string& file, std::string_view tensor) {
  return file + ", tensor " + excerpt(tensor);
}

struct StoredTensor {
  std::string dtype;
  std::vector<std::size_t> shape;
  std::string bytes;

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    const std::string place = "a tensor of shape " + shape_text(shape);
    require_size(bytes.size(), place);
    return decode_elements<T>(bytes, element_type_of_dtype(dtype, place), place);
  }

  template <class T>
    requires std::same_as<T, float> || std::same_as<T, double>
  static StoredTensor of(std::span<const T> numbers, std::vector<std::size_t> extents) {
    StoredTensor tensor{std::same_as<T, float> ? "F32" : "F64", std::move(extents), {}};
    tensor.require_size(numbers.size_bytes(), "a new tensor");
    tensor.bytes.reserve(numbers.size_bytes());
    for (const T number : numbers) append_element(tensor.bytes, number);
    return tensor;
  }

  // Each number is rounded to the nearest half.
  template <class T>
  static StoredTensor of_halves(std::span<const T> numbers, std::vector<std::size_t> extents) {
    StoredTensor tensor{"F16", std::move(extents), {}};
    tensor.require_size(2 * numbers.size(), "a new tensor");
    tensor.bytes.reserve(2 * numbers.size());
    for (const T number : numbers)
      append_element(tensor.bytes, to_half(static_cast<float>(number)));
    return tensor;
  }

  void require_size(std::size_t size, std::string_view place) const {
    const std::size_t needed =
        element_count(shape, place) * element_type_of_dtype(dtype, place).size;
    if (size != needed) {
      fail(place, ": expected ", needed, " bytes for ", dtype, " of shape ", shape_text(shape),
           ", found ", size);
    }
  }
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;
};

// Removes what it reads.
template <class T>
std::vector<T> take_tensor(TensorFile& file, const std::string& name,
                           const std::vector<std::size_t>& shape, const std::string& place) {
  const auto node = file.tensors.extract(name);
  if (node.empty()) fail(place, ": expected the tensor ", name, ", found none");
  if (node.mapped().shape != shape)
    fail(place, ", tensor ", name, ": expected the shape ", shape_text(shape), ", found ",
         shape_text(node.mapped().shape));
  return node.mapped().template values<T>();
}

}  // namespace leftinv::detail
