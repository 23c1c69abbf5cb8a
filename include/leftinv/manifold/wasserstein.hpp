// The Wasserstein-2 distance between two sets of equally weighted samples, and training by it.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/manifold/assignment.hpp"
#include "leftinv/manifold/mapping.hpp"
#include "leftinv/model/fit.hpp"

namespace leftinv {

struct WassersteinOptions {
  int most_exact = 4096;  // points in an assignment, which holds the square of that many doubles
  int directions = 256;   // of the sliced distance, rounded up to whole orthonormal bases
  Seed seed = {};         // of those directions
};

struct WassersteinDistance {
  double value = 0;
  bool exact = false;  // otherwise it is sliced, and a lower bound
};

namespace detail {

struct Clouds {
  Batch<double> a;
  Batch<double> b;

  template <class A, class B>
  Clouds(const A& first, const B& second)
      : a(finite_rows(hold<double>(first, false, {}, "first samples"), "first samples")),
        b(finite_rows(hold<double>(second, false, {}, "second samples"), "second samples")) {
    if (a.size() == 0 || b.size() == 0)
      fail("samples: expected at least one in each set, found none");
    if (a.cols() != b.cols()) {
      fail("second samples: expected ", a.cols(), " numbers in each row, found ", b.cols());
    }
    if (!is_finite(4 * static_cast<double>(a.rows() + b.rows()) *
                   (a.squaredNorm() + b.squaredNorm()))) {
      fail("samples: expected numbers whose squares can be added, found larger ones");
    }
  }

  // Each set is repeated until it has `count` rows. A shift changes no assignment, and the search
  // is shortest when the means agree.
  [[nodiscard]] std::vector<Index> assignment(Index count) const {
    const Eigen::RowVectorXd shift = a.colwise().mean() - b.colwise().mean();
    const Batch<double> moved = (b.rowwise() + shift).transpose();
    Batch<double> costs = Batch<double>::Zero(count, count);
    for (Index i = 0; i < count; ++i) {
      auto first = costs.row(i).head(b.rows()).array();
      for (Index k = 0; k < a.cols(); ++k)
        first += (moved.row(k).array() - a(i % a.rows(), k)).square();
      for (Index j = b.rows(); j < count; ++j) costs(i, j) = costs(i, j - b.rows());
    }
    return Assignment(costs).columns();
  }

  [[nodiscard]] double exact(Index count) const {
    const std::vector<Index> partners = assignment(count);
    double total = 0;
    for (Index i = 0; i < count; ++i) {
      total += (a.row(i % a.rows()) - b.row(partners[i] % b.rows())).squaredNorm();
    }
    return std::sqrt(total / static_cast<double>(count));
  }

  // Over an orthonormal basis the squared distances along the axes add up to at most the true one.
  [[nodiscard]] double sliced(const WassersteinOptions& options) const {
    const Index d = a.cols();
    const Index bases = (options.directions + d - 1) / d;
    Random random(options.seed, detail::stream_named("slice"));
    Batch<double> axes(d, d);
    double total = 0;
    for (Index turn = 0; turn < bases * d; ++turn) {
      auto axis = axes.row(turn % d);
      for (double& entry : axis) entry = random.normal();
      for (Index k = 0; k < turn % d; ++k) axis -= axis.dot(axes.row(k)) * axes.row(k);
      axis.normalize();
      total += squared_along(axis.transpose());
    }
    return std::sqrt(total / static_cast<double>(bases));
  }

 private:
  // The integral of the squared gap between the quantile functions. Masses are in units of 1 /
  // (mn).
  [[nodiscard]] double squared_along(const Eigen::VectorXd& axis) const {
    const auto sorted = [&](const Batch<double>& rows) {
      std::vector<double> heights(rows.rows());
      for (Index i = 0; i < rows.rows(); ++i) heights[i] = rows.row(i).dot(axis);
      std::sort(heights.begin(), heights.end());
      return heights;
    };
    const std::vector<double> x = sorted(a);
    const std::vector<double> y = sorted(b);
    const Index m = a.rows();
    const Index n = b.rows();
    double total = 0;
    for (Index mass = 0, next = 0; mass < m * n; mass = next) {
      next = std::min((mass / n + 1) * n, (mass / m + 1) * m);
      const double gap = x[mass / n] - y[mass / m];
      total += static_cast<double>(next - mass) / static_cast<double>(m * n) * gap * gap;
    }
    return total;
  }
};

template <class X>
concept IsTable = IsEigen<X> || IsXtensor<X>;

// A copy of a table's numbers, unrounded, even if it is only a view. A mapped file stays on disk.
template <class X>
struct KeptTable {
  using Number = std::conditional_t<std::is_same_v<decltype(number_in(std::declval<X>())), float>,
                                    float, double>;

  KeptTable(const X& table) : rows(hold<Number>(table, false, {}, "samples", true)) {}

  [[nodiscard]] Batch<Number> sample(Index count, Seed seed) const {
    if (rows.rows == 0) fail("samples: expected at least one row, found none");
    Random random(seed);
    Batch<Number> drawn(count, rows.columns);
    for (Index i = 0; i < count; ++i) {
      const auto row = static_cast<Index>(random.below(rows.rows));
      for (Index k = 0; k < rows.columns; ++k) drawn(i, k) = rows(row, k);
    }
    return drawn;
  }

  Held<Number> rows;
};

template <class Source>
using KeptSource = std::conditional_t<IsTable<Source>, KeptTable<Source>, Source>;

// `count` rows from whatever has sample(count, seed), or can be called like that. They keep their
// number type, so that `fit` can judge the rounding.
template <class Source>
auto draw_from(const Source& source, Index count, Seed seed) {
  const auto as_batch = []<class X>(const X& rows) { return Batch<typename X::Scalar>(rows); };
  if constexpr (requires { source.sample(count, seed); }) {
    return as_batch(source.sample(count, seed));
  } else {
    return as_batch(source(count, seed));
  }
}

}  // namespace detail

// Row i of `a` goes to row result[i] of `b`, with the least sum of squared distances.
template <detail::IsTable A, detail::IsTable B>
std::vector<Eigen::Index> optimal_assignment(const A& a, const B& b) {
  const detail::Clouds clouds(a, b);
  if (clouds.a.rows() != clouds.b.rows()) {
    detail::fail("second samples: expected ", clouds.a.rows(), " rows to assign, found ",
                 clouds.b.rows());
  }
  return clouds.assignment(clouds.a.rows());
}

// Exact if the least common multiple of the two counts is at most `most_exact`.
template <detail::IsTable A, detail::IsTable B>
WassersteinDistance wasserstein(const A& a, const B& b, const WassersteinOptions& options = {}) {
  if (options.directions < 1) {
    detail::fail("wasserstein, directions: expected at least 1, found ", options.directions);
  }
  const detail::Clouds clouds(a, b);
  const Eigen::Index count = std::lcm(clouds.a.rows(), clouds.b.rows());
  if (count <= options.most_exact) return {clouds.exact(count), true};
  return {clouds.sliced(options), false};
}

// The squared distance between the model at a batch of `latent` and a batch of `target`. Each is a
// table of rows, has sample(count, seed), or can be called like that.
template <class Latent, class Target>
struct Wasserstein {
  detail::KeptSource<Latent> latent;
  detail::KeptSource<Target> target;
};

template <class Latent, class Target>
Wasserstein(Latent, Target) -> Wasserstein<Latent, Target>;

// The gradient is that of the squared error under the optimal assignment (Danskin 1967).
template <class F, class T, class Latent, class Target>
FitReport fit(Model<F, T>& model, const Wasserstein<Latent, Target>& loss,
              const FitOptions& options = {}) {
  const auto pairs = [&](const BatchRequest& request, const Model<F, T>& now) {
    Random seeds(request.seed);
    auto z = detail::draw_from(loss.latent, request.rows, Seed{seeds.bits()});
    auto y = detail::draw_from(loss.target, request.rows, Seed{seeds.bits()});
    const std::vector<Eigen::Index> partners = optimal_assignment(now(z), y);
    decltype(y) matched(y.rows(), y.cols());
    for (Eigen::Index i = 0; i < y.rows(); ++i) matched.row(i) = y.row(partners[i]);
    return Dataset<T>(std::move(z), std::move(matched));
  };
  const auto squared_distance = [](auto& net, const auto& z, const auto& y) {
    return sum(square(net(z) - y));
  };
  return fit(model, pairs, squared_distance, options);
}

}  // namespace leftinv
