// An autoregressive layer's conditioner, a round of units at a time. Each affine map is shown only
// its new inputs, remembers the earlier ones, and gives only the units of this round. So a weight
// that leads to a unit from one of a later round is never touched.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "leftinv/layers/degrees.hpp"
#include "leftinv/layers/mlp.hpp"

namespace leftinv::detail {

template <class Conditioner, class Tensor>
class ConditionerInRounds {
 public:
  // A round takes `span` degrees. `none` has no channels.
  ConditionerInRounds(auto& op, const auto& p, const Degrees& degrees, int span, const Tensor& none)
      : degrees_(degrees), span_(span), none_(none) {
    for (int k = 0; k <= map_count; ++k) levels_.emplace_back(degrees, k, span);
    for (int k = 0; k < map_count; ++k) {
      const auto [weight, bias] = weights_at(p, Conditioner::sides + k);
      const auto unit_at = [&](int place, int /*j*/) { return level(k).at(place); };
      maps_.push_back(
          {weight, bias, is_one_round() ? none : op.constant(weight.sites(), 1, unit_at), none});
    }
  }

  [[nodiscard]] const UnitsInRounds& inputs() const { return levels_.front(); }
  [[nodiscard]] const UnitsInRounds& outputs() const { return levels_.back(); }

  // The outputs of the next round, from its inputs.
  Tensor next(auto& op, const auto& p, const Tensor& fresh) {
    ++round_;
    const auto dense = [&](int k, const Tensor& part) { return apply(op, k, part); };
    const auto side = [&](int j, int k) {
      const auto [weight, bias] = weights_at(p, j);
      return std::array{weight.pick(units(k)), bias.pick(units(k))};
    };
    return Conditioner::wiring(op, dense, side, fresh);
  }

 private:
  static constexpr int map_count = Conditioner::hidden.size() + 1;

  struct Map {
    Tensor weight;
    Tensor bias;
    Tensor order;  // the column of `weight` for each row that `seen` will have
    Tensor seen;
  };

  [[nodiscard]] bool is_one_round() const { return inputs().rounds() == 1; }
  [[nodiscard]] const UnitsInRounds& level(int k) const {
    return levels_[static_cast<std::size_t>(k)];
  }
  [[nodiscard]] const std::vector<int>& units(int k) const { return level(k).of_round(round_); }

  Tensor apply(auto& op, int k, const Tensor& part) {
    Map& map = maps_[static_cast<std::size_t>(k)];
    if (part.rows() > 0) map.seen = op.call("append", {map.seen, part});
    if (units(k + 1).empty()) return none_;
    const Tensor bias = map.bias.pick(units(k + 1));
    if (map.seen.rows() == 0) return bias;
    Tensor weight = map.weight.pick(units(k + 1));
    if (!is_one_round()) weight = op.call("pick_sites", {weight, map.order}, {map.seen.rows()});
    return op.affine(span_ == 1 ? weight : masked(op, k, weight), map.seen, bias);
  }

  // A unit reads only those of no higher degree.
  Tensor masked(auto& op, int k, const Tensor& weight) const {
    const Tensor of_rows = op.constant(weight.rows(), 1, [&](int i, int /*j*/) {
      return degrees_.degree(k + 1, units(k + 1)[static_cast<std::size_t>(i)]);
    });
    const Tensor of_columns = op.constant(
        1, weight.sites(), [&](int /*i*/, int j) { return degrees_.degree(k, level(k).at(j)); });
    return op.map([](auto w, auto row, auto column) { return if_less(row, column, 0, w); }, weight,
                  of_rows, of_columns);
  }

  const Degrees& degrees_;
  int span_;
  Tensor none_;
  std::vector<UnitsInRounds> levels_;
  std::vector<Map> maps_;
  int round_ = -1;
};

}  // namespace leftinv::detail
