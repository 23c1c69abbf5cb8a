// Least squares without a penalty, on features that arrive in pieces. Sums of products would square
// the condition number, so the rows themselves are kept. When they are many, the triangle R of
// their QR factorisation takes their place: it has the same sums of products.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>

#include "leftinv/kernel_methods/feature_sums.hpp"
#include "leftinv/runtime/least_norm.hpp"

namespace leftinv::detail {

// F^+ y, where directions below `cutoff` times the largest count as absent. A column in small units
// could pass for one of those, so the rank is checked with all columns at one size.
inline RowMatrix least_norm_solution(const Eigen::MatrixXd& f, const Eigen::MatrixXd& y,
                                     double cutoff) {
  if (f.isZero(0)) return RowMatrix::Zero(f.cols(), y.cols());
  const auto solve = [&](const Eigen::MatrixXd& a) {
    Eigen::MatrixXd w(a.cols(), y.cols());
    const Eigen::Index rank = least_norm_routines().solve(a.rows(), a.cols(), a.data(), y.cols(),
                                                          y.data(), cutoff, w.data());
    return std::pair(RowMatrix(w), rank);
  };
  const auto [found, rank] = solve(f);
  const Eigen::ArrayXd sizes = f.cwiseAbs().colwise().maxCoeff();
  const Eigen::Index used = (sizes > 0).count();
  if (rank == std::min(f.rows(), used) || !has_mixed_units(sizes, 1e3)) return found;
  const Eigen::VectorXd scales = (sizes > 0).select(1 / sizes, 0);
  const auto [scaled, true_rank] = solve(f * scales.asDiagonal());
  RowMatrix other = scales.asDiagonal() * scaled;
  if (true_rank == used) return other;  // the only solution
  const auto misfit = [&](const RowMatrix& w) { return (times(f, w) - y).squaredNorm(); };
  if (true_rank > rank && misfit(found) - misfit(other) > 1e-6 * y.squaredNorm())
    fail_mixed_units("feature_ridge");
  return found;
}

// A row is sqrt(w) (1, features, targets), and the 1 is there only for an intercept.
class FeatureRows {
 public:
  // With an intercept, features and targets are measured from `origin`, which is a row of both.
  FeatureRows(Eigen::Index features, const Eigen::RowVectorXd& origin, bool intercept)
      : features_(features),
        lead_(intercept ? 1 : 0),
        origin_(intercept ? origin : Eigen::RowVectorXd::Zero(origin.size())),
        rows_(0, lead_ + origin.size()) {}

  void add(const RowMatrix& features, const RowMatrix& targets, const PerSample& weights) {
    require_finite(features, "feature_ridge", "features");
    Eigen::MatrixXd z = Eigen::MatrixXd::Ones(features.rows(), rows_.cols());
    z.middleCols(lead_, features_) = features;
    z.rightCols(targets.cols()) = targets;
    z.rightCols(origin_.size()).rowwise() -= origin_;
    z.array().colwise() *= weights.part(0, z.rows(), 1).array().sqrt();
    append(z);
  }

  FeatureRows& operator+=(const FeatureRows& other) {
    append(other.rows_);
    return *this;
  }

  // Every process is left with the rows of all. NaN tells the others that one has failed.
  void gather(const Cluster& cluster, bool has_failed) {
    triangulate();
    const Eigen::Index size = rows_.cols();
    Eigen::MatrixXd all = Eigen::MatrixXd::Zero(size * cluster.size(), size);
    all.middleRows(size * cluster.rank(), rows_.rows()) = rows_;
    if (has_failed) all(0, 0) = std::numeric_limits<double>::quiet_NaN();
    cluster.sum(std::span(all.data(), static_cast<std::size_t>(all.size())));
    rows_ = std::move(all);
  }
  void abandon(const Cluster& cluster) { gather(cluster, true); }

  [[nodiscard]] LinearReadout solve(const Cluster* cluster, double cutoff) {
    if (cluster != nullptr) gather(*cluster, false);
    if (cluster != nullptr && !is_finite(rows_(0, 0)))
      fail("feature_ridge: expected the sums of every process, found that one has failed");
    // Below its first row, the triangle is that of the centred rows.
    if (lead_ > 0 || rows_.rows() > rows_.cols()) triangulate();
    const Eigen::Index outputs = origin_.size() - features_;
    const Eigen::Index count = rows_.rows() - lead_;
    const Eigen::MatrixXd f = rows_.block(lead_, lead_, count, features_);
    const Eigen::MatrixXd y = rows_.bottomRightCorner(count, outputs);
    LinearReadout readout{least_norm_solution(f, y, cutoff), Eigen::RowVectorXd::Zero(outputs)};
    require_finite(readout.weights, "feature_ridge", "weights");
    if (lead_ == 0) return readout;
    const Eigen::RowVectorXd mean = origin_ + rows_.row(0).tail(origin_.size()) / rows_(0, 0);
    readout.offset = mean.tail(outputs) - times(mean.head(features_), readout.weights);
    return readout;
  }

 private:
  void append(const Eigen::MatrixXd& more) {
    rows_.conservativeResize(rows_.rows() + more.rows(), Eigen::NoChange);
    rows_.bottomRows(more.rows()) = more;
    if (rows_.rows() > 2 * rows_.cols()) triangulate();
  }

  void triangulate() {
    if (rows_.rows() == 0) return;
    least_norm_routines().triangulate(rows_.rows(), rows_.cols(), rows_.data());
    rows_.conservativeResize(std::min(rows_.rows(), rows_.cols()), Eigen::NoChange);
    for (Eigen::Index j = 0; j < rows_.rows(); ++j)
      rows_.col(j).tail(rows_.rows() - j - 1).setZero();
  }

  Eigen::Index features_;
  Eigen::Index lead_;
  Eigen::RowVectorXd origin_;
  Eigen::MatrixXd rows_;
};

}  // namespace leftinv::detail
