// The linear change of coordinates x = w W in which the chains move, and how it is learnt.
//
// A move Δw changes the gradient by Δg. With C = Σ Δw'Δw and G = Σ Δg'Δg over many moves, the M
// with M G M = C is the covariance of any normal density, however far from it the chains still are.
// Moves stay within one mode, so the distance between modes does not enter.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/runtime/sampling/matrix.hpp"

namespace leftinv::detail::sampling {

class Metric {
 public:
  // Beyond this size W is learnt as a diagonal.
  static constexpr Index most_dense = 256;

  explicit Metric(std::vector<double> scales) : scales_(std::move(scales)) { forget(); }
  explicit Metric(const Matrix& spread) : Metric(std::vector<double>(spread.rows(), 1)) {
    set(spread);
  }

  // w W, and g W'.
  [[nodiscard]] Matrix displacements(const Matrix& w) const { return times(w, spread_); }
  [[nodiscard]] Matrix forces(const Matrix& gradients) const { return times(gradients, flipped_); }

  // The deviation of each x_k, where w is standard.
  [[nodiscard]] const std::vector<double>& scales() const { return scales_; }

  // Each pair (Δw, Δg) is scaled to length 1, so that a move at a cliff of the density does not
  // outweigh the rest.
  void note(Matrix moves, Matrix changes) {
    const Index n = size();
    for (Index i = 0; i < moves.rows(); ++i) {
      const double length = std::sqrt(dot(moves[i], moves[i], n) + dot(changes[i], changes[i], n));
      const bool counts = length > 0 && is_finite(length);
      noted_ += counts ? 1 : 0;
      for (Index k = 0; k < n; ++k) {
        if (counts) travelled_[k] += moves[i][k] * moves[i][k];
        moves[i][k] = counts ? moves[i][k] / length : 0;
        changes[i][k] = counts ? changes[i][k] / length : 0;
      }
    }
    add_squares(moves, moves_);
    add_squares(changes, changes_);
  }

  [[nodiscard]] bool can_learn() const { return noted_ >= 32 + (is_dense() ? 2 * size() : 0); }

  // Returns the least factor by which the scale of a coordinate of w has changed.
  double learn() {
    const Index n = size();
    std::vector<double> factors(n, 1);
    for (Index k = 0; k < n; ++k) {
      const double c = diagonal(moves_, k);
      double& g = diagonal(changes_, k);
      // Where the density is flat or linear, a scale grows only as far as the chains have gone.
      const double most = std::max(1.0, 4 * std::sqrt(travelled_[k] / static_cast<double>(noted_)));
      g = std::max(g, c / std::pow(most, 4));
      if (c > 0 && g > 0) factors[k] = std::sqrt(std::sqrt(c) / std::sqrt(g));
    }
    if (is_dense()) {
      learn_dense(factors);
    } else {
      for (Index k = 0; k < n; ++k) scales_[k] *= factors[k];
    }
    forget();
    return std::ranges::min(factors);
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(scales_); }
  [[nodiscard]] bool is_dense() const { return size() <= most_dense; }
  double& diagonal(Matrix& sums, Index k) const { return sums[is_dense() ? k : 0][k]; }

  void forget() {
    moves_ = changes_ = Matrix(is_dense() ? size() : 1, size());
    travelled_.assign(size(), 0);
    noted_ = 0;
  }

  void set(const Matrix& spread) {
    spread_ = spread;
    flipped_ = transposed(spread);
    for (Index k = 0; k < size(); ++k)
      scales_[k] = std::sqrt(dot(flipped_[k], flipped_[k], size()));
  }

  // Without a matrix, W is the diagonal of the scales.
  [[nodiscard]] Matrix times(const Matrix& rows, const Matrix& matrix) const {
    if (matrix.rows() > 0) return rows * matrix;
    Matrix scaled = rows;
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index k = 0; k < size(); ++k) scaled[i][k] *= scales_[k];
    }
    return scaled;
  }

  void add_squares(const Matrix& rows, Matrix& sums) const {
    if (is_dense()) {
      const Matrix squares = transposed(rows) * rows;
      return add_to(sums[0], squares[0], static_cast<int>(size() * size()));
    }
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index k = 0; k < size(); ++k) sums[0][k] += rows[i][k] * rows[i][k];
    }
  }

  // After the factors, C and G have one diagonal. A ridge on both leaves alone the directions that
  // few moves have seen. Then R = (G^½ C G^½)^¼ G^-½ has R'R = M.
  void learn_dense(const std::vector<double>& factors) {
    const Index n = size();
    const double ridge = 1 + 0.1 * static_cast<double>(n) / static_cast<double>(noted_);
    Matrix change(n, n);
    for (Index i = 0; i < n; ++i) {
      change[i][i] = factors[i];
      for (Index k = 0; k < n; ++k) {
        moves_[i][k] *= (i == k ? ridge : 1) / (factors[i] * factors[k]);
        changes_[i][k] *= (i == k ? ridge : 1) * factors[i] * factors[k];
      }
    }
    // While the scales are far off, C and G are too badly conditioned to give more than the
    // diagonal factors.
    const auto [least, greatest] = std::ranges::minmax(factors);
    if (const auto g = Spectrum::of(changes_); g && greatest < 30 * least) {
      const Matrix root = g->power(0.5);
      if (const auto both = Spectrum::of(root * moves_ * root))
        change = both->power(0.25) * g->power(-0.5) * change;
    }
    set(displacements(change));
  }

  std::vector<double> scales_;
  Matrix spread_;   // W
  Matrix flipped_;  // W'
  Matrix moves_;    // C
  Matrix changes_;  // G
  std::vector<double> travelled_;
  Index noted_ = 0;
};

}  // namespace leftinv::detail::sampling
