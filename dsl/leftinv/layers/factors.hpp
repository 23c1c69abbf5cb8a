// Matrices that are invertible, orthogonal or of bounded norm whatever their raw entries are.
#pragma once

#include "leftinv/formula/symbolic.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/text.hpp"

namespace leftinv::detail {

// Logarithms of scales are clipped smoothly to (-7, 7): a bare exp underflows to zero.
constexpr auto log_scale(const auto& raw) { return soft_clip(raw, 7); }

template <class Tensor>
struct Invertible {
  Tensor matrix;
  Tensor log_diagonal;  // its entries sum to ln |det|
};

// LU, with a unit diagonal in L and a positive one in U. The other entries are divided by
// sqrt(n), since random triangular matrices are otherwise exponentially ill-conditioned.
template <class Tensor>
Invertible<Tensor> lower_times_upper(auto& op, const Tensor& raw) {
  const Tensor log_diagonal =
      op.map([](auto entry) { return log_scale(entry); }, op.call("diagonal", {raw}));
  const Tensor lower = op.call("triangle", {raw, op.constant(1)}, {-1});
  const Tensor upper = op.call("triangle", {raw, exp(log_diagonal)}, {1});
  return {op.product(lower, upper), log_diagonal};
}

// Q M, where Q = H_0 H_1 ... and H_i reflects along v_i = (0, ..., 0, 1, rest of row i of `raw`).
auto reflected(auto& op, const auto& raw, const auto& matrix) {
  return op.call("reflect", {raw, matrix});
}

// The first columns of such a Q, with as many rows as `raw` has columns.
auto orthonormal_columns(auto& op, const auto& raw) {
  return reflected(op, raw,
                   op.constant(raw.sites(), raw.rows(), [](int i, int j) { return i == j; }));
}

// W / max(1, s), where s = |(W'W)^8|_F^(1/16) lies between |W| and n^(1/32) |W| for n columns.
// Each power is rescaled before it is squared; `floor` can only raise s.
auto within_unit_norm(auto& op, const auto& w) {
  constexpr double floor = 1e-20;
  const auto size = 1 + sum(abs(w));
  const auto small = w / size;
  auto power = op.product(op.transpose(small), small);
  auto log_norm = log(size);
  for (int root = 2; root <= 16; root *= 2) {
    const auto norm = sqrt(sum(power * power) + floor);
    log_norm = log_norm + log(norm) / root;
    if (root < 16) power = op.product(power / norm, power / norm);
  }
  return w * exp(-rectify(log_norm));
}

// The words that a layer's name gets for its share of a ratio.
template <double Ratio, double Gain = 1.0>
inline constexpr Note ratio_note = [] {
  Note text;
  append_number(text += "(ratio ", Ratio);
  if (Gain != 1) append_number(text += ", gain ", Gain);
  return text += ")";
}();

template <class Form, double Ratio>
struct WithRatioInName : Form {
  static constexpr const char* parametrisation = ratio_note<Ratio>.chars;
};

}  // namespace leftinv::detail
