// Ready measurement operators. Each acts on one flattened sample of the space that it names.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv {
namespace detail {

inline void require_length(const Eigen::VectorXd& x, Eigen::Index length, const char* what) {
  if (x.size() != length) fail(what, ": expected ", length, " numbers, found ", x.size());
}

template <class TheSpace>
concept HasFixedSize = TheSpace::space.kind != Space::Kind::field && TheSpace::space.size() > 0;

template <class TheSpace>
concept IsImage = TheSpace::space.kind == Space::Kind::image && TheSpace::space.size() > 0;

// X -> L X R' for each channel X.
class Separable {
 public:
  Separable(int channels, Batch<double> left, Batch<double> right)
      : channels_(channels), left_(std::move(left)), right_(std::move(right)) {}

  [[nodiscard]] Eigen::Index outputs() const { return channels_ * left_.rows() * right_.rows(); }
  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    return between(left_, x, right_, "apply");
  }
  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    return between(left_.transpose(), y, right_.transpose(), "adjoint");
  }

 private:
  [[nodiscard]] Eigen::VectorXd between(const Batch<double>& left, const Eigen::VectorXd& x,
                                        const Batch<double>& right, const char* what) const {
    require_length(x, channels_ * left.cols() * right.cols(), what);
    const Eigen::Map<const Batch<double>> lines(x.data(), channels_ * left.cols(), right.cols());
    const Batch<double> half = lines.lazyProduct(right.transpose());
    Eigen::VectorXd y(channels_ * left.rows() * right.rows());
    Eigen::Map<Batch<double>> out(y.data(), channels_ * left.rows(), right.rows());
    for (int channel = 0; channel < channels_; ++channel) {
      out.middleRows(channel * left.rows(), left.rows()) =
          left.lazyProduct(half.middleRows(channel * left.cols(), left.cols()));
    }
    return y;
  }

  int channels_;
  Batch<double> left_;
  Batch<double> right_;
};

inline Batch<double> block_means(int side, int factor) {
  Batch<double> means = Batch<double>::Zero(side / factor, side);
  for (int i = 0; i < side; ++i) means(i / factor, i) = 1.0 / factor;
  return means;
}

inline Batch<double> gaussian_weights(int side, double deviation) {
  if (!is_finite(deviation) || deviation <= 0) {
    fail("blur: expected a positive deviation, found ", deviation);
  }
  Batch<double> weights(side, side);
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j) weights(i, j) = std::exp(-std::pow((i - j) / deviation, 2) / 2);
    weights.row(i) /= weights.row(i).sum();
  }
  return weights;
}

}  // namespace detail

namespace measurement {

// y_i = x_kept(i)
template <detail::HasFixedSize TheSpace>
class Mask {
 public:
  static constexpr Space input = TheSpace::space;

  explicit Mask(std::vector<int> kept) : kept_(std::move(kept)) {
    if (kept_.empty()) detail::fail("mask: expected at least one index, found none");
    for (const int index : kept_) {
      if (index < 0 || index >= input.size()) {
        detail::fail("mask: expected indices from 0 to ", input.size() - 1, ", found ", index);
      }
    }
  }

  // `count` different entries.
  Mask(int count, Seed seed) : kept_(input.size()) {
    if (count < 1 || count > input.size()) {
      detail::fail("mask: expected to keep 1 to ", input.size(), " numbers, found ", count);
    }
    std::iota(kept_.begin(), kept_.end(), 0);
    Random(seed, 0x6d61736b).shuffle(std::span(kept_));
    kept_.resize(count);
  }

  [[nodiscard]] const std::vector<int>& kept() const { return kept_; }
  [[nodiscard]] Eigen::Index outputs() const { return std::ssize(kept_); }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    detail::require_length(x, input.size(), "apply");
    Eigen::VectorXd y(outputs());
    for (Eigen::Index i = 0; i < y.size(); ++i) y[i] = x[kept_[i]];
    return y;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    detail::require_length(y, outputs(), "adjoint");
    Eigen::VectorXd x = Eigen::VectorXd::Zero(input.size());
    for (Eigen::Index i = 0; i < y.size(); ++i) x[kept_[i]] += y[i];
    return x;
  }

 private:
  std::vector<int> kept_;
};

// The mean of each Factor x Factor block.
template <detail::IsImage TheImage, int Factor>
  requires(Factor > 0 && TheImage::space.height % Factor == 0 &&
           TheImage::space.width % Factor == 0)
struct Downsample : detail::Separable {
  static constexpr Space input = TheImage::space;

  Downsample()
      : Separable(input.channels, detail::block_means(input.height, Factor),
                  detail::block_means(input.width, Factor)) {}
};

// A Gaussian blur, with its deviation in pixels. At an edge the weights inside still sum to 1.
template <detail::IsImage TheImage>
struct Blur : detail::Separable {
  static constexpr Space input = TheImage::space;

  explicit Blur(double deviation)
      : Separable(input.channels, detail::gaussian_weights(input.height, deviation),
                  detail::gaussian_weights(input.width, deviation)) {}
};

// y = A x
template <detail::HasFixedSize TheSpace>
class Matrix {
 public:
  static constexpr Space input = TheSpace::space;

  template <class Entries>
  explicit Matrix(const Eigen::MatrixBase<Entries>& a) : a_(a.template cast<double>()) {
    static_assert(
        Entries::ColsAtCompileTime == Eigen::Dynamic || Entries::ColsAtCompileTime == input.size(),
        "a measurement matrix has a column for each number of a sample");
    if (a_.rows() == 0 || a_.cols() != input.size()) {
      detail::fail("measurement matrix: expected at least one row of ", input.size(),
                   " numbers, found ", a_.rows(), " x ", a_.cols());
    }
    for (const double entry : std::span(a_.data(), a_.size())) {
      if (!detail::is_finite(entry)) {
        detail::fail("measurement matrix: expected finite numbers, found ", entry);
      }
    }
  }

  [[nodiscard]] const Batch<double>& matrix() const { return a_; }
  [[nodiscard]] Eigen::Index outputs() const { return a_.rows(); }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    detail::require_length(x, input.size(), "apply");
    return a_ * x;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    detail::require_length(y, outputs(), "adjoint");
    return a_.transpose() * y;
  }

 private:
  Batch<double> a_;
};

// `count` rows of independent normal entries with variance 1 / count, so that E |Ax|^2 = |x|^2.
template <detail::HasFixedSize TheSpace>
struct Gaussian : Matrix<TheSpace> {
  Gaussian(int count, Seed seed) : Matrix<TheSpace>(drawn(count, seed)) {}

 private:
  static Batch<double> drawn(int count, Seed seed) {
    if (count < 1) detail::fail("Gaussian measurements: expected at least 1, found ", count);
    Batch<double> a(count, TheSpace::space.size());
    Random random(seed, 0x6761757373);
    for (double& entry : std::span(a.data(), a.size())) entry = random.normal() / std::sqrt(count);
    return a;
  }
};

}  // namespace measurement
}  // namespace leftinv
