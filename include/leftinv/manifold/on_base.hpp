// Latents on the set of a model space, and the volume that a model spans along that set.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>
#include <vector>

#include "leftinv/manifold/chart.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/procedure.hpp"

namespace leftinv::detail {

// z -> (the nearest point of the set, how that moves as z moves along v)
template <class Evaluator>
auto nearest_on_base(const Evaluator& model, Index rows) {
  using Coordinates = Chart<typename Evaluator::Type, typename Evaluator::Scalar>;
  const auto text = [](Tracer& tracer) -> Ports {
    const Handle z = tracer.input(Coordinates::Base::size, 1);
    const Handle v = tracer.input(Coordinates::Base::size, 1);
    const Handle near =
        Coordinates::latent_at(tracer, Coordinates::coordinates_of(tracer, {tracer, z})).handle();
    return {{z, v}, {near, tracer.tangent(near, z, v)}};
  };
  return Procedure<typename Evaluator::Scalar>(*Access::stages(model).front().network, text, rows);
}

template <class Evaluator>
auto unread_context(const Evaluator& model, Index rows) {
  return context_for<typename Evaluator::Scalar>(Access::manner(model).context, rows);
}

// Moves each latent to the nearest point of the model space, which a left inverse may miss.
template <class Evaluator, class T>
Batch<T> on_base([[maybe_unused]] const Evaluator& model, Batch<T> z) {
  if constexpr (HasModelSpace<typename Evaluator::Type>) {
    const Batch<T> given = z;
    nearest_on_base(model, z.rows())
        .run({rows_in(given), rows_in(given), unread_context(model, z.rows())}, {rows_in(z), {}});
  }
  return z;
}

// Makes the first `count` rows an orthonormal basis of the span of all, taking the longest first.
// Returns the logarithm of the volume that those rows spanned.
inline double orthonormalise(Batch<double>& rows, Index count) {
  double log_volume = 0;
  for (Index i = 0; i < count; ++i) {
    for (Index j = i + 1; j < rows.rows(); ++j) {
      if (rows.row(j).squaredNorm() > rows.row(i).squaredNorm()) rows.row(i).swap(rows.row(j));
    }
    log_volume += std::log(rows.row(i).norm());
    rows.row(i).normalize();
    for (Index j = i + 1; j < rows.rows(); ++j)
      rows.row(j) -= rows.row(j).dot(rows.row(i)) * rows.row(i);
  }
  return log_volume;
}

// ln det(E'J'JE) / 2 at points z of a thin set, where E is an orthonormal basis of its tangents.
// They span the image of the Jacobian of the map to the nearest point.
template <class Evaluator, class T>
Batch<T, 1> log_volume_along_base(const Evaluator& model, const Batch<T>& z) {
  constexpr Index d = BaseOf<typename Evaluator::Type>::Type::dimension;
  const Index n = z.cols();
  const auto nearest = nearest_on_base(model, z.rows());
  std::vector<Batch<T>> moved(n, Batch<T>(z.rows(), n));
  for (Index i = 0; i < n; ++i) {
    Batch<T> axis = Batch<T>::Zero(z.rows(), n);
    axis.col(i).setOnes();
    nearest.run({rows_in(z), rows_in(std::as_const(axis)), unread_context(model, z.rows())},
                {{}, rows_in(moved[i])});
  }
  const auto at_row = [&](Index row, Index count) {
    Batch<double> rows(count, moved[0].cols());
    for (Index i = 0; i < count; ++i) rows.row(i) = moved[i].row(row).template cast<double>();
    return rows;
  };
  for (Index row = 0; row < z.rows(); ++row) {
    Batch<double> tangents = at_row(row, n);
    orthonormalise(tangents, d);
    for (Index i = 0; i < d; ++i) moved[i].row(row) = tangents.row(i).template cast<T>();
  }

  const auto stages = Access::stages(model);
  const Route<T> route(stages, Access::manner(model));
  for (Index i = 0; i < d; ++i) {
    Batch<T> image(z.rows(), route.output().numbers());
    route.push_forward(rows_in(z), rows_in(std::as_const(moved[i])), image.data());
    moved[i] = std::move(image);
  }
  Batch<T, 1> volumes(z.rows());
  for (Index row = 0; row < z.rows(); ++row) {
    Batch<double> images = at_row(row, d);
    volumes[row] = static_cast<T>(orthonormalise(images, d));
  }
  return volumes;
}

}  // namespace leftinv::detail
