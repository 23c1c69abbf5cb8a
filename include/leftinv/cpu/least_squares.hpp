// Two ways to P' = A (A'A)^-1 for an m x n matrix A of rank n, both in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "leftinv/base/numbers.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/cpu/panels.hpp"
#include "leftinv/cpu/reflections.hpp"

namespace leftinv::detail {

// Gauss-Jordan in place, which needs no pivoting on a positive definite matrix. Returns the trace
// of the inverse, or infinity if a pivot is not positive.
inline double invert_definite(double* g, int n) {
  for (std::ptrdiff_t k = 0; k < n; ++k) {
    double* const pivot_row = g + k * n;
    if (!(pivot_row[k] > 0)) return std::numeric_limits<double>::infinity();
    const double scale = 1 / std::exchange(pivot_row[k], 1.0);
    for (int j = 0; j < n; ++j) pivot_row[j] *= scale;
    for (std::ptrdiff_t i = 0; i < n; ++i) {
      if (i != k) add_to(g + i * n, pivot_row, n, -std::exchange(g[i * n + k], 0.0));
    }
  }
  double trace = 0;
  for (std::ptrdiff_t k = 0; k < n; ++k) trace += g[k * n + k];
  return trace;
}

// Writes nothing and returns false unless it is accurate to single precision: tr G tr G^-1 bounds
// the condition of G = A'A.
template <class T>
bool by_normal_equations(const Strided<const T>& matrix, int m, int n, const Strided<T>& out) {
  Numbers<double> a(static_cast<std::size_t>(m) * n + padding);
  for (std::ptrdiff_t i = 0; i < m; ++i) {
    for (std::ptrdiff_t j = 0; j < n; ++j) a[i * n + j] = matrix(i, j);
  }
  Numbers<double> gram(static_cast<std::size_t>(n) * n + padding);
  multiply<double>({n, m, n, a.data(), 1, n, a.data(), n, gram.data(), n});
  double trace = 0;
  for (std::ptrdiff_t k = 0; k < n; ++k) trace += gram[k * n + k];
  if (!(trace * invert_definite(gram.data(), n) < 1e8)) return false;
  Numbers<double> result(a.size());
  multiply<double>({m, n, n, a.data(), n, 1, gram.data(), n, result.data(), n});
  for (std::ptrdiff_t i = 0; i < m; ++i) {
    for (std::ptrdiff_t j = 0; j < n; ++j) out(i, j) = static_cast<T>(result[i * n + j]);
  }
  return true;
}

// A = Q R by Householder's method. Each panel of A is left with R above its diagonal square, and
// with its reflections from there down.
template <class T>
class HouseholderQr {
 public:
  template <class U>
  HouseholderQr(const Strided<U>& matrix, int m, int n)
      : m_(m), n_(n), a_(m, n), squares_(n, std::min(n, panel_columns)), couplings_(squares_) {
    a_.load(matrix);
    for (int first = 0; first < n; first += panel_columns) {
      const Panel<T> panel = a_.at(first);
      for (int done = 0; done < first; done += panel_columns)
        reflections(done).apply(panel.from_row(done), /*transposed=*/true);
      triangulate(panel.from_row(first), square(first));
      couple_reflections(panel.from_row(first), couplings_.at(0).row(first));
    }
  }

  // Q [R^-T; 0], a panel at a time.
  template <class U>
  void write_transposed_inverse(const Strided<U>& out) {
    for (int first = 0; first < n_; first += panel_columns) {
      Panels<T> columns(m_, std::min(panel_columns, n_ - first));
      const Panel<T> x = columns.at(0);
      substitute(x, first);
      for (int top = (n_ - 1) / panel_columns * panel_columns; top >= 0; top -= panel_columns)
        reflections(top).apply(x.from_row(top), /*transposed=*/false);
      columns.store(Strided<U>{&out(0, first), out.row_step, out.column_step});
    }
  }

  // ln |det R|
  double log_det() {
    double total = 0;
    for (int first = 0; first < n_; first += panel_columns) {
      const Panel<T> r = square(first);
      for (int i = 0; i < r.rows; ++i) total += std::log(std::abs(r.row(i)[i]));
    }
    return total;
  }

 private:
  Reflections<T> reflections(int first) {
    return {a_.at(first).from_row(first), couplings_.at(0).row(first)};
  }

  // The diagonal square of R in that panel.
  Panel<T> square(int first) {
    const int size = std::min(panel_columns, n_ - first);
    return {squares_.at(0).row(first), size, size};
  }

  static void triangulate(const Panel<T>& a, const Panel<T>& r) {
    for (int k = 0; k < a.columns; ++k) {
      const int rest = a.columns - k - 1;
      // With x the column from its diagonal down, v = (x - R_kk e) / head begins with 1.
      Table<T, panel_columns + padding> products{};  // of x, without its head, with each column
      multiply<T>({1, a.rows - k - 1, rest + 1, a.row(k + 1) + k, 0, a.columns, a.row(k + 1) + k,
                   a.columns, products, 0});
      T* const top = a.row(k) + k;
      const T norm = std::copysign(std::sqrt(*top * *top + products[0]), *top);
      const T head = *top + norm;
      for (int j = 1; j <= rest; ++j) products[j] = -(head * top[j] + products[j]) / norm;
      add_to(top + 1, products + 1, rest);
      for (int i = k + 1; i < a.rows; ++i)
        add_to(a.row(i) + k + 1, products + 1, rest, a.row(i)[k] /= head);
      *top = -norm;
      std::copy_n(top, rest + 1, r.row(k) + k);
      std::fill_n(top, rest + 1, T{0});
      *top = 1;
    }
  }

  // The columns of R^-T from `first` on, into a panel of zeros.
  void substitute(const Panel<T>& x, int first) {
    for (int j = 0; j < x.columns; ++j) x.row(first + j)[j] = -1;
    for (int top = first; top < n_; top += panel_columns) {
      add_transposed_product(a_.at(top).part(first, top - first), x.from_row(first), x.row(top));
      const Panel<T> r = square(top);
      for (int i = 0; i < r.rows; ++i) {
        T* const row = x.row(top + i);
        for (int k = 0; k < i; ++k) add_to(row, x.row(top + k), x.columns, r.row(k)[i]);
        for (int j = 0; j < x.columns; ++j) row[j] /= -r.row(i)[i];
      }
    }
  }

  int m_;
  int n_;
  Panels<T> a_;
  Panels<T> squares_;
  Panels<T> couplings_;
};

template <class T>
void by_qr(const Strided<const T>& matrix, int m, int n, const Strided<T>& out) {
  HouseholderQr<double>(matrix, m, n).write_transposed_inverse(out);
}

}  // namespace leftinv::detail
