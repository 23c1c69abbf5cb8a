// Minimises a function of each row on its own, by L-BFGS with backtracking (Nocedal and Wright
// 2006). All rows try their next point in one call, so that a network sees a batch. No row ever
// goes uphill.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/report.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/model/arrays.hpp"

namespace leftinv {

// The search ends when 20 evaluations lower the objective by no more than `tolerance` times its
// size.
struct Stopping {
  int evaluations = 500;
  double tolerance = 1e-3;
};

struct Convergence {
  bool converged = false;
  int evaluations = 0;
  double objective = 0;
  RowStatus status = RowStatus::non_finite;  // stays so if the first value is not finite
};

// The report of one search for each row.
struct SearchReport : RowReport {
  std::vector<Convergence> convergence = {};
};

namespace detail {

// Collects the status of each row. Call it after all searches, since threads end them in any order.
inline void summarise(SearchReport& report) {
  for (const Convergence& each : report.convergence) report.add_row(each.status);
}

inline void check_stopping(const Stopping& stopping) {
  if (stopping.evaluations < 1) {
    fail("stopping, evaluations: expected at least 1, found ", stopping.evaluations);
  }
  if (!is_finite(stopping.tolerance) || stopping.tolerance < 0) {
    fail("stopping, tolerance: expected a finite number from 0, found ", stopping.tolerance);
  }
}

struct Slopes {
  Eigen::VectorXd values;
  Batch<double> gradients;
};

// Row i of `points` belongs to problem number `problems[i]`.
using Landscape =
    std::function<Slopes(std::span<const Index> problems, const Batch<double>& points)>;

class Descent {
 public:
  explicit Descent(Eigen::VectorXd start)
      : point_(std::move(start)), direction_(Eigen::VectorXd::Zero(point_.size())) {}

  [[nodiscard]] const Eigen::VectorXd& point() const { return point_; }
  [[nodiscard]] Eigen::VectorXd trial() const { return point_ + length_ * direction_; }
  [[nodiscard]] const Convergence& report() const { return report_; }

  // Takes the value and the gradient at `trial()`. Returns whether to go on.
  bool advance(double value, const Eigen::VectorXd& gradient, const Stopping& stopping,
               double least_size) {
    const bool finite = is_finite(value) && is_finite(gradient.squaredNorm());
    if (report_.evaluations++ == 0) {
      report_.objective = value;
      if (!finite) return false;
      gradient_ = gradient;
      scale_ = 1 / gradient.norm();
      aim();
    } else if (finite && value <= report_.objective + 1e-4 * length_ * slope_) {
      accept(value, gradient);
    } else {
      shorten(finite ? value : report_.objective - 10 * length_ * slope_);
    }
    values_.push_back(report_.objective);
    const bool stalled = values_.size() > window &&
                         values_[values_.size() - 1 - window] - values_.back() <=
                             stopping.tolerance * std::max(std::abs(values_.back()), least_size);
    report_.converged = stalled || gradient_.squaredNorm() == 0;
    report_.status = report_.converged ? RowStatus::converged : RowStatus::out_of_steps;
    return !report_.converged && report_.evaluations < stopping.evaluations;
  }

 private:
  static constexpr std::size_t window = 20;
  static constexpr std::size_t memory = 20;

  struct Secant {
    Eigen::VectorXd step;
    Eigen::VectorXd change;  // of the gradient
    double curvature;
  };

  void accept(double value, const Eigen::VectorXd& gradient) {
    point_ = trial();
    Secant secant{length_ * direction_, gradient - gradient_, 0};
    secant.curvature = secant.step.dot(secant.change);
    if (secant.curvature > 1e-8 * secant.step.norm() * secant.change.norm()) {
      scale_ = secant.curvature / secant.change.squaredNorm();
      if (secants_.size() == memory) secants_.erase(secants_.begin());
      secants_.push_back(std::move(secant));
    } else {
      scale_ *= 2 * length_;
    }
    report_.objective = value;
    gradient_ = gradient;
    aim();
  }

  // To the lowest point of a parabola. A direction that keeps failing, as at a crease, is dropped.
  void shorten(double value) {
    const double rise = value - report_.objective - length_ * slope_;
    length_ *= rise > 0 ? std::clamp(-slope_ * length_ / (2 * rise), 0.1, 0.5) : 0.5;
    if (length_ > 1e-4 || secants_.empty()) return;
    secants_.clear();
    aim();
  }

  void aim() {
    const auto size = static_cast<int>(point_.size());
    direction_ = -gradient_;
    std::vector<double> shares(secants_.size());
    for (std::size_t i = secants_.size(); i-- > 0;) {
      shares[i] = secants_[i].step.dot(direction_) / secants_[i].curvature;
      add_to(direction_.data(), secants_[i].change.data(), size, -shares[i]);
    }
    direction_ *= scale_;
    for (std::size_t i = 0; i < secants_.size(); ++i) {
      const double back = secants_[i].change.dot(direction_) / secants_[i].curvature;
      add_to(direction_.data(), secants_[i].step.data(), size, shares[i] - back);
    }
    slope_ = std::min(gradient_.dot(direction_), 0.0);
    length_ = 1;
  }

  Eigen::VectorXd point_;
  Eigen::VectorXd direction_;
  Eigen::VectorXd gradient_;
  double length_ = 1;
  double slope_ = 0;  // of the objective along the direction
  double scale_ = 1;  // the inverse curvature that is assumed where the secants say nothing
  std::vector<Secant> secants_;
  std::vector<double> values_;  // the best one after each evaluation
  Convergence report_;
};

// Moves each row of `points` downhill, and writes a report for each. For the tolerance, the
// objective counts as at least `least_size` in size.
inline void descend(const Landscape& landscape, Batch<double>& points, const Stopping& stopping,
                    Convergence* reports, double least_size = 0) {
  std::vector<Descent> descents;
  std::vector<Index> moving;
  for (Index row = 0; row < points.rows(); ++row) {
    descents.emplace_back(points.row(row).transpose());
    moving.push_back(row);
  }
  while (!moving.empty()) {
    Batch<double> trials(std::ssize(moving), points.cols());
    for (Index i = 0; i < trials.rows(); ++i) trials.row(i) = descents[moving[i]].trial();
    const Slopes slopes = landscape(moving, trials);
    std::vector<Index> still_moving;
    for (Index i = 0; i < trials.rows(); ++i) {
      if (descents[moving[i]].advance(slopes.values[i], slopes.gradients.row(i), stopping,
                                      least_size)) {
        still_moving.push_back(moving[i]);
      }
    }
    moving.swap(still_moving);
  }
  for (Index row = 0; row < points.rows(); ++row) {
    points.row(row) = descents[row].point();
    reports[row] = descents[row].report();
  }
}

}  // namespace detail
}  // namespace leftinv
