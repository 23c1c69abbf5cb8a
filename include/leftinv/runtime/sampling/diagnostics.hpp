// Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and
// Bürkner 2021). A matrix here has a row for each half of each chain.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/runtime/sampling/matrix.hpp"
#include "leftinv/runtime/sampling/options.hpp"

namespace leftinv::detail::sampling {

// By Newton's method on the logarithm of the tail, which is concave.
inline double normal_quantile(double p) {
  const double log_tail = std::log(std::min(p, 1 - p));
  double t = std::sqrt(-2 * (log_tail + std::numbers::ln2));
  for (double change = 1; std::abs(change) > 1e-7; t += change) {
    const double tail = std::erfc(t / std::numbers::sqrt2) / 2;
    change =
        (std::log(tail) - log_tail) * tail * std::sqrt(2 * std::numbers::pi) * std::exp(t * t / 2);
  }
  return p < 0.5 ? -t : t;
}

class NormalScores {
 public:
  // Ties share a rank, so ranks come in halves.
  explicit NormalScores(Index count) : scores_(2 * count - 1) {
    for (Index i = 0; i < std::ssize(scores_); ++i) {
      const double rank = 1 + static_cast<double>(i) / 2;
      scores_[i] = normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    }
  }

  // `order` holds the same numbers, sorted.
  [[nodiscard]] Matrix of(Matrix x, const std::vector<double>& order) const {
    for (double& entry : x.all()) {
      const auto [first, end] = std::equal_range(order.begin(), order.end(), entry);
      entry = scores_[(first - order.begin()) + (end - order.begin()) - 1];
    }
    return x;
  }

 private:
  std::vector<double> scores_;
};

class Variances {
 public:
  explicit Variances(Matrix halves)
      : gaps_(std::move(halves)),
        count_(static_cast<double>(gaps_.rows())),
        length_(static_cast<double>(gaps_.columns())) {
    std::vector<double> means(gaps_.rows());
    double mean = 0;
    for (Index i = 0; i < gaps_.rows(); ++i) {
      for (Index t = 0; t < gaps_.columns(); ++t) means[i] += gaps_[i][t];
      means[i] /= length_;
      for (Index t = 0; t < gaps_.columns(); ++t) gaps_[i][t] -= means[i];
      mean += means[i] / count_;
    }
    pooled_ = covariance(0);
    within_ = pooled_ * length_ / (length_ - 1);
    for (const double each : means) pooled_ += (each - mean) * (each - mean) / (count_ - 1);
  }

  // Infinite for chains that stand still.
  [[nodiscard]] double r_hat() const {
    return within_ > 1e-20 ? std::sqrt(pooled_ / within_) : std::numeric_limits<double>::infinity();
  }

  // Correlations are summed in pairs while those are positive, and made to fall (Geyer 1992).
  [[nodiscard]] double effective_size() const {
    if (!(pooled_ > 1e-20)) return 0;
    constexpr Index most_lag = 1000;  // later pairs count as the last one that was computed
    const auto correlation = [&](Index lag) {
      return lag == 0 ? 1 : 1 - (within_ - covariance(lag)) / pooled_;
    };
    double time = -1;
    double pair = 2;
    for (Index lag = 0; lag + 1 < gaps_.columns() && pair > 0; lag += 2) {
      if (lag < most_lag) pair = std::min(pair, correlation(lag) + correlation(lag + 1));
      time += 2 * std::max(pair, 0.0);
    }
    return count_ * length_ / std::max(time, 1 / std::log10(count_ * length_));
  }

 private:
  [[nodiscard]] double covariance(Index lag) const {
    double sum = 0;
    for (Index i = 0; i < gaps_.rows(); ++i)
      sum += dot(gaps_[i], gaps_[i] + lag, gaps_.columns() - lag);
    return sum / (count_ * length_);
  }

  Matrix gaps_;
  double count_;
  double length_;
  double within_ = 0;
  double pooled_ = 0;
};

struct Diagnosis {
  double r_hat = std::numeric_limits<double>::infinity();
  double effective_size = 0;
  double tail_effective_size = 0;
};

inline Diagnosis diagnosis_of(const Matrix& halves, const NormalScores& scores) {
  const auto order_of = [](const Matrix& x) { return sorted({x.all().begin(), x.all().end()}); };
  const std::vector<double> order = order_of(halves);
  const Variances bulk(scores.of(halves, order));

  Matrix folded = halves;
  const double median = quantile(order, 0.5);
  for (double& entry : folded.all()) entry = std::abs(entry - median);
  const Variances widths(scores.of(folded, order_of(folded)));

  const auto size_at = [&](double share) {
    Matrix below = halves;
    const double edge = quantile(order, share);
    for (double& entry : below.all()) entry = entry <= edge ? 1 : 0;
    return Variances(std::move(below)).effective_size();
  };
  return {std::max(bulk.r_hat(), widths.r_hat()), bulk.effective_size(),
          std::min(size_at(0.05), size_at(0.95))};
}

// Row i of the draws is from chain i mod chains. Fewer than 4 draws a chain show nothing.
inline ChainReport report_on(std::span<const double> draws, Index size, Index chains) {
  const Index length = std::ssize(draws) / size / chains;
  const Index half = length / 2;
  const NormalScores scores(std::max<Index>(2 * half * chains, 1));
  ChainReport report;
  for (Index k = 0; k < size; ++k) {
    Matrix halves(2 * chains, half);
    for (Index i = 0; i < halves.rows(); ++i) {
      const Index first = i < chains ? 0 : length - half;
      for (Index t = 0; t < half; ++t)
        halves[i][t] = draws[((first + t) * chains + i % chains) * size + k];
    }
    const bool is_sound = std::ranges::all_of(halves.all(), [](double x) { return is_finite(x); });
    const Diagnosis found = is_sound && half >= 2 ? diagnosis_of(halves, scores) : Diagnosis{};
    report.r_hat.push_back(found.r_hat);
    report.effective_size.push_back(found.effective_size);
    report.tail_effective_size.push_back(found.tail_effective_size);
    const bool has_mixed =
        found.r_hat <= 1.01 && std::min(found.effective_size, found.tail_effective_size) >= 400;
    const RowStatus failure = is_sound ? RowStatus::not_converged : RowStatus::non_finite;
    report.add_row(has_mixed ? RowStatus::converged : failure);
  }
  return report;
}

}  // namespace leftinv::detail::sampling
