// A k-d tree of a grid's nodes. Each run of its order is halved along its widest coordinate, so the
// nodes of a run lie together.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace leftinv::detail {

using Place = std::array<double, 3>;  // 0 along an axis that the grid lacks

// |a - b|^2 / unit^2
inline double square_distance(const Place& a, const Place& b, double unit) {
  double total = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double gap = (a[axis] - b[axis]) / unit;
    total += gap * gap;
  }
  return total;
}

// The nodes order[first], ..., order[end - 1].
struct NodeRun {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
  [[nodiscard]] int middle() const { return (first + end) / 2; }
  [[nodiscard]] std::array<NodeRun, 2> halves() const {
    return {{{first, middle()}, {middle(), end}}};
  }
};

class NodeTree {
 public:
  explicit NodeTree(const auto& grid)
      : places_(grid.size()), order_(grid.size()), cuts_(grid.size()) {
    for (int i = 0; i < grid.size(); ++i) {
      for (int axis = 0; axis < grid.dim(); ++axis) places_[i][axis] = grid.node(i, axis);
    }
    std::iota(order_.begin(), order_.end(), 0);
    divide(all());
  }

  [[nodiscard]] NodeRun all() const { return {0, static_cast<int>(order_.size())}; }
  [[nodiscard]] const std::vector<int>& order() const { return order_; }
  [[nodiscard]] const Place& place(int node) const { return places_[node]; }

  // The lowest and the highest corner of the box around a run.
  [[nodiscard]] std::array<Place, 2> corners(NodeRun run) const {
    std::array box{places_[order_[run.first]], places_[order_[run.first]]};
    for (int at = run.first + 1; at < run.end; ++at) {
      for (int axis = 0; axis < 3; ++axis) {
        box[0][axis] = std::min(box[0][axis], places_[order_[at]][axis]);
        box[1][axis] = std::max(box[1][axis], places_[order_[at]][axis]);
      }
    }
    return box;
  }

  // Appends the nodes that are no further than `radius` from this one, in rising order.
  void add_near(int node, double radius, std::vector<int>& found) const {
    const auto before = std::ssize(found);
    search(all(), places_[node], radius, found);
    std::sort(found.begin() + before, found.end());
  }

 private:
  struct Cut {
    int axis;
    double coordinate;
  };

  void divide(NodeRun run) {
    if (run.size() < 2) return;
    const std::array<Place, 2> box = corners(run);
    int widest = 0;
    for (int axis = 1; axis < 3; ++axis) {
      if (box[1][axis] - box[0][axis] > box[1][widest] - box[0][widest]) widest = axis;
    }
    const auto is_lower = [&](int a, int b) {
      const double gap = places_[a][widest] - places_[b][widest];
      return gap < 0 || (gap == 0 && a < b);
    };
    const auto begin = order_.begin();
    std::nth_element(begin + run.first, begin + run.middle(), begin + run.end, is_lower);
    cuts_[run.middle()] = {widest, places_[order_[run.middle()]][widest]};
    for (const NodeRun& half : run.halves()) divide(half);
  }

  void search(NodeRun run, const Place& centre, double radius, std::vector<int>& found) const {
    if (run.size() <= 8) {
      for (int at = run.first; at < run.end; ++at) {
        if (square_distance(places_[order_[at]], centre, radius) <= 1) found.push_back(order_[at]);
      }
      return;
    }
    const Cut& cut = cuts_[run.middle()];
    const double beyond = (centre[cut.axis] - cut.coordinate) / radius;
    if (beyond <= 1) search(run.halves()[0], centre, radius, found);
    if (beyond >= -1) search(run.halves()[1], centre, radius, found);
  }

  std::vector<Place> places_;
  std::vector<int> order_;
  std::vector<Cut> cuts_;  // of the run whose middle is that position
};

}  // namespace leftinv::detail
