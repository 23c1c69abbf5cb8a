// The range of an injective model as a manifold: its tangents, its density and its nearest points.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/graph/support.hpp"
#include "leftinv/manifold/descent.hpp"
#include "leftinv/manifold/mapping.hpp"
#include "leftinv/manifold/on_base.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv {

// Row i of `values` is the model at row i of `latents`, and lies `distances[i]` from sample i.
// Only `project` searches, and so fills the report.
template <class T, int N, int M>
struct OnManifold : SearchReport {
  Batch<T, N> latents;
  Batch<T, M> values;
  Batch<T, 1> distances;
};

struct ProjectOptions {
  Stopping stopping = {};
  int threads = 1;  // 0 means all cores
};

namespace detail {

template <class F>
inline constexpr int latent_size = eigen_size(input_space<F>);
template <class F>
inline constexpr int data_size = eigen_size(output_space<F>);

// Inputs or outputs of an evaluator. A point counts as a batch of one.
template <bool Outputs, class Evaluator, class X>
auto samples_for(const Evaluator& model, const X& x, const char* what) {
  using F = typename Evaluator::Type;
  constexpr Layout layout = layout_of<F>(Outputs ? output_space<F> : input_space<F>);
  static_assert(may_have_width<X, layout.size>(),
                "a batch has a column for each number of a sample, and a point is Point<T, N>");
  const auto stages = Access::stages(model);
  return hold<typename Evaluator::Scalar>(x, is_point<X, layout.size, layout.rank>(),
                                          Outputs ? stages.back().output() : stages.front().input(),
                                          what);
}

// Clamps z to the domain, which the left inverse of a point off the range may leave. At an open end
// the result lies just inside.
template <class T>
T inside(T z, const Interval& domain) {
  const auto low = static_cast<T>(domain.low);
  const auto high = static_cast<T>(domain.high);
  const auto gap = [](T end) { return std::numeric_limits<T>::epsilon() * (1 + std::abs(end)); };
  if (z <= low) return domain.low_open || low < domain.low ? low + gap(low) : low;
  if (z >= high) return domain.high_open || high > domain.high ? high - gap(high) : high;
  return z;
}

template <class F, class T>
auto decoded(const Model<F, T>& model, std::type_identity_t<Batch<T, latent_size<F>>> latents,
             const Batch<double>& y) {
  if constexpr (!input_space<F>.is_whole()) {
    const Supports<T> supports(input_space<F>, latents.cols());
    for (Index i = 0; i < latents.size(); ++i)
      latents.data()[i] = inside(latents.data()[i], supports.domain(i % latents.cols()));
  }
  OnManifold<T, latent_size<F>, data_size<F>> near{
      {}, latents, model(latents), Batch<T, 1>(y.rows())};
  for (Index row = 0; row < y.rows(); ++row) {
    near.distances[row] =
        static_cast<T>((near.values.row(row).template cast<double>() - y.row(row)).norm());
  }
  return near;
}

// |f(z) - y|^2 / 2 for the rows of y, with z clamped to the domain of f.
template <class T>
Landscape squared_distance(const Mapping<T>& f, const Space& space, Batch<double> y) {
  return
      [&f, &space, y = std::move(y)](std::span<const Index> problems, const Batch<double>& points) {
        Batch<double> z = points;
        const Supports<T> supports(space, z.cols());
        for (Index i = 0; i < z.size(); ++i)
          z.data()[i] = inside(static_cast<T>(z.data()[i]), supports.domain(i % z.cols()));
        Batch<double> gaps = f(z);
        for (Index i = 0; i < gaps.rows(); ++i) gaps.row(i) -= y.row(problems[i]);
        Slopes slopes = f.pull(z, gaps);
        for (Index i = 0; i < gaps.rows(); ++i) slopes.values[i] = gaps.row(i).squaredNorm() / 2;
        for (Index i = 0; i < z.size(); ++i) {
          if (z.data()[i] != static_cast<T>(points.data()[i])) slopes.gradients.data()[i] = 0;
        }
        return slopes;
      };
}

}  // namespace detail

// Row i is J v_i, where J is the Jacobian at x_i. It takes any model or composition.
template <class Evaluator, detail::IsSamples X, detail::IsSamples V>
Batch<typename Evaluator::Scalar> push_forward(const Evaluator& model, const X& x, const V& v) {
  const auto points = detail::samples_for<false>(model, x, "push_forward, points");
  const auto directions = detail::samples_for<false>(model, v, "push_forward, directions");
  if (directions.rows != points.rows) {
    detail::fail("push_forward: expected ", points.rows, " directions, found ", directions.rows);
  }
  const auto stages = detail::Access::stages(model);
  const detail::Route<typename Evaluator::Scalar> route(stages, detail::Access::manner(model));
  Batch<typename Evaluator::Scalar> moved(points.rows, route.output().numbers());
  route.push_forward(points, directions, moved.data());
  return moved;
}

// The m x n Jacobian at one point.
template <class Evaluator, detail::IsSamples X>
Batch<typename Evaluator::Scalar> jacobian(const Evaluator& model, const X& x) {
  const auto point = detail::samples_for<false>(model, x, "jacobian");
  if (point.rows != 1) detail::fail("jacobian: expected one point, found ", point.rows);
  const auto stages = detail::Access::stages(model);
  const detail::Route<typename Evaluator::Scalar> route(stages, detail::Access::manner(model));
  Batch<typename Evaluator::Scalar> columns(point.columns, route.output().numbers());
  route.jacobian_columns(point, columns.data());
  return columns.transpose();
}

// ln p(z) - ln det(J'J) / 2 at z = f^-1(y): the density at f(z), by volume on the manifold.
template <class Evaluator, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_invertible<typename Evaluator::Type>())> &&
           rule::Obeyed<decltype(detail::as_generator<typename Evaluator::Type>())>
auto log_prob_on_manifold(const Evaluator& model, const Y& y) {
  using F = typename Evaluator::Type;
  using T = typename Evaluator::Scalar;
  auto z = model.inverse(y);
  const Eigen::Index width = detail::samples_for<false>(model, z, "latents").columns;
  Eigen::Map<Batch<T>> latents(z.data(), static_cast<Eigen::Index>(z.size()) / width, width);
  if constexpr (detail::HasThinBase<F>) latents = detail::on_base(model, Batch<T>(latents));
  // The inverse of a point on the manifold's edge may be a few roundings beyond the base's.
  const detail::Supports<T> base(input_space<F>, width);
  for (Eigen::Index i = 0; i < latents.size(); ++i) {
    T& entry = latents.data()[i];
    const detail::Support<T> support = base[i % width];
    if (!support.widened().excludes(entry) && support.excludes(entry))
      entry = support.nearest(entry);
  }
  auto density = model.base_log_prob(z);
  if constexpr (!detail::HasThinBase<F>) {
    density -= model.log_volume(z);
  } else if constexpr (std::is_same_v<decltype(density), T>) {
    density -= detail::log_volume_along_base(model, Batch<T>(latents))[0];
  } else {
    Eigen::Map<Batch<T, 1>>(density.data(), latents.rows()) -=
        detail::log_volume_along_base(model, Batch<T>(latents));
  }

  const auto rows = detail::samples_for<true>(model, y, "input");
  constexpr Space anywhere;
  const detail::Supports<T> finite(anywhere, 1);
  const auto settle = [&](T& value, detail::Index row) {
    value = detail::on_support(finite, rows.part(row, 1), value);
  };
  if constexpr (std::is_same_v<decltype(density), T>) {
    settle(density, 0);
  } else {
    for (detail::Index row = 0; row < rows.rows; ++row) settle(density.data()[row], row);
  }
  return density;
}

// Encodes and decodes.
template <class F, class T, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
auto reconstruct(const Model<F, T>& model, const Y& y) {
  const Batch<double> rows =
      detail::finite_rows(detail::samples_for<true>(model, y, "samples"), "samples");
  return detail::decoded(
      model, detail::on_base(model, Batch<T>(model.inverse(Batch<T>(rows.cast<T>())))), rows);
}

// A nearest point in the neighbourhood of the reconstruction, and never further away than that.
template <class F, class T, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
auto project(const Model<F, T>& model, const Y& y, const ProjectOptions& options = {}) {
  using detail::Index;
  detail::check_stopping(options.stopping);
  const Batch<double> rows =
      detail::finite_rows(detail::samples_for<true>(model, y, "samples"), "samples");
  const auto start = reconstruct(model, y);
  const auto f = detail::Mapping<T>::template of<detail::Direction::forward>(model, rows.rows());
  static constexpr Space space = detail::HasModelSpace<F> ? Space{} : input_space<F>;
  Batch<double> found = start.latents.template cast<double>();
  if constexpr (detail::HasModelSpace<F>)
    found = detail::Mapping<T>::template of<detail::Direction::inverse>(model, rows.rows())(rows);
  std::vector<Convergence> reports(rows.rows());
  const auto search = [&](Index first, Index count) {
    Batch<double> z = found.middleRows(first, count);
    detail::descend(detail::squared_distance(f, space, rows.middleRows(first, count)), z,
                    options.stopping, &reports[first]);
    found.middleRows(first, count) = z;
  };
  detail::for_each_share(rows.rows(), options.threads, 256, search, f.lanes());

  auto nearest = detail::decoded(model, detail::latents_at(model, found), rows);
  nearest.convergence = std::move(reports);
  detail::summarise(nearest);
  // The search rounds in its own way, so the promise is checked on the numbers that are returned.
  for (Index row = 0; row < rows.rows(); ++row) {
    if (nearest.distances[row] <= start.distances[row]) continue;
    nearest.latents.row(row) = start.latents.row(row);
    nearest.values.row(row) = start.values.row(row);
    nearest.distances[row] = start.distances[row];
  }
  return nearest;
}

}  // namespace leftinv
