// NumPy's .npy files. Any float, integer or bool file reads as any T: a floating T rounds, and an
// integer T must hold every value exactly. A complex file reads only as a complex T.
#pragma once

#include <complex>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/atomic_file.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/npy_header.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv {

template <class T>
struct NpyArray {
  std::vector<std::size_t> shape;
  std::vector<T> values;  // in C order: the last index varies fastest
};

namespace detail {

template <class T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

[[noreturn]] inline void refuse_rank(const std::filesystem::path& path, std::string_view expected,
                                     const std::vector<std::size_t>& shape) {
  fail(path.string(), ": expected an array of rank ", expected, ", found rank ", shape.size(),
       " with the shape ", shape_text(shape));
}

// A file whose header has been read and agrees with its length.
class NpyFile {
 public:
  explicit NpyFile(const std::filesystem::path& path)
      : file_(path),
        header_(read_npy_header(file_)),
        count_(element_count(header_.shape, file_.name())) {
    file_.require_exactly(count_ * element_size(), "data for the shape " + shape_text(shape()));
  }

  [[nodiscard]] const std::vector<std::size_t>& shape() const { return header_.shape; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool is_complex() const { return header_.is_complex; }

  // Fills values[0], values[1], ... in C order. Pieces that fit the cache need no second copy.
  template <class T>
  void read_into(auto&& values) {
    using Real = typename Eigen::NumTraits<T>::Real;
    constexpr bool wants_complex = !std::is_same_v<T, Real>;
    if (!wants_complex) require_real(header_, file_.name());
    constexpr std::size_t piece = 4096;
    for (std::size_t first = 0; first < count_; first += piece) {
      const std::vector<Real> numbers = decode_elements<Real>(
          file_.read_up_to(piece * element_size()), header_.type, file_.name(), first);
      for (std::size_t i = 0, stored = first; i < numbers.size(); ++stored) {
        T value = numbers[i++];
        if constexpr (wants_complex) value.imag(is_complex() ? numbers[i++] : 0);
        values[header_.fortran_order ? c_index_of(stored) : stored] = value;
      }
    }
  }

  // Of rank 1 or 2, into a vector or a row-major matrix.
  template <class Dense>
  Dense read_dense() {
    Dense dense(static_cast<Eigen::Index>(shape().front()),
                static_cast<Eigen::Index>(shape().size() == 2 ? shape().back() : 1));
    read_into<typename Dense::Scalar>(dense.data());
    return dense;
  }

 private:
  [[nodiscard]] std::size_t element_size() const {
    return header_.type.size * (is_complex() ? 2 : 1);
  }

  [[nodiscard]] std::size_t c_index_of(std::size_t fortran_index) const {
    std::size_t index = 0;
    for (const std::size_t extent : shape()) {
      index = index * extent + fortran_index % extent;
      fortran_index /= extent;
    }
    return index;
  }

  InputFile file_;
  NpyHeader header_;
  std::size_t count_;
};

}  // namespace detail

template <class T>
NpyArray<T> read_npy(const std::filesystem::path& path) {
  detail::NpyFile file(path);
  NpyArray<T> array{file.shape(), std::vector<T>(file.count())};
  file.read_into<T>(array.values);
  return array;
}

template <class T>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> read_matrix(
    const std::filesystem::path& path) {
  detail::NpyFile file(path);
  if (file.shape().size() != 2) detail::refuse_rank(path, "2", file.shape());
  return file.read_dense<detail::RowMajorMatrix<T>>();
}

template <class T>
Eigen::VectorX<T> read_vector(const std::filesystem::path& path) {
  detail::NpyFile file(path);
  if (file.shape().size() != 1) detail::refuse_rank(path, "1", file.shape());
  return file.read_dense<Eigen::VectorX<T>>();
}

template <class T>
void write_npy(const std::filesystem::path& path, const NpyArray<T>& array) {
  const std::size_t count = detail::element_count(array.shape, path.string());
  if (array.values.size() != count) {
    detail::fail(path.string(), ": expected ", count, " values for the shape ",
                 detail::shape_text(array.shape), ", found ", array.values.size());
  }
  std::string bytes = detail::npy_header_for<T>(array.shape);
  bytes.reserve(bytes.size() + count * sizeof(T));
  for (const T value : array.values) detail::append_element(bytes, value);
  detail::write_atomically(path, bytes);
}

// An expression whose compile-time shape is N×1 is written with rank 1, any other with rank 2.
template <class Derived>
void write_npy(const std::filesystem::path& path, const Eigen::DenseBase<Derived>& expression) {
  const auto& matrix = expression.derived().eval();
  NpyArray<typename Derived::Scalar> array{{static_cast<std::size_t>(matrix.rows())}, {}};
  if (Derived::ColsAtCompileTime != 1)
    array.shape.push_back(static_cast<std::size_t>(matrix.cols()));
  array.values.reserve(static_cast<std::size_t>(matrix.size()));
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      array.values.push_back(matrix(row, column));
    }
  }
  write_npy(path, array);
}

}  // namespace leftinv
