// Fashion-MNIST for classification.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>

#include "kernels/trials.hpp"
#include "support/fashion.hpp"

namespace examples {

// The first images of the part "train" or "t10k", over 255, with one-hot targets.
inline Labelled fashion_classes(const std::filesystem::path& folder, const std::string& part,
                                std::size_t count) {
  const Images images = fashion_images(folder, part, count);
  std::filesystem::path path = folder / (part + "-labels-idx1-ubyte");
  if (!std::filesystem::exists(path)) path += ".gz";
  const leftinv::IdxArray labels = leftinv::read_idx(path);
  const auto is_class = [](int label) { return label < 10; };
  if (labels.shape.size() != 1 || std::ssize(labels.bytes) < images.rows() ||
      !std::all_of(labels.bytes.begin(), labels.bytes.end(), is_class)) {
    throw leftinv::Error(path.string() + ": expected a label from 0 to 9 for each image");
  }
  Labelled set{images.cast<double>(), leftinv::RowMatrix::Zero(images.rows(), 10)};
  for (Eigen::Index i = 0; i < images.rows(); ++i) set.targets(i, labels.bytes[i]) = 1;
  return set;
}

// The same with pixels of mean 0 and variance 1 over the training set.
inline Labelled standard_fashion(const std::filesystem::path& folder, const std::string& part,
                                 std::size_t count) {
  Labelled set = fashion_classes(folder, part, count);
  set.inputs = (set.inputs.array() - 0.286) / 0.353;
  return set;
}

// The first images of each set, less the mean training image.
struct FashionClasses {
  Labelled train;
  Labelled test;

  FashionClasses(const std::filesystem::path& folder, std::size_t count)
      : train(fashion_classes(folder, "train", count)),
        test(fashion_classes(folder, "t10k", count)) {
    const Eigen::RowVectorXd mean = train.inputs.colwise().mean();
    train.inputs.rowwise() -= mean;
    test.inputs.rowwise() -= mean;
  }
};

}  // namespace examples
