// The inverse of a certified layer N(x) = relu(Wx + b), in floating point.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <variant>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/report.hpp"
#include "leftinv/certify/certificate.hpp"
#include "leftinv/certify/input.hpp"
#include "leftinv/cpu/convex_newton.hpp"

namespace leftinv {

using PreimageStatus = RowStatus;

// A sample a row: found, outside_range, outside_domain or not_converged. Off the range, x need not
// have the output that is nearest to y.
struct Preimages : RowReport {
  Eigen::MatrixXd x;
  Eigen::VectorXd residual;  // |N(x) - y|
};

namespace detail::exact {

// A matrix has a sample a row. An expression with one column at compile time is a single sample.
template <class Derived>
Eigen::MatrixXd checked_samples(const Eigen::MatrixBase<Derived>& y, Eigen::Index width) {
  Eigen::MatrixXd samples = widened(y);
  if (Derived::ColsAtCompileTime == 1 && width != 1) samples.transposeInPlace();
  require_finite("y", samples);
  if (samples.cols() != width) {
    fail("y: expected samples of length ", width, ", found ", samples.cols());
  }
  return samples;
}

// The convex Newton method on a certificate's layer. W, b and y are scaled together, so that the
// minimum off the range is that of the layer as it is given.
class LayerInverse {
 public:
  explicit LayerInverse(const LayerCertificate& certificate)
      : exponent_(binary_scale(certificate.weights())),
        rows_(certificate.weights().rows(), certificate.weights().cols() + 1) {
    rows_ << times_power_of_two(certificate.weights(), -exponent_),
        times_power_of_two(certificate.bias(), -exponent_);
  }

  struct Result {
    bool converged = false;
    double residual = 0;
    double scale = 0;  // of the terms that add up to N(x)
  };

  Result minimise(const Eigen::VectorXd& output, Eigen::VectorXd& x) const {
    const auto m = static_cast<int>(rows_.rows());
    const auto n = static_cast<int>(x.size());
    const Eigen::VectorXd y = times_power_of_two(output, -exponent_);
    std::vector<double> room(newton::Method::room_for(m, n));
    newton::Method method{m, n, rows_.data(), room.data()};
    std::fill_n(method.scale, m, 1.0);
    std::copy_n(y.data(), m, method.goal);
    std::copy_n(x.data(), n, method.at);
    method.minimise();
    std::copy_n(method.at, n, x.data());

    method.error = 1;  // the slack is then |W||x| + |b|
    method.locate();
    using Numbers = Eigen::Map<const Eigen::VectorXd>;
    const Eigen::VectorXd difference = Numbers(method.t, m).cwiseMax(0) - y;
    const Eigen::VectorXd terms = Numbers(method.slack, m);
    return {method.settled == 2, std::ldexp(difference.stableNorm(), exponent_),
            std::ldexp(terms.stableNorm(), exponent_)};
  }

 private:
  int exponent_;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows_;
};

inline Eigen::VectorXd centre_of(const InputDomain& domain, Eigen::Index n) {
  if (const auto* box = std::get_if<Box>(&domain)) return box->low / 2 + box->high / 2;
  if (const auto* ball = std::get_if<Ball>(&domain)) return ball->centre;
  return Eigen::VectorXd::Zero(n);
}

inline bool roughly_inside(const InputDomain& domain, const Eigen::VectorXd& x, double tolerance) {
  if (const auto* box = std::get_if<Box>(&domain)) {
    const Eigen::ArrayXd slack = tolerance * box->low.cwiseAbs().cwiseMax(box->high.cwiseAbs());
    return ((box->low - x).cwiseMax(x - box->high).array() <= slack).all();
  }
  if (const auto* ball = std::get_if<Ball>(&domain)) {
    const double slack = tolerance * (ball->radius + ball->centre.stableNorm());
    return Eigen::VectorXd(x - ball->centre).stableNorm() <= ball->radius + slack;
  }
  return true;
}

inline Preimages invert_samples(const LayerCertificate& certificate, const Eigen::MatrixXd& y,
                                double tolerance) {
  if (!certificate.proved()) {
    fail("invert: expected a layer that is proved injective, found ",
         to_string(certificate.verdict()), ": ", certificate.reason());
  }
  const Eigen::Index n = certificate.weights().cols();
  const LayerInverse back(certificate);
  Preimages result{{}, Eigen::MatrixXd(y.rows(), n), Eigen::VectorXd(y.rows())};
  for (Eigen::Index k = 0; k < y.rows(); ++k) {
    Eigen::VectorXd x = centre_of(certificate.domain(), n);
    const auto [converged, residual, scale] = back.minimise(y.row(k).transpose(), x);
    result.x.row(k) = x;
    result.residual[k] = residual;
    if (!converged || !is_finite(residual)) {
      result.add_row(PreimageStatus::not_converged);
    } else if (!roughly_inside(certificate.domain(), x, tolerance)) {
      result.add_row(PreimageStatus::outside_domain);
    } else {
      result.add_row(residual <= tolerance * scale ? PreimageStatus::found
                                                   : PreimageStatus::outside_range);
    }
  }
  return result;
}

}  // namespace detail::exact

// A residual counts as rounding below 256 epsilon of y's type, relative to | |W||x| + |b| |.
template <class Derived>
Preimages invert(const LayerCertificate& certificate, const Eigen::MatrixBase<Derived>& y) {
  return detail::exact::invert_samples(
      certificate, detail::exact::checked_samples(y, certificate.weights().rows()),
      256 * static_cast<double>(std::numeric_limits<typename Derived::Scalar>::epsilon()));
}

}  // namespace leftinv
