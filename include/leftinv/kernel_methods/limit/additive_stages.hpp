// Sparse first layers whose average over all subsets of inputs has a short exact form.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "leftinv/kernel_methods/limit/activation_rule.hpp"
#include "leftinv/kernel_methods/limit/moments.hpp"
#include "leftinv/kernel_methods/subsets.hpp"
#include "leftinv/random/weights.hpp"

namespace leftinv::detail {

inline bool is_sparse_gaussian(const UnitLaw& law) {
  const auto is_gaussian = [](const WeightPart& part) { return part.variance > 0; };
  const auto is_sparse = [&](const WeightPart& part) { return part.degree < law.inputs; };
  return std::all_of(law.parts.begin(), law.parts.end(), is_gaussian) &&
         std::any_of(law.parts.begin(), law.parts.end(), is_sparse);
}

// Cosine units. On a subset their kernel is the product of z_i = exp(-v (x_i - y_i)^2 / 2), and the
// mean over subsets is a normalised elementary symmetric polynomial of z.
struct ProductStage {
  UnitLaw law;
  bool is_stationary;

  PairMoments operator()(const PairTile& tile) const {
    PairMoments out(tile);
    for (Eigen::Index j = 0; j < tile.y.rows(); ++j) {
      const RowMatrix y = tile.y.row(j).replicate(tile.x.rows(), 1);
      out.xy.col(j) = row_by_row(tile.x, y);
    }
    out.xx = row_by_row(tile.x, tile.x);
    out.yy = row_by_row(tile.y, tile.y);
    return out;
  }

 private:
  // Without a phase there is also the term E cos(u + v).
  [[nodiscard]] Eigen::ArrayXd row_by_row(const RowMatrix& x, const RowMatrix& y) const {
    Eigen::ArrayXd values = mean_cosine((x - y).array().square());
    if (is_stationary) return values;
    return values + std::exp(-2 * law.bias_variance) * mean_cosine((x + y).array().square());
  }

  // E cos(w . t) for each row of the squares of t. Parts of one variance share a recurrence.
  [[nodiscard]] Eigen::ArrayXd mean_cosine(const Eigen::ArrayXXd& squares) const {
    Eigen::ArrayXd total = Eigen::ArrayXd::Zero(squares.rows());
    for (auto first = law.parts.begin(); first != law.parts.end();) {
      const auto end = std::find_if(first, law.parts.end(), [&](const WeightPart& part) {
        return part.variance != first->variance;
      });
      const Eigen::ArrayXXd z = (-first->variance / 2 * squares).exp();
      if (law.connection > 0 && first == law.parts.begin() && end == law.parts.end()) {
        return (1 - law.connection + law.connection * z).rowwise().prod();
      }
      int degree = 0;
      for (auto part = first; part != end; ++part) degree = std::max(degree, part->degree);
      const Eigen::ArrayXXd means = subset_means(z, degree);
      for (; first != end; ++first) total += first->share * means.col(first->degree);
    }
    return total;
  }

  // Column j is the mean over j-subsets. Each step is a convex combination, so nothing overflows or
  // cancels.
  static Eigen::ArrayXXd subset_means(const Eigen::ArrayXXd& z, int degree) {
    Eigen::ArrayXXd means = Eigen::ArrayXXd::Zero(z.rows(), degree + 1);
    means.col(0) = 1;
    for (int i = 1; i <= z.cols(); ++i) {
      for (int j = std::min(i, degree); j > 0; --j) {
        const double included = static_cast<double>(j) / i;
        means.col(j) = (1 - included) * means.col(j) + included * z.col(i - 1) * means.col(j - 1);
      }
    }
    return means;
  }
};

// Inputs -1 and 1. The number of disagreements within a subset is hypergeometric, so the kernel is
// a table over the Hamming distance.
class SignStage {
 public:
  SignStage(const UnitLaw& law, const ActivationRule& rule, bool wants_tangent)
      : values_(Eigen::VectorXd::Zero(law.inputs + 1)), tangents_(values_) {
    std::vector<Drive> drives;
    std::vector<double> shares;
    for (const WeightPart& part : law.parts) {
      drives.push_back({.spread = std::sqrt(part.variance * part.degree + law.bias_variance)});
      shares.push_back(part.share);
    }
    rule.set_levels(drives, shares);
    for (std::size_t i = 0; i < drives.size(); ++i) {
      add_part(law, law.parts[i], drives[i], rule, wants_tangent);
    }
  }

  PairMoments operator()(const PairTile& tile) const {
    for (const RowMatrix* points : {&tile.x, &tile.y}) {
      for (const double entry : points->reshaped()) {
        if (std::abs(entry) != 1)
          fail("limiting kernel: expected the inputs -1 and 1, found ", entry);
      }
    }
    PairMoments out(tile);
    out.xx.setConstant(values_[0]);
    out.yy.setConstant(values_[0]);
    const RowMatrix products = inner_products(tile.x, tile.y);
    for (Eigen::Index i = 0; i < products.size(); ++i) {
      const Eigen::Index distance = (tile.x.cols() - std::lround(products(i))) / 2;
      out.xy(i) = values_[distance];
      if (tile.wants_tangent) out.tangent(i) = tangents_[distance];
    }
    return out;
  }

 private:
  void add_part(const UnitLaw& law, const WeightPart& part, const Drive& drive,
                const ActivationRule& rule, bool wants_tangent) {
    const double size = part.variance * part.degree + law.bias_variance;
    Eigen::VectorXd value(part.degree + 1);
    Eigen::VectorXd tangent(part.degree + 1);
    for (int j = 0; j <= part.degree; ++j) {
      const double apart = j == 0 ? 0 : 2 * j * part.variance / size;
      const DrivePair pair{
          drive, drive, {1 - apart, apart, std::max(0.0, 2 - apart)}, 2 * apart * size};
      value[j] = rule.value(pair);
      tangent[j] = wants_tangent ? rule.slope(pair) * pair.covariance() : 0;
    }
    for (int distance = 0; distance <= law.inputs; ++distance) {
      const std::vector<double> p = hypergeometric(law.inputs, distance, part.degree);
      const Eigen::Map<const Eigen::VectorXd> chances(p.data(), value.size());
      values_[distance] += part.share * chances.dot(value);
      tangents_[distance] += part.share * chances.dot(tangent);
    }
  }

  Eigen::VectorXd values_;
  Eigen::VectorXd tangents_;
};

}  // namespace leftinv::detail
