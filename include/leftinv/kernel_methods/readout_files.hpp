// Fitted readouts as safetensors files, in double.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/io/safetensors.hpp"
#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/feature_sums.hpp"

namespace leftinv {
namespace detail {

inline constexpr const char* expansion_format = "leftinv kernel expansion 1";
inline constexpr const char* moved_expansion_format = "leftinv kernel expansion 2";  // with origin
inline constexpr const char* readout_format = "leftinv linear readout 1";

inline StoredTensor stored_matrix(const RowMatrix& matrix) {
  return StoredTensor::of(
      std::span(matrix.data(), static_cast<std::size_t>(matrix.size())),
      {static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols())});
}

// The kernel's values between the first few centres. They tell apart kernels of one name, such as
// those whose front ends have other weights.
inline RowMatrix kernel_probe(const KernelExpansion& expansion) {
  const Eigen::Index count = std::min<Eigen::Index>(expansion.centres.rows(), 8);
  return gram(expansion.kernel, expansion.centres.topRows(count));
}

inline TensorFile expansion_file(const KernelExpansion& expansion, const char* format) {
  return {{{"format", format}, {"kernel", expansion.kernel.name()}},
          {{"centres", stored_matrix(expansion.centres)},
           {"coefficients", stored_matrix(expansion.coefficients)},
           {"offset", stored_matrix(expansion.offset)},
           {"probe", stored_matrix(kernel_probe(expansion))}}};
}

class ReadoutFile {
 public:
  static constexpr Eigen::Index any = -1;

  ReadoutFile(const std::filesystem::path& path, TensorFile contents, const char* format)
      : name_(path.string()), contents_(std::move(contents)) {
    require_text("format", format);
  }

  void require_text(const char* key, const std::string& expected) {
    const std::string& found = contents_.metadata[key];
    if (found == expected) return;
    fail(name_, ": expected the ", key, " \"", expected, "\", found ",
         found.empty() ? "none" : "\"" + found.substr(0, 1000) + "\"");
  }

  RowMatrix matrix(const char* key, Eigen::Index rows, Eigen::Index columns) const {
    const std::string place = tensor_place(name_, key);
    const auto found = contents_.tensors.find(key);
    if (found == contents_.tensors.end()) fail(place, ": expected this tensor, found none");
    const std::vector<std::size_t>& shape = found->second.shape;
    const auto fits = [](Eigen::Index wanted, std::size_t extent) {
      return wanted == any ? extent <= std::size_t{1} << 31
                           : extent == static_cast<std::size_t>(wanted);
    };
    if (shape.size() != 2 || !fits(rows, shape[0]) || !fits(columns, shape[1])) {
      const auto text = [](Eigen::Index size) { return size == any ? "n" : std::to_string(size); };
      fail(place, ": expected a matrix of ", text(rows), " x ", text(columns), ", found the shape ",
           shape_text(shape));
    }
    const std::vector<double> values = found->second.values<double>();
    RowMatrix result = Eigen::Map<const RowMatrix>(
        values.data(), static_cast<Eigen::Index>(shape[0]), static_cast<Eigen::Index>(shape[1]));
    require_finite(result, place.c_str(), "numbers");
    return result;
  }

  [[nodiscard]] bool has(const char* key) const { return contents_.tensors.contains(key); }

  // Refuses a kernel other than the one that was saved.
  KernelExpansion expansion(const AnyKernel& kernel) {
    require_text("kernel", kernel.name());
    KernelExpansion found{kernel, matrix("centres", any, any), {}, {}};
    found.coefficients = matrix("coefficients", found.centres.rows(), any);
    found.offset = matrix("offset", 1, found.coefficients.cols());
    const RowMatrix probe = kernel_probe(found);
    const double gap = (probe - matrix("probe", probe.rows(), probe.cols())).blueNorm();
    if (gap > 1e-5 * probe.blueNorm()) {
      fail(name_, ": expected the kernel that was saved, found one of the same name ",
           "whose values at the centres differ by ", gap);
    }
    return found;
  }

 private:
  std::string name_;
  TensorFile contents_;
};

}  // namespace detail

// The file names the kernel, and does not hold it.
inline void save(const KernelExpansion& expansion, const std::filesystem::path& path) {
  detail::TensorFile file = detail::expansion_file(expansion, detail::expansion_format);
  if (expansion.origin.size() > 0) {
    file.metadata["format"] = detail::moved_expansion_format;
    file.tensors["origin"] = detail::stored_matrix(expansion.origin);
  }
  detail::write_safetensors(path, file);
}

// Refuses a kernel other than the one that was saved.
inline KernelExpansion load_expansion(const std::filesystem::path& path, const AnyKernel& kernel) {
  auto contents = detail::read_safetensors(path);
  const bool is_moved = contents.metadata["format"] == detail::moved_expansion_format;
  detail::ReadoutFile file(path, std::move(contents),
                           is_moved ? detail::moved_expansion_format : detail::expansion_format);
  KernelExpansion expansion = file.expansion(kernel);
  if (is_moved) expansion.origin = file.matrix("origin", 1, expansion.centres.cols());
  return expansion;
}

inline void save(const LinearReadout& readout, const std::filesystem::path& path) {
  detail::write_safetensors(
      path, {{{"format", detail::readout_format}},
             {{"weights", detail::stored_matrix(readout.weights)},
              {"offset", detail::stored_matrix(readout.offset)},
              {"alpha", detail::stored_matrix(RowMatrix::Constant(1, 1, readout.alpha))}}});
}

inline LinearReadout load_readout(const std::filesystem::path& path) {
  constexpr Eigen::Index any = detail::ReadoutFile::any;
  const detail::ReadoutFile file(path, detail::read_safetensors(path), detail::readout_format);
  LinearReadout readout{file.matrix("weights", any, any), {}, file.matrix("alpha", 1, 1)(0, 0)};
  readout.offset = file.matrix("offset", 1, readout.weights.cols());
  return readout;
}

}  // namespace leftinv
