// Shares the ratio of a Conditioned chain among its layers.
#pragma once

#include "leftinv/formula/real.hpp"
#include "leftinv/formula/text.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/rules.hpp"

namespace leftinv::detail {

// What one layer needs and has got.
struct Claim {
  Stretch least = isometry;
  bool is_open = false;  // it can use more, and no inner chain has served it
  bool takes_gain = false;
  double share = 1;
  double gain = 1;

  [[nodiscard]] constexpr double distortion() const {
    return intervals::product_of(least.ratio(), share).high;
  }
};

// Keeps the bounds centred on 1 all along a chain. Otherwise the signal would sink below the
// biases, and be lost in their rounding. A power of two changes no ratio, not even by a rounding.
constexpr void set_gains(Claim* first, Claim* end) {
  double log_centre = 0;
  Claim* taker = nullptr;
  for (Claim* claim = first;; ++claim) {
    const bool is_next = claim == end || (claim->is_open && claim->takes_gain);
    if (is_next && taker != nullptr && real::abs(log_centre) < 20) {
      const int doublings = real::nearest(-log_centre / real::ln2 + 1e-6);
      taker->gain = real::power_of_two(doublings);
      log_centre += doublings * real::ln2;
    }
    if (claim == end) return;
    if (is_next) taker = claim;
    log_centre += (real::log(claim->least.lower) + real::log(claim->least.upper)) / 2 +
                  real::log(claim->gain);
  }
}

// Gives each open claim an equal factor of `spare`.
constexpr void share_out(Claim* first, Claim* end, double spare) {
  int open = 0;
  for (const Claim* claim = first; claim != end; ++claim) open += claim->is_open ? 1 : 0;
  if (open == 0) return;
  // The margin covers the rounding of every layer's bounds.
  const double share = real::exp(real::log(spare) / open) * (1 - 1e-9);
  for (Claim* claim = first; claim != end; ++claim) {
    if (!claim->is_open) continue;
    claim->is_open = false;
    if (share > 1) claim->share = share;
  }
}

// The first layer with which a ratio can no longer be met.
struct Excess {
  int layer = -1;
  Violation violation;
};

constexpr Excess meet_ratio(Claim* claims, int first, int end, double ratio) {
  double least = 1;
  for (int i = first; i < end; ++i) {
    least = intervals::product_of(least, claims[i].distortion()).high;
    if (least <= ratio) continue;
    Violation violation{Rule::layer_makes_the_ratio_impossible, "it has no bounds"};
    if (intervals::is_finite(claims[i].distortion())) {
      violation.text = {};
      append_number(violation.text += "up to here it is ", least);
    }
    return {i, violation};
  }
  set_gains(claims + first, claims + end);
  share_out(claims + first, claims + end, ratio / least);
  return {};
}

}  // namespace leftinv::detail
