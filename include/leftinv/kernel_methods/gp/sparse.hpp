// A Gaussian process through its values at inducing points Z (Titsias 2009). With k(Z, Z) = L L',
// the features F = k(X, Z) L^-T, the noise N and B = I + F'N^-1 F, the evidence is at least
//   ln Normal(y; 0, F F' + N) - sum_i (k_ii - |F_i|^2) / 2 N_i.
// That takes one pass over the rows, and its gradient another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/bands.hpp"
#include "leftinv/kernel_methods/feature_sums.hpp"
#include "leftinv/kernel_methods/gp/exact.hpp"

namespace leftinv::detail {

// The values at Z are observed with this share of their variance as noise. The bound still holds,
// and k(Z, Z) stays definite.
inline double jitter_of(const AnyKernel& kernel) { return kernel.approximate() ? 1e-8 : 1e-10; }

// Each next point is the sample of which the earlier ones explain least (Burt, Rasmussen and van
// der Wilk 2020), among a few times as many as are wanted. It stops once all of those are
// explained.
inline RowMatrix inducing_points_for(const AnyKernel& kernel, const Observations& data) {
  const GaussianProcessOptions& options = data.options();
  if (options.inducing == 0) return options.inducing_points;
  const RowMatrix x =
      data.sample(std::max(4 * Eigen::Index{options.inducing}, Eigen::Index{2000})).x;
  std::vector<Eigen::Index> chosen;
  const auto row_of = [&](Eigen::Index i) {
    chosen.push_back(i);
    return gram_of(kernel, x.row(i), x, quietly, process_place);
  };
  root_of(diagonal_of(kernel, x), row_of, std::min<Eigen::Index>(options.inducing, x.rows()),
          10 * jitter_of(kernel));
  if (chosen.empty()) chosen.push_back(0);
  return rows_at(x, chosen);
}

class SparseProcess {
 public:
  SparseProcess(const AnyKernel& kernel, double noise, const Observations& data,
                const RowMatrix& points, const GramOptions& options)
      : kernel_(kernel), noise_(noise), data_(data), points_(points), options_(options) {}

  // Nothing if rounding would decide the result.
  [[nodiscard]] std::optional<Conditional> conditional() {
    const Eigen::Index m = points_.rows();
    RowMatrix k = gram_of(kernel_, points_, points_, options_, process_place);
    // Where the kernel vanishes, any variance will do.
    k.diagonal() = (k.diagonal().array() > 0).select((1 + jitter_of(kernel_)) * k.diagonal(), 1);
    factor_ = CholeskyFactor(std::move(k));
    if (!factor_.ok()) return {};
    Totals totals{FeatureSums(m, outputs(), static_cast<std::size_t>(-1))};
    pass(totals, [&](Totals& sums, const Band& band) {
      const Eigen::ArrayXd unexplained = band.diagonal - band.features.rowwise().squaredNorm();
      sums.products.add(band.features, band.y, band.precisions);
      sums.squares += (band.y.rowwise().squaredNorm().array() * band.precisions).sum();
      sums.volume += (log_two_pi - band.precisions.log() + unexplained * band.precisions).sum();
    });
    NormalEquations equations = totals.products.equations(false);
    products_ = std::move(equations.system);
    std::optional<CholeskyFactor> inner = factor_shifted(products_, Eigen::VectorXd::Ones(m));
    if (!inner) return {};
    weights_ = solve_columns(*inner, equations.sides);
    RowMatrix coefficients = weights_;
    for (auto column : coefficients.colwise()) column = factor_.backward(column);
    const double misfit = totals.squares - weights_.cwiseProduct(equations.sides).sum();
    const double volume = totals.volume + inner->pivots().log().sum();
    return Conditional{points_, std::move(coefficients), factor_, std::move(*inner),
                       -(misfit + static_cast<double>(outputs()) * volume) / 2};
  }

  // As exact_slopes, after `conditional`. For w = B^-1 F'N^-1 y and a = N^-1 (y - F w), the
  // derivative in F is G = a w' + N^-1 F (I - B^-1) for each output. So that in k(X, Z) is G L^-1,
  // and that in k(Z, Z) is -L^-T F'G L^-1 / 2.
  [[nodiscard]] std::vector<double> slopes(Conditional found) const {
    const auto count = static_cast<double>(outputs());
    const RowMatrix identity = RowMatrix::Identity(points_.rows(), points_.rows());
    const RowMatrix l_inverse = transposed(factor_.forward_rows(identity));
    const RowMatrix learned = identity - std::move(found.inner).inverse();
    const RowMatrix to_pulls = times(learned, l_inverse);
    const RowMatrix coefficients = transposed(found.coefficients);
    const std::size_t last = kernel_.hyperparameters().size();
    Eigen::VectorXd total = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(last) + 1);
    pass(total, [&](Eigen::VectorXd& sums, const Band& band) {
      const Eigen::ArrayXd& p = band.precisions;
      const RowMatrix a = (band.y - times(band.features, weights_)).array().colwise() * p;
      RowMatrix pulls = times(band.features, to_pulls);
      const Eigen::ArrayXd variances = band.diagonal - pulls.cwiseProduct(band.k).rowwise().sum();
      pulls.array().colwise() *= count * p;
      pulls += times(a, coefficients);
      add_gram_slopes(kernel_, band.x, points_, pulls, 1, {sums.data(), last});
      for_each_short_run(band.x, [&](Eigen::Index first, const RowMatrix& rows) {
        const Eigen::VectorXd own = -count / 2 * p.segment(first, rows.rows());
        kernel_.add_slopes(rows, rows, own.asDiagonal(), {sums.data(), last});
      });
      const Eigen::ArrayXd twice =
          a.rowwise().squaredNorm().array() - count * p * (1 - variances * p);
      sums.tail<1>()[0] += noise_ * (twice * band.shares.array()).sum() / 2;
    });
    const RowMatrix f_g = inner_products(weights_, weights_) + count * (products_ - learned);
    RowMatrix pulls = -0.5 * times(transposed(l_inverse), times(f_g, l_inverse));
    pulls = (pulls + transposed(pulls)) / 2;
    pulls.diagonal() *= 1 + jitter_of(kernel_);
    add_gram_slopes(kernel_, points_, points_, pulls, options_.threads, {total.data(), last});
    return {total.begin(), total.end()};
  }

 private:
  struct Band : SampleBand {
    Eigen::ArrayXd precisions = {};
    Eigen::VectorXd diagonal = {};
    RowMatrix k = {};
    RowMatrix features = {};
  };

  struct Totals {
    FeatureSums products;
    double squares = 0;
    double volume = 0;

    void operator+=(const Totals& other) {
      products += other.products;
      squares += other.squares;
      volume += other.volume;
    }
  };

  [[nodiscard]] Eigen::Index outputs() const { return data_.mean().size(); }

  template <class Sums>
  void pass(Sums& total, const auto& add) const {
    GramProgress progress(data_.rows(), options_, process_place);
    const auto add_rows = [&](Sums& sums, Eigen::Index top, Eigen::Index rows) {
      Band band{data_.band(top, rows)};
      band.precisions = 1 / band.variances(noise_).array();
      if (!band.precisions.allFinite())
        fail(process_place, ": expected noise above 0 with inducing points, found ", noise_);
      if (band.x.rows() > 0) {
        band.diagonal = diagonal_of(kernel_, band.x);
        band.k = gram_of(kernel_, band.x, points_, quietly, process_place);
        band.features = factor_.forward_rows(band.k);
        add(sums, band);
      }
      progress.add(rows);
    };
    sum_over_bands(total, 0, data_.rows(), 512, options_.threads, add_rows);
  }

  const AnyKernel& kernel_;
  double noise_;
  const Observations& data_;
  const RowMatrix& points_;
  GramOptions options_;
  CholeskyFactor factor_;
  RowMatrix products_;  // B - I
  RowMatrix weights_;
};

}  // namespace leftinv::detail
