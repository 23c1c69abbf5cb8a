// Physics and noise together: D(x) = -ln p(y | x), less its value at a perfect fit.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "leftinv/base/finite_entries.hpp"
#include "leftinv/inverse_problems/decorrelation.hpp"
#include "leftinv/inverse_problems/gram_spectrum.hpp"
#include "leftinv/inverse_problems/noise.hpp"
#include "leftinv/inverse_problems/sensors.hpp"

namespace leftinv::detail {

// |B x - target|^2 / 2
struct LinearFit {
  Sensor b;
  Eigen::VectorXd target;
};

// Tries the shares 1, 1/2, 1/4, ... of a step. Returns the first that is taken, or 0.
double halve_until(int tries, const auto& is_taken) {
  for (int halved = 0; halved < tries; ++halved) {
    if (is_taken(std::ldexp(1, -halved))) return std::ldexp(1, -halved);
  }
  return 0;
}

// One term of D, as a function of one value of the physics.
struct Mismatch {
  double value;
  double slope;
  double curvature;  // positive, and no less than the true one
};

// rate - count - count ln(rate / count). Solvers pass through rates that are too low, or negative,
// so below a twentieth of the count a parabola carries it on.
inline Mismatch poisson_mismatch(double count, double rate) {
  const double least = count / 20;
  const double at = std::max(rate, least);
  const double ratio = count > 0 ? count / at : 0;
  const double bend = count > 0 ? ratio / at : (rate < 0 ? 10 : 0);
  const double below = rate - at;
  return {at - count + (count > 0 ? count * std::log(ratio) : 0) +
              below * (1 - ratio + bend * below / 2),
          1 - ratio + bend * below, std::max(bend, 1 / std::max(at, 1.0))};
}

// The likelihood of one row. It refers to the operator.
class DataTerm {
 public:
  DataTerm(Sensor sensor, Eigen::VectorXd y, const NoiseModel& noise, Index row,
           std::shared_ptr<GramSpectrum> spectrum)
      : sensor_(std::move(sensor)),
        y_(std::move(y)),
        counts_(noise.poisson()),
        spectrum_(std::move(spectrum)) {
    if (counts_) return;
    levels_.resize(y_.size());
    for (Index i = 0; i < y_.size(); ++i) levels_[i] = noise.deviation(row, i);
  }

  // The same likelihood, of the w with x = inner(w). The entries of w are of size 1.
  [[nodiscard]] DataTerm after(const Sensor& inner) const {
    DataTerm term = *this;
    term.sensor_ = sensor_.after(inner, 1);
    term.spectrum_ = nullptr;
    return term;
  }

  [[nodiscard]] const Sensor& sensor() const { return sensor_; }
  // Of B, if that is small and all rows share it. Otherwise null.
  [[nodiscard]] GramSpectrum* spectrum() const { return spectrum_.get(); }
  // Then `around` is exact, and the same at every x.
  [[nodiscard]] bool is_quadratic() const { return sensor_.is_linear() && !counts_; }

  [[nodiscard]] double value(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd seen = sensor_.apply(x);
    double total = 0;
    for (Index i = 0; i < seen.size(); ++i) total += term(i, seen[i]).value;
    return total;
  }

  // The root mean square of the residuals, each in units of its noise: near 1 at the true x.
  [[nodiscard]] double misfit(const Eigen::VectorXd& x) const {
    return std::sqrt(2 * std::max(value(x), 0.0) / static_cast<double>(y_.size()));
  }

  // The fit that has the gradient of D at x, and the curvature of Gauss and Newton.
  [[nodiscard]] LinearFit around(const Eigen::VectorXd& x) const {
    if (is_quadratic())
      return {weighted(sensor_, levels_.cwiseInverse()), y_.cwiseQuotient(levels_)};
    LinearFit fit = for_steps_from(x);
    fit.target += fit.b.apply(x);
    return fit;
  }

  // The same as a function of the step from x.
  [[nodiscard]] LinearFit for_steps_from(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd seen = sensor_.apply(x);
    Eigen::VectorXd weights(seen.size());
    Eigen::VectorXd target(seen.size());
    for (Index i = 0; i < seen.size(); ++i) {
      const Mismatch here = term(i, seen[i]);
      weights[i] = std::sqrt(here.curvature);
      target[i] = -here.slope / weights[i];
    }
    return {weighted(sensor_.around(x), weights), std::move(target)};
  }

 private:
  [[nodiscard]] Mismatch term(Index i, double seen) const {
    if (!counts_) {
      const double residual = (seen - y_[i]) / levels_[i];
      return {residual * residual / 2, residual / levels_[i], 1 / (levels_[i] * levels_[i])};
    }
    const Mismatch in_rate = poisson_mismatch(y_[i], counts_->rate(seen));
    const double exposure = counts_->exposure;
    return {in_rate.value, exposure * in_rate.slope, exposure * exposure * in_rate.curvature};
  }

  static Sensor weighted(const Sensor& a, const Eigen::VectorXd& weights) {
    return {a.inputs(), a.outputs(),
            [=](const Eigen::VectorXd& x) -> Eigen::VectorXd {
              return weights.cwiseProduct(a.apply(x));
            },
            [=](const Eigen::VectorXd& y) { return a.adjoint(weights.cwiseProduct(y)); }};
  }

  Sensor sensor_;
  Eigen::VectorXd y_;
  std::optional<PoissonNoise> counts_;
  Eigen::VectorXd levels_;
  std::shared_ptr<GramSpectrum> spectrum_;
};

// All the rows of a problem, checked. It refers to the operators.
struct Measurements {
  Sensors sensors;
  Batch<double> y;
  NoiseModel noise;
  std::shared_ptr<GramSpectrum> spectrum;
  std::optional<Sensor> decorrelation;  // of a model's error, if all rows share their noise

  template <class As, class Y>
  Measurements(const As& operators, const Y& measured, NoiseModel of_them)
      : sensors(operators),
        y(sensors.rows_of<1>(measured, sensors.outputs(), "measurements")),
        noise(std::move(of_them)) {
    noise.check(y.rows(), y.cols());
    sensors.check_adjoints();
    if (const auto& error = noise.model_error(); error && noise.is_shared())
      decorrelation = decorrelation_of(error->covariance, noise, 0);
    if (share_one_operator() && GramSpectrum::side_of(sensors[0]) <= GramSpectrum::largest_side)
      spectrum = std::make_shared<GramSpectrum>();
    for (Index i = 0; noise.poisson() && i < y.size(); ++i) {
      if (y.data()[i] >= 0) continue;
      fail("measurements, row ", i / y.cols(), ", column ", i % y.cols(),
           ": expected a count from 0, found ", y.data()[i]);
    }
  }

  [[nodiscard]] Index rows() const { return y.rows(); }

  DataTerm operator[](Index row) const {
    const auto& error = noise.model_error();
    if (!error) return {sensors[row], y.row(row), noise, row, spectrum};
    const Sensor w =
        decorrelation ? *decorrelation : decorrelation_of(error->covariance, noise, row);
    return {w.after(sensors[row]), w.apply(y.row(row).transpose() - error->mean), 1, row, spectrum};
  }

  // Whether `around` gives every row the same B.
  [[nodiscard]] bool share_one_operator() const {
    return sensors.shared() && noise.is_shared() && !noise.poisson() && sensors[0].is_linear();
  }

  // The user's first guesses: none, one for all rows, or one for each.
  void check_start(const Batch<double>& start) const {
    if (start.size() == 0) return;
    if ((start.rows() != 1 && start.rows() != rows()) || start.cols() != sensors.inputs()) {
      fail("start: expected 1 or ", rows(), " rows of ", sensors.inputs(), " numbers, found ",
           start.rows(), " x ", start.cols());
    }
    require_finite_entries(rows_in(start), "start");
  }
};

}  // namespace leftinv::detail
