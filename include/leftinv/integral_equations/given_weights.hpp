// Sufficient tests for one IntegralOp with the numbers that a model holds, on its grid.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/integral_equations/inverse_bounds.hpp"
#include "leftinv/layers/integral_op.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/operators/bounds.hpp"

namespace leftinv {

// What is proved of G(u) = W u + b + K(u). The numbers are in the maximum norm, hold within the
// radius, and are given for dense kernels only.
struct OperatorBounds {
  std::string layer;
  Fact injective = unknown("no test applies to this kernel");
  bool bijective = false;                        // on the whole space
  double contraction = detail::unbounded;        // the Lipschitz constant of W^-1 K
  double inverse_lipschitz = detail::unbounded;  // that of G^-1
  double reach = 0;  // each z with |W^-1 (z - b)| <= reach has one preimage within the radius
};

namespace detail {

// W^-1 at each node, or once for all.
class LocalInverse {
 public:
  LocalInverse(const Batch<double>& stack, int n) {
    for (Eigen::Index row = 0; row < stack.rows(); ++row) {
      matrices_.emplace_back(Eigen::Map<const Batch<double>>(&stack(row, 0), n, n));
      inverses_.emplace_back(matrices_.back());
    }
  }

  [[nodiscard]] bool is_constant() const { return inverses_.size() == 1; }
  [[nodiscard]] const Eigen::MatrixXd& first_matrix() const { return matrices_[0]; }
  [[nodiscard]] const ApproximateInverse& at(int node) const {
    return inverses_[is_constant() ? 0 : node];
  }
  [[nodiscard]] bool is_proof() const {
    return std::ranges::all_of(inverses_, &ApproximateInverse::is_proof);
  }

  // Of a field, channel by channel.
  [[nodiscard]] Eigen::VectorXd operator()(const Eigen::VectorXd& field) const {
    const Eigen::Index n = matrices_[0].rows();
    const Eigen::Index nodes = field.size() / n;
    Eigen::VectorXd result = Eigen::VectorXd::Zero(field.size());
    for (Eigen::Index k = 0; k < field.size(); ++k) {
      const Eigen::MatrixXd& R = at(static_cast<int>(k % nodes)).R;
      for (Eigen::Index b = 0; b < n; ++b)
        result[k] += R(k / nodes, b) * field[b * nodes + k % nodes];
    }
    return result;
  }

 private:
  std::vector<Eigen::MatrixXd> matrices_;
  std::vector<ApproximateInverse> inverses_;
};

template <class T>
class GivenOperator {
 public:
  GivenOperator(const Network<T>& network, const LayerOutline& layer, Local local)
      : network_(network),
        path_(layer.path),
        local_(local),
        n_(layer.input.channels),
        weight_(stack_of_w(), n_) {}

  [[nodiscard]] const LocalInverse& local_inverse() const { return weight_; }

  template <class Placed>
  [[nodiscard]] OperatorBounds bounds(double radius) const {
    using Kernel = typename Placed::Layer::Kernel;
    OperatorBounds found{path_};
    if (local_ == Local::absent || !weight_.is_proof()) {
      found.injective = unknown("W is not proved invertible");
    } else if constexpr (has_finite_rank(Kernel::family)) {
      if (Kernel::family == Family::padded || (!weight_.is_constant() && local_ == Local::added))
        return found;
      found.bijective = Kernel::family == Family::low_rank
                            ? low_rank_is_invertible()
                            : modes_are_invertible(Kernel::family == Family::fourier);
      found.injective = found.bijective
                            ? proved("W + K is invertible on the retained modes, and W on the rest")
                            : unknown("W + K is singular on the retained modes, or nearly so");
    } else if constexpr (Kernel::Dense::has_bound) {
      constexpr Sources sources = Placed::Form::sources;
      add_contraction(found, dense_bounds<typename Kernel::Dense>(sources, radius), radius);
      if (sources.causal && !Kernel::Dense::reads_u_x) {
        found.injective = proved("triangular, with W invertible at each node");
        found.bijective = true;
      }
    }
    return found;
  }

 private:
  static constexpr double budget = 4e6;  // pairs of nodes; beyond that they are bounded in runs

  [[nodiscard]] Batch<double> stack_of_w() const {
    if (local_ == Local::added || local_ == Local::factored) return matrix("0.W");
    Batch<double> identity = Batch<double>::Zero(1, n_ * n_);
    for (int a = 0; a < n_; ++a) identity(0, a * (n_ + 1)) = 1;
    return identity;
  }

  [[nodiscard]] Batch<double> matrix(const std::string& name) const {
    return exposed_matrix(network_, path_ + "." + name).template cast<double>();
  }
  [[nodiscard]] Batch<double> block(const char* name) const {
    const NamedBlock& found = network_.block(path_ + "." + name);
    return Eigen::Map<const Batch<T>>(network_.stored().data() + found.offset, found.rows,
                                      found.columns)
        .template cast<double>();
  }

  // What is added to K: a factored W stands outside the sum.
  [[nodiscard]] Eigen::MatrixXd added_w() const {
    if (local_ == Local::added) return weight_.first_matrix();
    return Eigen::MatrixXd::Identity(n_, n_);
  }

  // The complex matrix P + iQ is invertible exactly when [P, -Q; Q, P] is.
  [[nodiscard]] bool modes_are_invertible(bool is_complex) const {
    const Batch<double> real = block("real");
    const Batch<double> imaginary = is_complex ? block("imaginary") : Batch<double>();
    const Eigen::MatrixXd W = added_w();
    Eigen::MatrixXd A(2 * n_, 2 * n_);
    for (Eigen::Index k = 0; k < real.rows(); ++k) {
      for (int entry = 0; entry < n_ * n_; ++entry) {
        const int a = entry / n_;
        const int b = entry % n_;
        A(a, b) = A(n_ + a, n_ + b) = W(a, b) + real(k, entry);
        A(n_ + a, b) = k == 0 || !is_complex ? 0 : imaginary(k - 1, entry);
        A(a, n_ + b) = -A(n_ + a, b);
      }
      if (!ApproximateInverse(A).is_proof()) return false;
    }
    return true;
  }

  [[nodiscard]] bool low_rank_is_invertible() const {
    const Eigen::MatrixXd left = block("left");
    const Eigen::MatrixXd right = block("right");
    const Eigen::MatrixXd W = added_w();
    Eigen::MatrixXd A = left * right;
    Eigen::VectorXd sizes = Eigen::MatrixXd(left.cwiseAbs()) * ApproximateInverse::row_sums(right);
    for (Eigen::Index first = 0; first < A.rows(); first += n_) {
      A.block(first, first, n_, n_) += W;
      sizes.segment(first, n_) += ApproximateInverse::row_sums(W);
    }
    return ApproximateInverse(A, sizes).is_proof();
  }

  template <class Dense>
  [[nodiscard]] std::vector<KernelBound> dense_bounds(const Sources& sources, double radius) const {
    using Function = typename Dense::Function;
    std::vector<Batch<double>> given;
    for (std::size_t k = 0; k + 2 < Function::inputs; ++k)
      given.push_back(matrix(coefficient_name(k)));
    const auto coefficient = [&](int k, int row, int node) {
      const double value = given[k](row % given[k].rows(), node % given[k].cols());
      return is_finite(value) ? Interval::point(value) : Interval{};
    };
    const Grid& grid = network_.grid();
    return bounds_at_nodes<Function>(grid, PairWeights(grid, sources), n_, Dense::terms,
                                     coefficient, radius, budget);
  }

  // With R near W^-1, u - R G(u) has the Lipschitz constant |I - RW| + |R| slope.
  void add_contraction(OperatorBounds& found, const std::vector<KernelBound>& kernel,
                       double radius) const {
    const int nodes = network_.grid().size();
    double rho = 0;
    double size = 0;
    double stretch = 0;
    Eigen::VectorXd slopes(n_);
    Eigen::VectorXd sizes(n_);
    for (int i = 0; i < nodes; ++i) {
      for (int a = 0; a < n_; ++a) {
        slopes[a] = kernel[a * nodes + i].slope;
        sizes[a] = kernel[a * nodes + i].size;
      }
      const ApproximateInverse& W = weight_.at(i);
      const double defect = largest_entry(W.defect);
      const auto scaled = [&](const Eigen::VectorXd& v) {
        return local_ == Local::added ? largest_entry(W.through(v))
                                      : (1 + defect) * largest_entry(v);
      };
      rho = std::max(rho, defect + scaled(slopes));
      size = std::max(size, scaled_by(defect, radius) + scaled(sizes));
      stretch = std::max(stretch, largest_entry(ApproximateInverse::row_sums(W.R)));
    }
    found.contraction = rounding_margin * rho;
    found.injective = unknown("the bound on its kernel's slope is not below 1");
    if (!(found.contraction < 1)) return;
    found.bijective = !is_finite(radius);
    found.injective = proved(found.bijective ? "a contraction" : "a contraction within the radius");
    found.inverse_lipschitz = rounding_margin * stretch / (1 - found.contraction);
    found.reach =
        found.bijective ? radius : std::max(radius - rounding_margin * size, 0.0) / rounding_margin;
  }

  const Network<T>& network_;
  std::string path_;
  Local local_;
  int n_;
  LocalInverse weight_;
};

}  // namespace detail
}  // namespace leftinv
