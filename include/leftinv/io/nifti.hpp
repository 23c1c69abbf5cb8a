// A NIfTI-1 volume in one file, plain (.nii) or gzipped (.nii.gz). Link with zlib.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/gzip_file.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv {

// The axes are in the file's order reversed, as in (z, y, x), so the last one varies fastest. The
// file's orientation is not applied.
template <class T>
struct NiftiVolume {
  std::vector<std::size_t> shape;
  std::vector<double> spacing;  // of the voxels along each axis
  std::vector<T> values;        // with the file's slope and intercept applied
};

namespace detail {

inline ElementType nifti_type(int code, std::endian order, const std::string& place) {
  using enum ElementKind;
  switch (code) {
    case 2: return {natural, 1, order};
    case 4: return {integer, 2, order};
    case 8: return {integer, 4, order};
    case 16: return {ieee_float, 4, order};
    case 64: return {ieee_float, 8, order};
    case 256: return {integer, 1, order};
    case 512: return {natural, 2, order};
    case 768: return {natural, 4, order};
    case 1024: return {integer, 8, order};
    case 1280: return {natural, 8, order};
    default: fail(place, ", datatype: expected the code of integers or of reals, found ", code);
  }
}

}  // namespace detail

template <std::floating_point T = float>
NiftiVolume<T> read_nifti(const std::filesystem::path& path) {
  using detail::fail;
  constexpr std::size_t header_size = 348;
  const std::string place = path.string();
  detail::GzipFile file(path);
  const std::string header = file.read(header_size, "header");
  if (!header.ends_with(std::string_view("n+1\0", 4))) {
    fail(place, R"(: expected a NIfTI-1 volume in one file, with "n+1" at byte 344, found )",
         detail::excerpt(header.substr(344, 3)));
  }
  const bool is_little =
      detail::unsigned_from(header.substr(0, 4), std::endian::little) == header_size;
  const std::endian order = is_little ? std::endian::little : std::endian::big;
  const auto field = [&](std::size_t at, detail::ElementKind kind, std::size_t size) {
    return detail::decode_elements<double>(header.substr(at, size), {kind, size, order}, place)[0];
  };
  const auto whole = [&](std::size_t at) {
    return static_cast<int>(field(at, detail::ElementKind::integer, 2));
  };
  const auto real = [&](std::size_t at) { return field(at, detail::ElementKind::ieee_float, 4); };

  NiftiVolume<T> volume;
  const int rank = whole(40);
  if (rank < 1 || rank > 7) fail(place, ", dim: expected 1 to 7 axes, found ", rank);
  for (auto axis = static_cast<std::size_t>(rank); axis > 0; --axis) {
    const int extent = whole(40 + 2 * axis);
    if (extent < 1) fail(place, ", dim ", axis, ": expected a positive extent, found ", extent);
    volume.shape.push_back(extent);
    volume.spacing.push_back(real(76 + 4 * axis));
  }
  const detail::ElementType type = detail::nifti_type(whole(70), order, place);
  const double offset = real(108);
  if (!detail::is_finite(offset) || offset < 0 || offset > 1e9)
    fail(place, ", vox_offset: expected a number from 0 to 1e9, found ", offset);
  // The standard reads an offset below 352 as 352.
  file.read(std::max(static_cast<std::size_t>(offset), header_size + 4) - header_size,
            "extensions");
  const std::size_t count = detail::element_count(volume.shape, place);
  volume.values = detail::decode_elements<T>(file.read(count * type.size, "data"), type, place);
  file.require_end();
  if (const double slope = real(112); detail::is_finite(slope) && slope != 0) {
    const double intercept = detail::is_finite(real(116)) ? real(116) : 0;
    for (T& value : volume.values) value = static_cast<T>(slope * value + intercept);
  }
  return volume;
}

}  // namespace leftinv
