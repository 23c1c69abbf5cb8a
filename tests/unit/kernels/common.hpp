// What the tests of kernels share.
#pragma once

#include <doctest/doctest.h>
#include <leftinv/kernels.hpp>

#include <algorithm>
#include <string>

#include "leftinv/io/npy.hpp"
#include "support/keys.hpp"
#include "support/numbers.hpp"

namespace leftinv::testing {

// A vector becomes one column.
inline RowMatrix kernel_key(const std::string& name, const char* folder = "kernels") {
  const NpyArray<double> array = read_npy<double>(key_path(folder) / (name + ".npy"));
  const auto size = static_cast<Eigen::Index>(array.values.size());
  const auto columns = static_cast<Eigen::Index>(array.shape.size() == 2 ? array.shape[1] : 1);
  return Eigen::Map<const RowMatrix>(array.values.data(), size / columns, columns);
}

inline void check_key(const std::string& name, const RowMatrix& found, double tolerance = 1e-11,
                      const char* folder = "kernels") {
  CAPTURE(name);
  const RowMatrix expected = kernel_key(name, folder);
  CHECK(largest_gap(found, expected) <= tolerance * std::max(1.0, expected.cwiseAbs().maxCoeff()));
}

inline RowMatrix learning_key(const std::string& name) { return kernel_key(name, "learning"); }

inline void check_learning_key(const std::string& name, const RowMatrix& found, double tolerance) {
  check_key(name, found, tolerance, "learning");
}

inline double relative_gap(const RowMatrix& found, const RowMatrix& expected) {
  return largest_gap(found, expected) / expected.cwiseAbs().maxCoeff();
}

inline void check_kernel_keys(const std::string& name, const AnyKernel& kernel) {
  const RowMatrix x = kernel_key("X");
  check_key(name + "_XX", gram(kernel, x));
  check_key(name + "_YX", gram(kernel, kernel_key("Y"), x));
  CHECK_FALSE(kernel.approximate());
}

}  // namespace leftinv::testing
