// Random layers with all that runs them, and models made from their draws.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/kernel_methods/draws.hpp"
#include "leftinv/kernel_methods/points.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/random/limit_rules.hpp"
#include "leftinv/random/tuning.hpp"
#include "leftinv/random/unfrozen.hpp"

namespace leftinv {
namespace detail {

// The blocks of `from`, in order, become the first blocks of `to`.
template <class From, class To>
void copy_blocks(const From& from, To& to) {
  const std::vector<std::string> targets = to.block_names();
  std::size_t next = 0;
  for (const std::string& name : from.block_names())
    to.set_block(targets[next++], from.block(name));
}

}  // namespace detail

// E[w w'] for the weights of one unit of a random layer. Its spectrum is the basis in which tuning
// curves are white. A mixture's kernel is not that of these averaged moments.
template <class Layer>
  requires requires { typename Layer::Weights; } &&
           rule::Obeyed<decltype(detail::message<violation_of<Layer>>())>
RowMatrix weight_covariance() {
  return detail::second_moments(detail::unit_law<typename Layer::Weights, NoBias>(Layer::fan_in));
}

// The same function, with the draws as parameters that `fit` can train.
template <class F, class T>
Model<Unfrozen<F>, T> unfreeze(const Model<F, T>& model) {
  Model<Unfrozen<F>, T> thawed;
  detail::copy_blocks(model, thawed);
  return thawed;
}

}  // namespace leftinv
