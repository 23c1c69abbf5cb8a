// The inverse of a certified layer N(x) = relu(Wx + b), in floating point.
//
// Outputs that are zero are inequalities, not equations. The convex function
// Phi(x) = |N(x)|^2 / 2 - y.Wx has the gradient W'(N(x) - y), so a preimage of y minimises it.
#pragma once

#include <Eigen/Core>
#include <Eigen/QR>
#include <cmath>
#include <cstdint>
#include <limits>
#include <variant>
#include <vector>

#include "leftinv/certify/certificate.hpp"
#include "leftinv/certify/input.hpp"
#include "leftinv/base/error.hpp"

namespace leftinv {

enum class PreimageStatus : std::uint8_t {
  found,           // N(x) = y up to rounding, with x in the domain
  outside_range,   // x minimises Phi, but N(x) is not y; nor need it be the nearest point to y
  outside_domain,  // the iteration ended outside the certificate's domain
  not_converged,
};

// A sample a row.
struct Preimages {
  Eigen::MatrixXd x;
  Eigen::VectorXd residual;  // |N(x) - y|
  std::vector<PreimageStatus> status;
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

// Newton's method on Phi. W, b and y are scaled together, so that squares stay in range.
class ConvexNewton {
 public:
  explicit ConvexNewton(const LayerCertificate& certificate)
      : exponent_(binary_scale(certificate.weights())),
        weight_(times_power_of_two(certificate.weights(), -exponent_)),
        b_(times_power_of_two(certificate.bias(), -exponent_)),
        sizes_(weight_.cwiseAbs()) {}

  struct Result {
    bool converged = false;
    double residual = 0;
    double scale = 0;  // of the terms that add up to N(x)
  };

  Result minimise(const Eigen::VectorXd& output, Eigen::VectorXd& x) const {
    const Eigen::VectorXd y = times_power_of_two(output, -exponent_);
    int settled = 0;  // the second step within one cell removes the first one's rounding error
    for (int iteration = 0; iteration < max_iterations && settled < 2; ++iteration) {
      const Eigen::VectorXd t = weight_ * x + b_;
      const Eigen::VectorXd noise = 16 * epsilon * terms(x);
      const Direction newton = direction(t, y, noise);
      const Eigen::VectorXd change = weight_ * newton.step;
      if (!change.allFinite()) break;
      const double length = line_search(t, change, y);
      const bool negligible = (length * change.array().abs() <= noise.array()).all();
      const bool same_cell = ((t + noise).array() < 0)
                                 .select(t + change - noise, -t - change - 2 * noise)
                                 .maxCoeff() <= 0;
      settled = negligible || (newton.undamped && same_cell) ? settled + 1 : 0;
      x += length * newton.step;
    }
    const Eigen::VectorXd difference = (weight_ * x + b_).cwiseMax(0) - y;
    return {settled == 2, std::ldexp(difference.stableNorm(), exponent_),
            std::ldexp(terms(x).stableNorm(), exponent_)};
  }

 private:
  static constexpr int max_iterations = 200;
  static constexpr double epsilon = std::numeric_limits<double>::epsilon();

  struct Direction {
    Eigen::VectorXd step;
    bool undamped;
  };

  [[nodiscard]] Eigen::VectorXd terms(const Eigen::VectorXd& x) const {
    return sizes_ * x.cwiseAbs() + b_.cwiseAbs();
  }

  // The Hessian is A'A = R'R for the active rows A. Outside a bounded domain they may lack rank;
  // the other rows then join in, faintly.
  [[nodiscard]] Direction direction(const Eigen::VectorXd& t, const Eigen::VectorXd& y,
                                    const Eigen::VectorXd& noise) const {
    const auto factorise = [&](double faint) {
      const Eigen::VectorXd weights =
          ((t + noise).array() < 0).select(faint, Eigen::VectorXd::Ones(t.size()));
      return Eigen::ColPivHouseholderQR<Eigen::MatrixXd>(
          Eigen::MatrixXd(weights.asDiagonal() * weight_));
    };
    auto qr = factorise(0);
    const bool undamped = qr.isInjective();
    if (!undamped) qr = factorise(1e-4);
    const auto R = qr.matrixQR().topRows(weight_.cols());
    const Eigen::VectorXd downhill = weight_.transpose() * (y - t.cwiseMax(0));
    Eigen::VectorXd step = qr.colsPermutation().transpose() * downhill;
    R.transpose().triangularView<Eigen::Lower>().solveInPlace(step);
    R.triangularView<Eigen::Upper>().solveInPlace(step);
    return {qr.colsPermutation() * step, undamped};
  }

  // The least of Phi on the step, where its increasing, piecewise-linear slope passes zero.
  static double line_search(const Eigen::VectorXd& t, const Eigen::VectorXd& change,
                            const Eigen::VectorXd& y) {
    const auto slope = [&](double length) {
      return change.dot((t + length * change).cwiseMax(0) - y);
    };
    if (slope(1) <= 1e-9 * std::abs(slope(0))) return 1;
    double low = 0;
    double high = 1;
    for (int i = 0; i < 60; ++i) {
      const double middle = (low + high) / 2;
      (slope(middle) < 0 ? low : high) = middle;
    }
    return high;
  }

  int exponent_;
  Eigen::MatrixXd weight_;
  Eigen::VectorXd b_;
  Eigen::MatrixXd sizes_;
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
  const ConvexNewton newton(certificate);
  Preimages result{Eigen::MatrixXd(y.rows(), n), Eigen::VectorXd(y.rows()), {}};
  for (Eigen::Index k = 0; k < y.rows(); ++k) {
    Eigen::VectorXd x = centre_of(certificate.domain(), n);
    const auto [converged, residual, scale] = newton.minimise(y.row(k).transpose(), x);
    result.x.row(k) = x;
    result.residual[k] = residual;
    if (!converged || !is_finite(residual)) {
      result.status.push_back(PreimageStatus::not_converged);
    } else if (!roughly_inside(certificate.domain(), x, tolerance)) {
      result.status.push_back(PreimageStatus::outside_domain);
    } else {
      result.status.push_back(residual <= tolerance * scale ? PreimageStatus::found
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
