// A model that reads the coefficients of its equation as channels which are the same at every node.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "leftinv/inverse_problems/physics/composed.hpp"
#include "leftinv/inverse_problems/physics/map.hpp"
#include "leftinv/inverse_problems/physics/matrices.hpp"

namespace leftinv::measurement {

// Physics that takes a field followed by `count` coefficients, which fill the model's last
// channels.
template <detail::IsModelOrGiven M>
Composed<Map<>, Sparse<>> with_coefficients(const M& model, Eigen::Index count) {
  const Map<> map(model);
  const Eigen::Index channels = map.input.channels;
  if (count < 1 || count >= channels) {
    detail::fail("coefficients: expected a model with a channel for each of ", count,
                 " after those of the field, found ", channels, " in all");
  }
  const Eigen::Index nodes = map.input.size() / channels;
  const Eigen::Index size = (channels - count) * nodes;
  detail::SparseRows spread(map.input.size(), size + count);
  spread.reserve(Eigen::VectorXi::Ones(spread.rows()));
  for (Eigen::Index i = 0; i < spread.rows(); ++i)
    spread.insert(i, i < size ? i : size + (i - size) / nodes) = 1;
  return {map, Sparse<>(detail::followed_by(size, count), spread)};
}

}  // namespace leftinv::measurement
