// Moves between modes: Metropolis-Hastings with independent proposals from a mixture of Student's t
// distributions, which is fitted to a population once. The chains keep their density whatever the
// fit, so the modes get their true weights even where the population's are off.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/runtime/sampling/tempering.hpp"

namespace leftinv::detail::sampling {

class Jumps {
 public:
  // By expectation-maximisation. In units of `scales` a mode has a width of about 1.
  Jumps(const Matrix& population, std::vector<double> scales, Random& random)
      : size_(population.columns()),
        freedom_(size_ + 4),
        centre_(population[0], population[1]),
        scales_(std::move(scales)) {
    const Matrix x = standardised(population);
    const Index count = std::clamp<Index>(x.rows() / (16 * (size_ + 1)), 1, 16);
    fit(x, nearest_seeds(x, count, random));
    for (int round = 0; round < 10 && components_.size() > 1; ++round) {
      Matrix shares;
      log_densities(x, shares);
      fit(x, shares);
    }
    // A mode that has too few particles is still proposed often enough.
    for (Component& each : components_)
      each.weight += 0.25 / static_cast<double>(components_.size());
  }

  // Returns the share of the chains that jumped.
  double jump(const DensityFunction& density, Points& points, Random& random) const {
    if (components_.empty()) return 0;
    const Index chains = points.x.rows();
    const Points offers(density, drawn(chains, random));
    Matrix shares;
    const std::vector<double> here = log_densities(standardised(points.x), shares);
    const std::vector<double> there = log_densities(standardised(offers.x), shares);
    double jumped = 0;
    for (Index i = 0; i < chains; ++i) {
      const double gain = offers.values[i] - points.values[i] + here[i] - there[i];
      if (!(std::log(random.uniform()) < gain)) continue;
      points.take(i, offers, i);
      ++jumped;
    }
    return jumped / static_cast<double>(chains);
  }

 private:
  struct Component {
    double weight;
    std::vector<double> mean;
    Matrix root;  // of the covariance
    Matrix inverse_root;
    double log_det;  // of the root
  };

  [[nodiscard]] Matrix standardised(Matrix x) const {
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index k = 0; k < size_; ++k) x[i][k] = (x[i][k] - centre_[k]) / scales_[k];
    }
    return x;
  }

  static Matrix centred(Matrix x, const double* mean) {
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index k = 0; k < x.columns(); ++k) x[i][k] -= mean[k];
    }
    return x;
  }

  // Row c is 1 for the points nearest to seed c. Each seed is drawn with a chance that grows as the
  // square of its distance from those before.
  static Matrix nearest_seeds(const Matrix& x, Index count, Random& random) {
    std::vector<double> distances(x.rows(), std::numeric_limits<double>::infinity());
    std::vector<Index> owners(x.rows());
    auto seed = static_cast<Index>(random.below(x.rows()));
    for (Index c = 0; c < count; ++c) {
      const Matrix gaps = centred(x, x[seed]);
      for (Index i = 0; i < x.rows(); ++i) {
        const double distance = dot(gaps[i], gaps[i], x.columns());
        if (distance < distances[i]) owners[i] = c;
        distances[i] = std::min(distances[i], distance);
      }
      const double farthest = std::ranges::max(distances);
      if (!(farthest > 1e-100 && farthest < 1e100)) break;
      seed = resampled(distances, 1, random)[0];
    }
    Matrix shares(count, x.rows());
    for (Index i = 0; i < x.rows(); ++i) shares[owners[i]][i] = 1;
    return shares;
  }

  // Row c of `shares` weighs the points for component c. A component with few points gets half the
  // identity added to its covariance.
  void fit(const Matrix& x, const Matrix& shares) {
    components_.clear();
    const Matrix sums = shares * x;
    for (Index c = 0; c < shares.rows(); ++c) {
      double total = 0;
      for (Index i = 0; i < x.rows(); ++i) total += shares[c][i];
      if (!(total >= 1)) continue;
      std::vector<double> mean(sums[c], sums[c + 1]);
      for (double& entry : mean) entry /= total;
      Matrix gaps = centred(x, mean.data());
      for (Index i = 0; i < x.rows(); ++i) {
        const double factor = std::sqrt(shares[c][i] / total);
        for (Index k = 0; k < size_; ++k) gaps[i][k] *= factor;
      }
      Matrix covariance = transposed(gaps) * gaps;
      const bool is_thin = total < static_cast<double>(2 * size_ + 2);
      for (Index k = 0; k < size_; ++k) covariance[k][k] += is_thin ? 0.5 : 1e-12;
      const auto spectrum = Spectrum::of(covariance);
      if (!spectrum) continue;
      double log_det = 0;
      for (const double value : spectrum->values) log_det += std::log(value) / 2;
      components_.push_back({total / static_cast<double>(x.rows()), std::move(mean),
                             spectrum->power(0.5), spectrum->power(-0.5), log_det});
    }
  }

  // Up to a constant. `shares` is left with the part that each component has in each point.
  std::vector<double> log_densities(const Matrix& x, Matrix& shares) const {
    const Index count = std::ssize(components_);
    const auto freedom = static_cast<double>(freedom_);
    const double power = (freedom + static_cast<double>(size_)) / 2;
    shares = Matrix(count, x.rows());
    std::vector<double> results(x.rows(), no_mass);
    for (Index c = 0; c < count; ++c) {
      const Component& each = components_[c];
      const Matrix z = centred(x, each.mean.data()) * each.inverse_root;
      const double height = std::log(each.weight) - each.log_det;
      for (Index i = 0; i < x.rows(); ++i) {
        shares[c][i] = height - power * std::log(1 + dot(z[i], z[i], size_) / freedom);
        results[i] = std::max(results[i], shares[c][i]);
      }
    }
    for (Index i = 0; i < x.rows(); ++i) {
      double sum = 0;
      for (Index c = 0; c < count; ++c) sum += shares[c][i] = std::exp(shares[c][i] - results[i]);
      for (Index c = 0; c < count; ++c) shares[c][i] /= sum;
      results[i] += std::log(sum);
    }
    return results;
  }

  [[nodiscard]] Matrix drawn(Index count, Random& random) const {
    std::vector<double> weights;
    for (const Component& each : components_) weights.push_back(each.weight);
    Matrix x(count, size_);
    std::vector<double> z(size_);
    for (Index i = 0; i < count; ++i) {
      const Component& from = components_[resampled(weights, 1, random)[0]];
      double chi_square = 0;
      for (Index k = 0; k < freedom_; ++k) chi_square += std::pow(random.normal(), 2);
      const double stretch = std::sqrt(static_cast<double>(freedom_) / chi_square);
      for (double& entry : z) entry = stretch * random.normal();
      for (Index k = 0; k < size_; ++k)
        x[i][k] = centre_[k] + scales_[k] * (from.mean[k] + dot(from.root[k], z.data(), size_));
    }
    return x;
  }

  Index size_;
  Index freedom_;
  std::vector<double> centre_;
  std::vector<double> scales_;
  std::vector<Component> components_;
};

}  // namespace leftinv::detail::sampling
