// Fashion-MNIST (Xiao, Rasul and Vollgraf 2017), as Debian's dataset-fashion-mnist installs it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <leftinv/base/batch.hpp>
#include <leftinv/io/idx.hpp>
#include <limits>
#include <string>

namespace examples {

inline constexpr const char* fashion_directory = "/usr/share/datasets/fashion-mnist";

using Images = leftinv::Batch<float, 784>;

// The first images of the part "train" or "t10k", gzipped or not, with pixels from 0 to 1.
inline Images fashion_images(const std::filesystem::path& directory, const std::string& part,
                             std::size_t most = std::numeric_limits<std::size_t>::max()) {
  std::filesystem::path path = directory / (part + "-images-idx3-ubyte");
  if (!std::filesystem::exists(path)) path += ".gz";
  const leftinv::IdxArray file = leftinv::read_idx(path);
  if (file.shape.size() != 3 || file.shape[0] == 0 || file.shape[1] != 28 || file.shape[2] != 28) {
    throw leftinv::Error(path.string() + ": expected images of 28 x 28, found the shape " +
                         leftinv::detail::shape_text(file.shape));
  }
  Images images(static_cast<Eigen::Index>(std::min(most, file.shape[0])), 784);
  std::transform(file.bytes.data(), file.bytes.data() + images.size(), images.data(),
                 [](float byte) { return byte / 255; });
  return images;
}

}  // namespace examples
