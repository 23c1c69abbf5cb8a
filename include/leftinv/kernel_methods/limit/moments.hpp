// The second moments of a wide layer's outputs on a tile of pairs of samples.
#pragma once

#include <functional>

#include "leftinv/kernel_methods/points.hpp"

namespace leftinv::detail {

using PairFlags = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct PairTile {
  const RowMatrix& x;
  const RowMatrix& y;
  // Where the network's inputs are identical. Their angle is exactly 0 at every depth.
  const PairFlags& same;
  bool wants_tangent;
};

// Means over the units.
struct PairMoments {
  Eigen::VectorXd xx;
  Eigen::VectorXd yy;
  RowMatrix xy;
  RowMatrix tangent;  // of the inner product of a unit's two gradients; empty unless it is wanted
  // sqrt(xx yy) - xy, from which the next layer's angle comes. It is empty unless it is known
  // without that cancellation.
  RowMatrix gap;

  explicit PairMoments(const PairTile& tile)
      : xx(Eigen::VectorXd::Zero(tile.x.rows())),
        yy(Eigen::VectorXd::Zero(tile.y.rows())),
        xy(RowMatrix::Zero(xx.size(), yy.size())) {
    if (tile.wants_tangent) tangent = xy;
  }
};

using LimitStage = std::function<PairMoments(const PairTile&)>;

}  // namespace leftinv::detail
