// certify(model): whether a network with free weights is injective at the numbers that it holds.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/residual_scale.hpp"
#include "leftinv/certify/model_inverse.hpp"
#include "leftinv/certify/model_proof.hpp"
#include "leftinv/weights.hpp"

namespace leftinv {
namespace detail::exact {

// The units refer to this copy of the model, so it stays where it is made.
template <class F, class T>
struct JudgedModel {
  Model<F, T> model;
  std::vector<Unit> units;
  ModelFinding finding;
  std::vector<SampleMap> inverses;

  JudgedModel(const Model<F, T>& original, const CertifyOptions& options)
      : model(original),
        units(units_of<true>(model)),
        finding(ModelProof(units, input_space<F>, options).run()) {
    if (finding.fact.proved()) inverses = inverses_of(units, finding);
  }
  JudgedModel(const JudgedModel&) = delete;
  JudgedModel& operator=(const JudgedModel&) = delete;

  [[nodiscard]] Eigen::MatrixXd inverse(Eigen::MatrixXd y) const {
    for (const SampleMap& back : inverses) y = back(y);
    return y;
  }
};

}  // namespace detail::exact

// A copy of a model that is proved injective on the points of `domain()` that its type allows.
// Its numbers cannot be changed.
template <class F, class T = float>
class CertifiedModel {
  static constexpr int n = detail::eigen_size(input_space<F>);
  static constexpr int m = detail::eigen_size(output_space<F>);
  using Judged = detail::exact::JudgedModel<F, T>;

 public:
  // For all else that a model can do, such as being saved or written as C.
  [[nodiscard]] const Model<F, T>& model() const { return judged_->model; }
  [[nodiscard]] const InputDomain& domain() const { return judged_->finding.domain; }

  template <detail::IsSamples X>
  [[nodiscard]] auto operator()(const X& x) const {
    return model()(x);
  }

  // A left inverse, and not a nearest point. A sample for which it fails is NaN.
  template <detail::IsEigen Y>
  [[nodiscard]] auto inverse(const Y& y) const {
    const Eigen::MatrixXd x = judged_->inverse(samples_of(y));
    if constexpr (detail::is_point<Y, m, 1>()) {
      return Point<T, n>(x.transpose().template cast<T>());
    } else {
      return Batch<T, n>(x.template cast<T>());
    }
  }

  // With residuals. One below sqrt(epsilon) (|y| + min(1, |f(0)|)) counts as rounding.
  template <detail::IsEigen Y>
  [[nodiscard]] friend Preimages invert(const CertifiedModel& certified, const Y& y) {
    return certified.preimages(samples_of(y));
  }

  // They hold on `domain()`. The budget is for each ReLU layer.
  [[nodiscard]] friend LipschitzBounds lipschitz_bounds(
      const CertifiedModel& certified, SearchBudget budget = detail::exact::budget_for_bounds) {
    return detail::exact::bounds_of(certified.judged_->units, budget);
  }

 private:
  friend detail::Access;
  explicit CertifiedModel(std::shared_ptr<const Judged> judged) : judged_(std::move(judged)) {}

  template <class Y>
  static Eigen::MatrixXd samples_of(const Y& y) {
    Eigen::MatrixXd samples = y.matrix().template cast<double>();
    if (detail::is_point<Y, m, 1>()) samples.transposeInPlace();
    if (samples.cols() != output_space<F>.size()) {
      detail::fail("input: expected ", output_space<F>.size(), " numbers in each row, found ",
                   samples.cols());
    }
    return samples;
  }

  [[nodiscard]] Preimages preimages(const Eigen::MatrixXd& y) const {
    const double tolerance = std::sqrt(static_cast<double>(std::numeric_limits<T>::epsilon()));
    detail::exact::require_finite("y", y);
    Preimages result{{}, judged_->inverse(y), Eigen::VectorXd(y.rows())};
    const auto forward = [&](const Eigen::MatrixXd& x) {
      return detail::exact::run_network(detail::Access::network(model()), detail::Task::forward, x);
    };
    const Eigen::MatrixXd again = forward(result.x);
    const double at_origin = forward(Eigen::MatrixXd::Zero(1, result.x.cols())).norm();
    for (Eigen::Index k = 0; k < y.rows(); ++k) {
      const Eigen::VectorXd target = y.row(k);
      const Eigen::VectorXd x = result.x.row(k);
      result.residual[k] = Eigen::VectorXd(again.row(k).transpose() - target).stableNorm();
      PreimageStatus status = PreimageStatus::found;
      if (result.residual[k] > tolerance * detail::residual_scale(target.stableNorm(), at_origin)) {
        status = PreimageStatus::outside_range;
      }
      if (!detail::exact::roughly_inside(domain(), x, tolerance)) {
        status = PreimageStatus::outside_domain;
      }
      if (!x.allFinite() || !detail::exact::is_finite(result.residual[k])) {
        status = PreimageStatus::not_converged;
      }
      result.add_row(status);
    }
    return result;
  }

  std::shared_ptr<const Judged> judged_;
};

template <class F, class T = float>
class ModelCertificate {
  using Judged = detail::exact::JudgedModel<F, T>;

 public:
  [[nodiscard]] Verdict verdict() const { return finding().fact.verdict; }
  [[nodiscard]] bool proved() const { return finding().fact.proved(); }
  [[nodiscard]] bool refuted() const { return finding().fact.refuted(); }
  [[nodiscard]] const char* reason() const { return finding().fact.reason; }
  [[nodiscard]] const InputDomain& domain() const { return finding().domain; }
  [[nodiscard]] std::int64_t nodes() const { return finding().nodes; }

  // Where the proof stopped, such as "2" or "1.0"; empty if it did not.
  [[nodiscard]] const std::string& layer() const { return finding().layer; }
  // Two inputs of the network with the same output. A refutation may come without them.
  [[nodiscard]] const std::optional<Collision>& collision() const { return finding().collision; }
  // Two inputs of that layer with the same output, whether or not they can be reached.
  [[nodiscard]] const std::optional<Collision>& layer_collision() const {
    return finding().layer_collision;
  }

  // Throws unless it is proved, naming the layer and the reason.
  [[nodiscard]] CertifiedModel<F, T> certified() const {
    if (!proved()) {
      detail::fail("layer ", layer(), ", ", finding().layer_name,
                   ": expected a model that is proved injective, found ", to_string(verdict()),
                   ": ", reason());
    }
    return detail::Access::make<CertifiedModel<F, T>>(judged_);
  }

 private:
  friend detail::Access;
  explicit ModelCertificate(std::shared_ptr<const Judged> judged) : judged_(std::move(judged)) {}

  [[nodiscard]] const detail::exact::ModelFinding& finding() const { return judged_->finding; }

  std::shared_ptr<const Judged> judged_;
};

// The budget is for the whole model.
template <class F, class T>
  requires(input_space<F>.kind != Space::Kind::field)  // see operators/certificate.hpp
[[nodiscard]] ModelCertificate<F, T> certify(const Model<F, T>& model,
                                             const CertifyOptions& options = {}) {
  static_assert(input_space<F>.kind == Space::Kind::vec && context_size<F> == 0,
                "certify takes a model on vectors, without a Context");
  return detail::Access::make<ModelCertificate<F, T>>(
      std::make_shared<const detail::exact::JudgedModel<F, T>>(model, options));
}

// On all inputs, at any one context. The budget is for each ReLU layer.
template <class F, class T>
[[nodiscard]] LipschitzBounds lipschitz_bounds(
    const Model<F, T>& model, SearchBudget budget = detail::exact::budget_for_bounds) {
  return detail::exact::bounds_of(detail::exact::units_of<false>(model), budget);
}

}  // namespace leftinv
