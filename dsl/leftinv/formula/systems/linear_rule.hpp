// k nodes are linear in k nodes below them, with known coefficients whose determinant is not zero.
#pragma once

#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/systems/frontier.hpp"

namespace leftinv::detail::systems {

class LinearRule {
 public:
  constexpr LinearRule(Frontier& frontier, Slots taken) : frontier_(frontier), taken_(taken) {}

  constexpr bool apply() {
    Descent descent(frontier_, taken_);
    const int count = descent.nodes().count;
    while (descent.step([&](const Scalar& node) { return is_linear(node); })) {
      if (descent.nodes().count == count && solve(frontier_.cut(taken_, descent.nodes())))
        return true;
    }
    return false;
  }

 private:
  template <class T>
  using Square = Table<Table<T, most_formulas>, most_formulas>;

  [[nodiscard]] constexpr bool is_unknown(const Scalar& node) const {
    return frontier_.is_unknown(node.index, taken_);
  }

  [[nodiscard]] constexpr bool is_linear(const Scalar& node) const {
    switch (node.op()) {
      case Op::negate:
      case Op::add:
      case Op::subtract: return true;
      case Op::multiply: return !is_unknown(node.operand(0)) || !is_unknown(node.operand(1));
      case Op::divide: return !is_unknown(node.operand(1));
      default: return false;
    }
  }

  // Whether the node reaches the cut by linear operations alone. It need not, if one node of the
  // cut lies above another.
  [[nodiscard]] constexpr bool is_linear_in(const Cut& cut, const Scalar& node) const {
    if (cut.to.has(node.index) || !is_unknown(node)) return true;
    return frontier_.budget().spend(1) && is_linear(node) && is_linear_in(cut, node.operand(0)) &&
           (node.op() == Op::negate || is_linear_in(cut, node.operand(1)));
  }

  // Its value where the nodes of the cut are 0.
  [[nodiscard]] constexpr Scalar offset_of(const Cut& cut, const Scalar& node) const {
    if (cut.to.has(node.index)) return node.constant(0);
    if (!is_unknown(node)) return node;
    const Scalar a = offset_of(cut, node.operand(0));
    if (node.op() == Op::negate) return -a;
    const Scalar b = offset_of(cut, node.operand(1));
    Tape& tape = *node.tape;
    const bool is_product = node.op() == Op::multiply || node.op() == Op::divide;
    const bool vanishes = is_product && (tape.equals(a.index, 0) || tape.equals(b.index, 0));
    return vanishes ? node.constant(0) : Scalar(tape, tape.apply(node.op(), a.index, b.index));
  }

  constexpr bool solve(const Cut& cut) {
    Tape& tape = *cut.tape;
    const int k = cut.to.count;
    if (tape.size() + 2 * k * k > Plan::most_nodes - formula_capacity) return false;
    for (int i = 0; i < k; ++i) {
      if (!is_linear_in(cut, {tape, cut.from.at[i]})) return false;
    }
    Square<int> matrix{};
    bool has_only_numbers = true;
    for (int j = 0; j < k && frontier_.budget().spend(2 * k * k) && tape.size() < Plan::most_nodes;
         ++j) {
      Slopes slopes(cut, cut.to.at[j]);
      for (int i = 0; i < k; ++i) {
        matrix[i][j] = slopes({tape, cut.from.at[i]}).index;
        has_only_numbers = has_only_numbers && frontier_.is_number({tape, matrix[i][j]});
      }
    }
    if (frontier_.budget().left() <= 0 || tape.size() >= Plan::most_nodes) return false;
    Table<int, most_formulas*(most_formulas + 1)> more{};
    const Scalar determinant =
        has_only_numbers ? invert_numbers(matrix, k, more) : invert_by_cofactors(matrix, k, more);
    if (determinant.tape == nullptr) return false;
    for (int i = 0; i < k; ++i) more[k * k + i] = offset_of(cut, {tape, cut.from.at[i]}).index;
    return frontier_.replace(taken_, Step::Rule::linear, {&tape, cut.from, cut.to, {}}, determinant,
                             more, k * (k + 1));
  }

  // These two write the inverse and return the determinant, or no node if that may be zero.
  constexpr Scalar invert_by_cofactors(const Square<int>& matrix, int k, int* inverse) {
    if (k > most_joint) return {};
    SmallMatrix<Scalar> small;
    for (int i = 0; i < k * k; ++i)
      small.at[i / k][i % k] = {frontier_.tape(), matrix[i / k][i % k]};
    const Scalar determinant = small.determinant(k);
    if (!frontier_.is_nonzero(determinant)) return {};
    const Slots all = slot(k) - 1;
    for (int i = 0; i < k * k; ++i) {
      const Scalar cofactor = small.minor_of(all & ~slot(i % k), all & ~slot(i / k)) / determinant;
      inverse[i] = ((i / k + i % k) % 2 == 0 ? cofactor : -cofactor).index;
    }
    return determinant;
  }

  // Gauss-Jordan steps on numbers with bounds on their errors. Each pivot must exceed four times
  // its error, which proves that it is not zero.
  constexpr Scalar invert_numbers(const Square<int>& matrix, int k, int* inverse) {
    Square<algebra::Rounded> left{};
    Square<double> right{};
    for (int i = 0; i < k * k; ++i) {
      const Interval entry = frontier_.range({frontier_.tape(), matrix[i / k][i % k]});
      const double middle = entry.low / 2 + entry.high / 2;
      if (!(entry.low > -1e30 && entry.high < 1e30)) return {};
      left[i / k][i % k] = {middle, entry.high - entry.low + 0x1p-51 * real::abs(middle)};
      right[i / k][i % k] = i / k == i % k ? 1 : 0;
    }
    double log_determinant = 0;
    Table<int, most_formulas> row_of{};
    Slots used = 0;
    for (int j = 0; j < k; ++j) {
      int p = __builtin_ctz(~used);
      for (int i = p; i < k; ++i) {
        if ((used & slot(i)) == 0 && real::abs(left[i][j].value) > real::abs(left[p][j].value))
          p = i;
      }
      const auto [pivot, error] = left[p][j];
      if (!(real::abs(pivot) > 4 * error && real::abs(pivot) > 1e-30) ||
          !frontier_.budget().spend(k * k / 2))
        return {};
      used |= slot(row_of[j] = p);
      log_determinant += real::log(real::abs(pivot));
      const algebra::Rounded minus_reciprocal =
          algebra::Rounded::after(-1 / pivot, 2 * error / (pivot * pivot) + 1e-100);
      for (int i = 0; i < k; ++i) {
        if (i == p || left[i][j].is_zero()) continue;
        const algebra::Rounded factor = left[i][j] * minus_reciprocal;
        if (real::abs(factor.value) > 1e15) return {};
        for (int c = j + 1; c < k; ++c) left[i][c] = left[i][c] + factor * left[p][c];
        for (int c = 0; c < k; ++c) right[i][c] += factor.value * right[p][c];
      }
    }
    Tape& tape = frontier_.tape();
    for (int i = 0; i < k * k; ++i)
      inverse[i] = tape.constant(right[row_of[i / k]][i % k] / left[row_of[i / k]][i / k].value);
    return exp(Scalar(tape, tape.constant(log_determinant)));
  }

  Frontier& frontier_;
  Slots taken_;
};

}  // namespace leftinv::detail::systems
