// Operators that act on the rows and on the columns of an image apart: block means and blur.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>

#include "leftinv/base/finite.hpp"
#include "leftinv/inverse_problems/physics/product.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv {
namespace detail {

// X -> L X R' for each channel X.
class Separable {
 public:
  Separable(Eigen::Index channels, const Batch<double>& left, const Batch<double>& right)
      : there_{channels, left, right.transpose()}, back_{channels, left.transpose(), right} {}

  [[nodiscard]] Eigen::Index outputs() const { return back_.inputs(); }
  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const { return there_(x, "apply"); }
  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    return back_(y, "adjoint");
  }

 private:
  struct Sandwich {
    Eigen::Index channels;
    Batch<double> left;
    Batch<double> right;

    [[nodiscard]] Eigen::Index inputs() const { return channels * left.cols() * right.rows(); }

    Eigen::VectorXd operator()(const Eigen::VectorXd& x, const char* what) const {
      require_length(x, inputs(), what);
      const Batch<double> half = product_of<double>(
          Eigen::Map<const Batch<double>>(x.data(), channels * left.cols(), right.rows()), right);
      Eigen::VectorXd y(channels * left.rows() * right.cols());
      Eigen::Map<Batch<double>> out(y.data(), channels * left.rows(), right.cols());
      for (Eigen::Index channel = 0; channel < channels; ++channel) {
        out.middleRows(channel * left.rows(), left.rows()) =
            product_of<double>(left, half.middleRows(channel * left.cols(), left.cols()));
      }
      return y;
    }
  };

  Sandwich there_;
  Sandwich back_;
};

inline Batch<double> block_means(Eigen::Index side, int factor) {
  if (factor < 1 || side % factor != 0)
    fail("downsample: expected a factor that divides the side ", side, ", found ", factor);
  Batch<double> means = Batch<double>::Zero(side / factor, side);
  for (int i = 0; i < side; ++i) means(i / factor, i) = 1.0 / factor;
  return means;
}

inline Batch<double> gaussian_weights(Eigen::Index side, double deviation) {
  if (!is_finite(deviation) || deviation <= 0)
    fail("blur: expected a positive deviation, found ", deviation);
  Batch<double> weights(side, side);
  for (int i = 0; i < side; ++i) {
    // The cut keeps out subnormal numbers, which are slow.
    for (int j = 0; j < side; ++j) {
      const double distance = std::abs(i - j) / deviation;
      weights(i, j) = distance < 12 ? std::exp(-distance * distance / 2) : 0;
    }
    weights.row(i) /= weights.row(i).sum();
  }
  return weights;
}

template <class TheImage, int Factor>
concept DividesSides =
    std::is_same_v<TheImage, GivenSpace> ||
    (Factor > 0 && TheImage::space.height % Factor == 0 && TheImage::space.width % Factor == 0);

}  // namespace detail

namespace measurement {

// The mean of each Factor x Factor block.
template <detail::IsImage TheImage = detail::GivenSpace, int Factor = 0>
  requires detail::DividesSides<TheImage, Factor>
struct Downsample : detail::Takes<TheImage>, detail::Separable {
  Downsample() : Downsample(TheImage::space, Factor) {}
  Downsample(const Space& space, int factor)
      : detail::Takes<TheImage>(space),
        Separable(detail::Planes(space).channels,
                  detail::block_means(detail::Planes(space).height, factor),
                  detail::block_means(detail::Planes(space).width, factor)) {}
};

// A Gaussian blur, with its deviation in pixels. At an edge the weights inside still sum to 1.
template <detail::IsImage TheImage = detail::GivenSpace>
struct Blur : detail::Takes<TheImage>, detail::Separable {
  explicit Blur(double deviation) : Blur(TheImage::space, deviation) {}
  Blur(const Space& space, double deviation)
      : detail::Takes<TheImage>(space),
        Separable(detail::Planes(space).channels,
                  detail::gaussian_weights(detail::Planes(space).height, deviation),
                  detail::gaussian_weights(detail::Planes(space).width, deviation)) {}
};

}  // namespace measurement
}  // namespace leftinv
