// The little linear algebra that the sampler needs, on the runtime's own loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "leftinv/base/numbers.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail::sampling {

class Matrix {
 public:
  Matrix() = default;
  [[gnu::noinline]] Matrix(Index rows, Index columns)
      : rows_(rows), columns_(columns), numbers_(rows * columns + padding) {}
  Matrix(std::span<const double> numbers, Index columns)
      : Matrix(std::ssize(numbers) / columns, columns) {
    std::ranges::copy(numbers, numbers_.begin());
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  double* operator[](Index row) { return numbers_.data() + row * columns_; }
  const double* operator[](Index row) const { return numbers_.data() + row * columns_; }
  std::span<double> all() { return std::span(numbers_).first(rows_ * columns_); }
  [[nodiscard]] std::span<const double> all() const {
    return std::span(numbers_).first(rows_ * columns_);
  }

  void set_row(Index row, const double* from) { std::copy_n(from, columns_, (*this)[row]); }

  [[nodiscard]] std::vector<double> column(Index k) const {
    std::vector<double> entries(rows_);
    for (Index row = 0; row < rows_; ++row) entries[row] = (*this)[row][k];
    return entries;
  }

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> numbers_;
};

inline double dot(const double* a, const double* b, Index count) {
  double sum = 0;
  for (Index k = 0; k < count; ++k) sum += a[k] * b[k];
  return sum;
}

[[gnu::noinline]] inline Matrix picked(const Matrix& a, std::span<const Index> rows) {
  Matrix result(std::ssize(rows), a.columns());
  for (Index i = 0; i < result.rows(); ++i) result.set_row(i, a[rows[i]]);
  return result;
}

[[gnu::noinline]] inline Matrix transposed(const Matrix& a) {
  Matrix result(a.columns(), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index k = 0; k < a.columns(); ++k) result[k][i] = a[i][k];
  }
  return result;
}

[[gnu::noinline]] inline Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows(), b.columns());
  multiply<double>({static_cast<int>(a.rows()), static_cast<int>(a.columns()),
                    static_cast<int>(b.columns()), a[0], a.columns(), 1, b[0], b.columns(),
                    result[0], b.columns()});
  return result;
}

// A positive definite matrix, as its eigenvalues and its eigenvectors in rows.
struct Spectrum {
  std::vector<double> values;
  Matrix vectors;

  [[gnu::noinline]] static std::optional<Spectrum> of(const Matrix& a) {
    Spectrum found{std::vector<double>(a.rows()), a};
    if (!factorisations().symmetric_eigen(a.rows(), found.vectors[0], found.values.data(),
                                          /*vectors=*/true) ||
        !(found.values.front() > 0))
      return {};
    return found;
  }

  [[nodiscard, gnu::noinline]] Matrix power(double exponent) const {
    Matrix scaled = vectors;
    for (Index i = 0; i < scaled.rows(); ++i) {
      const double factor = std::pow(values[i], exponent);
      for (Index k = 0; k < scaled.columns(); ++k) scaled[i][k] *= factor;
    }
    return transposed(vectors) * scaled;
  }
};

[[gnu::noinline]] inline std::vector<double> sorted(std::vector<double> numbers) {
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

// Of sorted numbers, by linear interpolation.
inline double quantile(const std::vector<double>& numbers, double share) {
  const double place = share * static_cast<double>(numbers.size() - 1);
  const double below = std::floor(place);
  return std::lerp(numbers[static_cast<Index>(below)],
                   numbers[static_cast<Index>(std::ceil(place))], place - below);
}

}  // namespace leftinv::detail::sampling
