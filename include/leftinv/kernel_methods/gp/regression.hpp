// Regression with a Gaussian process: what it believes of the function, given the samples.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/gp/sparse.hpp"

namespace leftinv {

// Called on a batch it gives the mean. Its kernel includes the scale. Variances and samples are
// those of the function, without noise, and all outputs have the same variances.
class GaussianProcessRegression : public KernelExpansion {
 public:
  double noise = 0;
  double log_evidence = 0;  // with inducing points, a lower bound
  bool converged = true;    // false if a fit ran out of evaluations

  GaussianProcessRegression(const AnyKernel& scaled, double its_noise, detail::Conditional found,
                            const Eigen::RowVectorXd& mean)
      : KernelExpansion{scaled, std::move(found.centres), std::move(found.coefficients), mean},
        noise(its_noise),
        log_evidence(found.log_evidence),
        factors_(std::make_shared<const Factors>(
            Factors{std::move(found.factor), std::move(found.inner)})) {}

  // The scale, those of the kernel, and the noise.
  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return detail::joined(kernel.hyperparameters(), {{"noise", noise}});
  }

  template <class X>
  [[nodiscard]] RowMatrix mean(const Eigen::DenseBase<X>& x,
                               const GramOptions& options = {}) const {
    return (*this)(x, options);
  }

  template <class X>
  [[nodiscard]] Eigen::VectorXd variance(const Eigen::DenseBase<X>& x,
                                         const GramOptions& options = {}) const {
    return variance_at(detail::points_of(x, "prediction"), options);
  }

  template <class X>
  [[nodiscard]] RowMatrix covariance(const Eigen::DenseBase<X>& x,
                                     const GramOptions& options = {}) const {
    const RowMatrix points = joint_points(x, options, "covariance");
    return covariance_at(points, to_centres(points, options), options);
  }

  // Draws of one output, with a row for each row of x and a column for each draw.
  template <class X>
  [[nodiscard]] RowMatrix sample(const Eigen::DenseBase<X>& x, int draws, Seed seed = {},
                                 int output = 0, const GramOptions& options = {}) const {
    return sample_at(joint_points(x, options, "sample"), draws, seed, output, options);
  }

  struct Factors {
    detail::CholeskyFactor outer;
    detail::CholeskyFactor inner;
  };
  // As in detail::Conditional.
  [[nodiscard]] const Factors& factors() const { return *factors_; }

 private:
  // A joint prediction holds both k(x, x) and k(x, centres) whole, so max_bytes limits each.
  template <class X>
  [[nodiscard]] RowMatrix joint_points(const Eigen::DenseBase<X>& x, const GramOptions& options,
                                       const char* place) const {
    const Eigen::Index n = detail::IsOnePoint<X> ? 1 : x.rows();
    detail::require_room(n, std::max(n, centres.rows()), options, place, "Ask for fewer points");
    return detail::points_of(x, place);
  }

  [[nodiscard]] RowMatrix to_centres(const RowMatrix& x, const GramOptions& options) const {
    return detail::gram_of(kernel, x, centres, options, "prediction");
  }

  [[nodiscard]] Eigen::VectorXd variance_at(const RowMatrix& x, const GramOptions& options) const {
    Eigen::VectorXd values(x.rows());
    const auto predict = [&](Eigen::Index top, Eigen::Index rows) {
      const RowMatrix points = x.middleRows(top, rows);
      const RowMatrix u = factors_->outer.forward_rows(to_centres(points, detail::quietly));
      Eigen::VectorXd left = detail::diagonal_of(kernel, points) - u.rowwise().squaredNorm();
      if (factors_->inner.size() > 0)
        left += factors_->inner.forward_rows(u).rowwise().squaredNorm();
      values.segment(top, rows) = left;
    };
    detail::for_each_band(kernel, x.rows(), centres.rows(), options, "prediction", predict);
    detail::require_finite(values, "prediction", "variances");
    return values.cwiseMax(0);
  }

  // `cross` is k(x, centres).
  [[nodiscard]] RowMatrix covariance_at(const RowMatrix& x, RowMatrix cross,
                                        const GramOptions& options) const {
    const RowMatrix u = factors_->outer.forward_rows(std::move(cross));
    RowMatrix values = detail::gram_of(kernel, x, x, options, "prediction");
    values -= detail::inner_products(u, u);
    if (factors_->inner.size() > 0) {
      const RowMatrix v = factors_->inner.forward_rows(u);
      values += detail::inner_products(v, v);
    }
    detail::mirror(values, 0, 0, x.rows(), x.rows());
    values.diagonal() = values.diagonal().cwiseMax(0);
    return values;
  }

  [[nodiscard]] RowMatrix sample_at(const RowMatrix& x, int draws, Seed seed, int output,
                                    const GramOptions& options) const {
    if (draws < 0) detail::fail("sample: expected a number of draws from 0, found ", draws);
    if (output < 0 || output >= offset.size())
      detail::fail("sample: expected an output from 0 to ", offset.size() - 1, ", found ", output);
    RowMatrix cross = to_centres(x, options);
    const RowMatrix means = detail::times(cross, coefficients).rowwise() + offset;
    const RowMatrix c = covariance_at(x, std::move(cross), options);
    const RowMatrix root =
        detail::root_of(c.diagonal(), [&](Eigen::Index i) { return c.row(i); }, c.rows(), 1e-10);
    RowMatrix values = means.col(output).replicate(1, draws);
    if (root.size() == 0 || draws == 0) return values;
    Random random(seed);
    RowMatrix white(draws, root.rows());
    std::generate_n(white.data(), white.size(), [&] { return random.normal(); });
    return values + detail::times(white, root).transpose();
  }

  std::shared_ptr<const Factors> factors_;
};

struct LogEvidence {
  double value = 0;
  std::vector<Hyperparameter> hyperparameters;  // the scale, those of the kernel, and the noise
  Eigen::VectorXd gradient;                     // in their logarithms
};

namespace detail {

// The samples as a process takes them: all together, or through inducing points.
class ProcessProblem {
 public:
  explicit ProcessProblem(SampleBand all) : all_(std::move(all)) {}
  ProcessProblem(const Observations& data, const AnyKernel& kernel) {
    if (data.is_sparse()) {
      streamed_ = &data;
      points_ = inducing_points_for(kernel, data);
    } else {
      all_ = data.band(0, data.rows());
    }
  }

  // The number of observed values.
  [[nodiscard]] Eigen::Index size() const {
    return streamed_ != nullptr ? streamed_->count() * streamed_->mean().size() : all_.y.size();
  }

  [[nodiscard]] std::optional<Conditional> conditional(const AnyKernel& kernel, double noise,
                                                       const GramOptions& options) const {
    if (streamed_ == nullptr) return exact_conditional(kernel, noise, all_, options);
    return SparseProcess(kernel, noise, *streamed_, points_, options).conditional();
  }

  [[nodiscard]] std::optional<LogEvidence> evidence(const AnyKernel& kernel, double noise,
                                                    const GramOptions& options) const {
    std::optional<SparseProcess> sparse;
    if (streamed_ != nullptr) sparse.emplace(kernel, noise, *streamed_, points_, options);
    std::optional<Conditional> found =
        sparse ? sparse->conditional() : conditional(kernel, noise, options);
    if (!found) return {};
    const double value = found->log_evidence;
    const std::vector<double> slopes =
        sparse ? sparse->slopes(std::move(*found))
               : exact_slopes(kernel, noise, all_, std::move(*found), options.threads);
    return LogEvidence{value, joined(kernel.hyperparameters(), {{"noise", noise}}),
                       Eigen::Map<const Eigen::VectorXd>(slopes.data(), std::ssize(slopes))};
  }

 private:
  SampleBand all_;
  const Observations* streamed_ = nullptr;
  RowMatrix points_;
};

template <class T>
T unless_singular(std::optional<T> result, double noise) {
  if (result) return std::move(*result);
  fail(
      process_place, ": expected a positive definite covariance of the targets, found it singular ",
      "to rounding at noise = ", noise, ". Raise the noise, or let fit_gaussian_process choose it");
}

inline GaussianProcessRegression regression_on(const ProcessProblem& problem,
                                               const AnyKernel& scaled, double noise,
                                               const Observations& data) {
  return {scaled, noise,
          unless_singular(problem.conditional(scaled, noise, data.options().gram), noise),
          data.mean()};
}

}  // namespace detail

// With the hyperparameters as they are given. y has a row for each sample.
template <class X, class Y>
GaussianProcessRegression gaussian_process(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                                           const Eigen::DenseBase<Y>& y,
                                           const GaussianProcessOptions& options = {}) {
  const detail::Observations data(x, y, options);
  const AnyKernel scaled = detail::with_scale(kernel, options.scale);
  return detail::regression_on({data, scaled}, scaled, options.noise, data);
}

// The logarithm of the density of the targets, and its gradient at fixed inducing points.
template <class X, class Y>
LogEvidence log_evidence(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                         const Eigen::DenseBase<Y>& y, const GaussianProcessOptions& options = {}) {
  const detail::Observations data(x, y, options);
  const AnyKernel scaled = detail::with_scale(kernel, options.scale);
  const detail::ProcessProblem problem(data, scaled);
  return detail::unless_singular(problem.evidence(scaled, options.noise, options.gram),
                                 options.noise);
}

}  // namespace leftinv
