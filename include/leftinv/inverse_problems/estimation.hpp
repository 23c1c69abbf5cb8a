// The covariance that rows not yet seen will have. That of the rows at hand overstates their
// leading components, and is 0 outside their span. So the variance along each component, and the
// diagonal for all the rest, are measured on rows that were left out (after Lam 2016).
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/covariance.hpp"
#include "leftinv/runtime/scatter.hpp"

namespace leftinv::detail {

// Rows that are made when they are needed, a few at a time.
struct RowSource {
  std::vector<Index> rows;
  Index width;
  std::function<Batch<double>(std::span<const Index>)> read;
  std::function<double(Index)> weight;
  std::vector<Index> fair = rows;  // those that are like rows to come, in rising order

  // Calls visit(numbers, their rows).
  void in_parts(std::span<const Index> chosen, const auto& visit) const {
    const Index most = std::clamp<Index>((1 << 20) / width, 1, 512);
    for (Index first = 0; first < std::ssize(chosen); first += most) {
      const auto part = chosen.subspan(first, std::min(most, std::ssize(chosen) - first));
      visit(read(part), part);
    }
  }
};

// A factor takes at most 64 MB, unless that leaves it fewer than 32 rows.
inline Index most_components(Index width) {
  return std::clamp<Index>((Index{1} << 23U) / width, 32, 512);
}

inline Components components_of(const RowSource& source, std::span<const Index> chosen,
                                bool centred) {
  Scatter scatter(source.width, most_components(source.width), centred);
  source.in_parts(chosen, [&](const Batch<double>& x, std::span<const Index> rows) {
    for (Index k = 0; k < x.rows(); ++k) {
      const double* const row = &x(k, 0);
      scatter.add([row](Index i) { return row[i]; }, source.weight(rows[k]));
    }
  });
  Components found = std::move(scatter).components();
  // Below this, components are the rounding of rows in float.
  const double least = found.variances.empty() ? 0 : 1e-11 * found.variances[0];
  std::erase_if(found.variances, [&](double variance) { return variance < least; });
  return found;
}

// How rows vary along components that were found without them, summed over several splits.
class UnseenVariance {
 public:
  explicit UnseenVariance(Index width)
      : outside_(Eigen::VectorXd::Zero(width)), free_(Eigen::VectorXd::Zero(width)) {}

  void add(const Components& fitted, const RowSource& source, std::span<const Index> unseen) {
    const Index m = source.width;
    const Index rank = std::ssize(fitted.variances);
    std::vector<double> along(rank);
    double weights = 0;
    source.in_parts(unseen, [&](Batch<double> x, std::span<const Index> rows) {
      for (Index i = 0; i < x.size(); ++i) x.data()[i] -= fitted.mean[i % m];
      const Numbers<double> scores =
          products_of_rows(x.data(), x.rows(), fitted.axes.data(), rank, m);
      Batch<double> inside = Batch<double>::Zero(x.rows(), m);
      if (rank > 0) {
        multiply<double>({static_cast<int>(x.rows()), static_cast<int>(rank), static_cast<int>(m),
                          scores.data(), rank, 1, fitted.axes.data(), m, inside.data(), m});
      }
      for (Index row = 0; row < x.rows(); ++row) {
        const double weight = source.weight(rows[row]);
        weights += weight;
        for (Index k = 0; k < rank; ++k) along[k] += weight * std::pow(scores[row * rank + k], 2);
        for (Index i = 0; i < m; ++i)
          outside_[i] += weight * std::pow(x(row, i) - inside(row, i), 2);
      }
    });
    // Of the variance of number i, the part 1 - sum_k axes(k, i)^2 lies outside the components.
    for (Index i = 0; i < m; ++i) free_[i] += weights;
    for (Index k = 0; k < rank; ++k) {
      for (Index i = 0; i < m; ++i) free_[i] -= weights * std::pow(fitted.axes[k * m + i], 2);
      along[k] /= weights;
    }
    total_ += weights;
    splits_.push_back({fitted.variances, std::move(along)});
  }

  // What unseen rows have along component k of `rank`, where the rows at hand have `fitted`. The
  // ratio of the two is that of its neighbours in the splits, where they are of a like size.
  [[nodiscard]] double along(Index k, Index rank, double fitted) const {
    double unseen = 0;
    double seen = 0;
    double largest = fitted;
    for (const Split& split : splits_) {
      const Index count = std::ssize(split.seen);
      if (count == 0) continue;
      // With fewer rows, components that stand out keep their number, and the others move up.
      const auto gap = [&](Index j) { return std::abs(std::log(split.seen[j] / fitted)); };
      const Index moved = k * count / rank;
      const Index middle = k < count && gap(k) < gap(moved) ? k : moved;
      const Index reach = std::min(2 + middle / 8, (count - middle) / 4);
      for (Index j = std::max<Index>(middle - reach, 0); j < std::min(middle + reach + 1, count);
           ++j) {
        if (std::abs(std::log2(split.seen[j] / split.seen[middle])) > 1) continue;
        unseen += split.unseen[j];
        seen += split.seen[j];
        largest = std::max(largest, split.unseen[j]);
      }
    }
    return seen > 0 ? std::min(fitted * unseen / seen, largest) : fitted;
  }

  // A tenth is shared out evenly, since a number that never varied may yet do so.
  [[nodiscard]] Eigen::VectorXd diagonal() const {
    Eigen::VectorXd variances = outside_;
    if (total_ == 0) return variances;
    for (Index i = 0; i < variances.size(); ++i) variances[i] /= std::max(free_[i], total_ / 10);
    const double even = outside_.sum() / total_ / static_cast<double>(variances.size());
    for (double& variance : variances) variance = 0.9 * variance + 0.1 * even;
    return variances;
  }

 private:
  struct Split {
    std::vector<double> seen;  // the variances along each component
    std::vector<double> unseen;
  };

  Eigen::VectorXd outside_;
  Eigen::VectorXd free_;
  double total_ = 0;
  std::vector<Split> splits_;
};

// Each fifth of the fair rows is left out in turn, until enough have been.
inline UnseenVariance cross_validate(const RowSource& source, bool centred) {
  constexpr Index folds = 5;
  constexpr Index enough = 200;
  UnseenVariance variance(source.width);
  for (Index fold = 0, tested = 0; fold < folds && tested < enough; ++fold) {
    std::vector<Index> unseen;
    for (Index i = fold; i < std::ssize(source.fair); i += folds) unseen.push_back(source.fair[i]);
    std::vector<Index> seen;
    std::ranges::set_difference(source.rows, unseen, std::back_inserter(seen));
    if (unseen.empty() || seen.empty()) break;
    variance.add(components_of(source, seen, centred), source, unseen);
    tested += std::ssize(unseen);
  }
  return variance;
}

// Wide factors are rounded to float, so that a file takes half the room and loses nothing.
inline Covariance estimated(Batch<double> factor, Eigen::VectorXd diagonal) {
  const double size = factor.norm();
  if (factor.cols() > Scatter::narrow && size > 1e-20 && size < 1e20) {
    for (double& entry : std::span(factor.data(), factor.size())) entry = static_cast<float>(entry);
  }
  return {std::move(factor), std::move(diagonal)};
}

// The mean and the covariance. Unless `centred`, they are 0 and the second moment.
inline std::pair<Eigen::VectorXd, Covariance> estimate_moments(const RowSource& source,
                                                               bool centred) {
  const Index m = source.width;
  const bool has_plenty = m <= Scatter::narrow && std::ssize(source.fair) >= 20 * m;
  const UnseenVariance unseen = has_plenty ? UnseenVariance(m) : cross_validate(source, centred);
  const Components found = components_of(source, has_plenty ? source.fair : source.rows, centred);
  const Index rank = std::ssize(found.variances);
  const Eigen::VectorXd diagonal = unseen.diagonal();
  Batch<double> factor(rank, m);
  Index kept = 0;
  for (Index k = 0; k < rank; ++k) {
    const double* const axis = &found.axes[k * m];
    double variance = unseen.along(k, rank, found.variances[k]);
    for (Index i = 0; i < m; ++i) variance -= diagonal[i] * axis[i] * axis[i];
    if (variance <= 0) continue;
    const double deviation = std::sqrt(variance);
    for (Index i = 0; i < m; ++i) factor(kept, i) = deviation * axis[i];
    ++kept;
  }
  factor.conservativeResize(kept, m);
  return {Eigen::Map<const Eigen::VectorXd>(found.mean.data(), m),
          estimated(std::move(factor), diagonal)};
}

// (1 - share) a + share b. What the leading components leave of each variance joins the diagonal.
inline Covariance blend(const Covariance& a, const Covariance& b, double share) {
  const Index m = a.rows();
  Scatter scatter(m, most_components(m), false);
  for (const auto& [part, weight] : {std::pair(&a, 1 - share), {&b, share}}) {
    for (Index k = 0; k < part->rank(); ++k)
      scatter.add([row = &part->factor()(k, 0)](Index i) { return row[i]; }, weight);
  }
  const double total = (1 - share) * a.rank() + share * b.rank();
  const Components found = std::move(scatter).components();
  Batch<double> factor =
      Eigen::Map<const Batch<double>>(found.axes.data(), std::ssize(found.variances), m);
  Eigen::VectorXd left = (1 - share) * a.diagonal() + share * b.diagonal();
  for (Index k = 0; k < factor.rows(); ++k) {
    factor.row(k) *= std::sqrt(total * found.variances[k]);
    left -= factor.row(k).cwiseAbs2();
  }
  return estimated(std::move(factor), left.cwiseMax(0));
}

}  // namespace leftinv::detail
