// How unlikely an answer is under an injective prior, as a number that is near 1 for its samples.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "leftinv/inverse_problems/marginal.hpp"
#include "leftinv/inverse_problems/report.hpp"
#include "leftinv/manifold/mapping.hpp"

namespace leftinv::detail {

// Under the standard normal it is the root mean square of the n latents. Under another base its
// square is 1 + 2 (s - mean s) / n with s = -ln p(z), which is the same for that one. On a model
// space it is 0. The square is divided by the temperature.
class LatentSize {
 public:
  template <class F, class T>
  LatentSize(const Model<F, T>& model, const Mapping<T>& f, double temperature)
      : is_bounded_(HasModelSpace<F>), temperature_(temperature) {
    if constexpr (!HasModelSpace<F> && !std::is_void_v<typename BaseOf<F>::Type>)
      usual_ = surprises(f, model.sample_base(128, Seed{}).template cast<double>()).mean();
  }

  template <class T>
  RootMeanSquare operator()(const Mapping<T>& f, const Eigen::RowVectorXd& z) const {
    if (is_bounded_) return {};
    const auto n = static_cast<double>(z.size());
    const double sum = usual_ ? n + 2 * (surprises(f, z)[0] - *usual_) : z.squaredNorm();
    return {std::sqrt(std::max(sum, 0.0) / (n * temperature_)), z.size()};
  }

 private:
  template <class T>
  static Eigen::VectorXd surprises(const Mapping<T>& f, const Batch<double>& z) {
    return f.pull(z, Batch<double>::Zero(z.rows(), f.width()), {1}).values;
  }

  bool is_bounded_;
  double temperature_;
  std::optional<double> usual_;
};

// The residual is a latent too: it would explain any image, if it could be of any size. For k
// measurements e' C^-1 e has a mean of at most k.
inline void judge_estimate(RestoreReport& report, Index row, const Marginal& marginal,
                           const Estimate& found, const RootMeanSquare& latents) {
  const Index k = marginal.data().sensor().outputs();
  const double energy = std::max(found.a.dot(marginal.residual(found.a)), 0.0);
  judge(report, row, {marginal.data().misfit(found.x), k},
        less_likely(latents, {std::sqrt(energy / static_cast<double>(k)), k}));
}

}  // namespace leftinv::detail
