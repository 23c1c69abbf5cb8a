// A limiting kernel: a plan, and the stages that compute it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/limit/plan.hpp"
#include "leftinv/kernel_methods/limit/stages.hpp"

namespace leftinv {

class LimitingKernel : public Kernel<LimitingKernel> {
 public:
  // limiting_kernel and tangent_kernel make one from a network's type.
  LimitingKernel(detail::LimitPlan plan, int inputs, bool is_tangent, const LimitOptions& options,
                 const std::string& layers)
      : plan_(std::move(plan)),
        inputs_(inputs),
        is_tangent_(is_tangent),
        options_(options),
        name_(detail::spelled(is_tangent ? "tangent_kernel" : "limiting_kernel", layers)),
        stated_(hyperparameters()) {
    rebuild();
    if (!stages_->is_sampled) return;
    name_ += " of " + std::to_string(options.terms) + " terms, seed " +
             std::to_string(options.seed.value);
  }

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    require_inputs(x);
    require_inputs(y);
    if (x.rows() == 0 || y.rows() == 0) return RowMatrix(x.rows(), y.rows());
    detail::PairMoments moments = stages_->moments({x, y, equal_rows(x, y), is_tangent_});
    return std::move(is_tangent_ ? moments.tangent : moments.xy);
  }

  [[nodiscard]] std::string name() const {
    std::string text = name_;
    const std::vector<Hyperparameter> now = hyperparameters();
    for (std::size_t i = 0; i < now.size(); ++i) {
      if (now[i].value != stated_[i].value)
        text += ", " + now[i].name + " = " + detail::number_text(now[i].value);
    }
    return text;
  }
  [[nodiscard]] bool approximate() const { return stages_->is_approximate; }
  [[nodiscard]] Eigen::Index tile_size() const { return stages_->tile_size; }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    std::vector<Hyperparameter> all;
    int layer = 0;
    detail::for_each_random_step(plan_, [&](const detail::LimitStep& step) {
      const std::string number = std::to_string(layer++);
      all.push_back({(step.is_white ? "weight_variance_" : "weight_scale_") + number, step.weight});
      if (!step.law.has_phase) all.push_back({"bias_variance_" + number, step.law.bias_variance});
    });
    return all;
  }

  void assign(std::span<const double> values) {
    auto next = values.begin();
    detail::for_each_random_step(plan_, [&](detail::LimitStep& step) {
      detail::require_positive(*next, "limiting kernel", "variance of weights");
      step.set_weight(*next++);
      if (step.law.has_phase) return;
      detail::require_nonnegative(*next, "limiting kernel", "variance of a bias");
      step.law.bias_variance = *next++;
    });
    rebuild();
  }

  void suit(const RowMatrix& x) {
    require_inputs(x);
    detail::suit_first_weights(plan_, x);
    rebuild();
  }

 private:
  void rebuild() {
    stages_ = std::make_shared<const detail::LimitStages>(plan_, is_tangent_, options_);
  }

  void require_inputs(const RowMatrix& x) const {
    if (x.cols() == inputs_) return;
    detail::fail("limiting kernel: expected inputs with ", inputs_, " columns, found ", x.cols());
  }

  // A weighted sum tells nearly all unequal rows apart at once.
  static detail::PairFlags equal_rows(const RowMatrix& x, const RowMatrix& y) {
    const auto sums_of = [](const RowMatrix& rows) {
      std::vector<double> sums(static_cast<std::size_t>(rows.rows()));
      for (Eigen::Index j = 0; j < rows.cols(); ++j) {
        const double weight = 1 / static_cast<double>(rows.cols() + j);
        for (Eigen::Index i = 0; i < rows.rows(); ++i) sums[i] += weight * rows(i, j);
      }
      return sums;
    };
    const std::vector<double> a = sums_of(x);
    const std::vector<double> b = sums_of(y);
    detail::PairFlags same(x.rows(), y.rows());
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      for (Eigen::Index j = 0; j < y.rows(); ++j) same(i, j) = a[i] == b[j] && x.row(i) == y.row(j);
    }
    return same;
  }

  detail::LimitPlan plan_;
  int inputs_;
  bool is_tangent_;
  LimitOptions options_;
  std::string name_;
  std::vector<Hyperparameter> stated_;  // by the network's type
  std::shared_ptr<const detail::LimitStages> stages_;
};

}  // namespace leftinv
