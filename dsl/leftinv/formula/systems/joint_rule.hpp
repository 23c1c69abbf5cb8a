// k nodes are differentiable functions of k nodes below them on a box, and every principal minor of
// the Jacobian is positive once its rows are ordered and some are negated. Such a map is injective
// (Gale and Nikaido 1965).
#pragma once

#include "leftinv/formula/algebra/derivative.hpp"
#include "leftinv/formula/algebra/translation.hpp"
#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/systems/frontier.hpp"

namespace leftinv::detail::systems {

// The cut on a tape of its own, so that its enclosures hold on the whole box.
class Minors {
 public:
  constexpr Minors(const Cut& cut, const Ranges& outer, algebra::Budget& budget)
      : k_(cut.to.count),
        symbols_(cut.symbols([&](int i) { return outer.at(cut.input(i)); })),
        ranges_(traced(cut), symbols_, symbols_.symbol[0].range),
        ring_(budget),
        budget_(budget) {}

  constexpr bool is_smooth() {
    if (tape_.size() * (3 * k_ + 1) > Plan::most_nodes || !budget_.spend(5 * tape_.size()))
      return false;
    for (int index = symbols_.count; index < tape_.size(); ++index) {
      const Scalar node(tape_, index);
      if (arity(node.op()) == 0) continue;
      const Interval a = ranges_[node.operand(0)];
      const Interval b = ranges_[node.operand(1)];
      const bool is_root = node.op() == Op::sqrt || (node.op() == Op::pow && !is_whole(b.low));
      if (node.op() == Op::select || !intervals::is_defined(node.op(), a, b) ||
          ((has_kink(node.op()) || is_root) && !a.nonzero())) {
        return false;
      }
    }
    return true;
  }

  // Finds the row for each column, and its sign.
  constexpr bool are_positive(int* row_of, int* sign_of) {
    const int before = tape_.size();
    Table<Table<int, most_joint>, most_joint> nodes{};
    for (int i = 0; i < k_ * k_; ++i)
      nodes[i / k_][i % k_] = derivative(values_[i / k_], {tape_, i % k_}).index;
    ranges_.extend();
    budget_.spend(5 * (tape_.size() - before));
    for (int i = 0; i < k_ * k_; ++i)
      enclosed_.at[i / k_][i % k_] = {ranges_.at(nodes[i / k_][i % k_])};
    return choose(0, 0, row_of, sign_of);
  }

  [[nodiscard]] constexpr int size() const { return tape_.size(); }

 private:
  constexpr const Tape& traced(const Cut& cut) {
    Table<Scalar, Symbols::capacity> in;
    for (int i = 0; i < symbols_.count; ++i) in[i] = Scalar(tape_, tape_.input(i));
    cut.trace(in, values_);
    return tape_;
  }

  // Returns false if the algebra cannot hold the Jacobian.
  constexpr bool has_fractions() {
    if (was_translated_) return is_translated_;
    was_translated_ = true;
    algebra::Calls calls(ring_);
    const NodeSet none;
    algebra::Translation translation(calls, ranges_, none);
    for (int j = 0; j < k_; ++j)
      translation.bind({tape_, j}, ring_.atom(ring_.add_symbol(ranges_.at(j))));
    Table<algebra::Fraction, most_joint> values{};
    for (int i = 0; i < k_; ++i) values[i] = translation(values_[i]);
    for (int j = 0; j < k_; ++j) {
      algebra::Derivative by(calls, j);
      for (int i = 0; i < k_; ++i) exact_.at[i][j] = by(values[i]);
    }
    // A kink that was left as one symbol would hide a slope.
    is_translated_ = !ring_.failed();
    for (int index = 0; index < ring_.size(); ++index)
      is_translated_ &= ring_[index].node < symbols_.count;
    return is_translated_;
  }

  // Of the determinant of some columns with their rows: 1, -1, or 0 if it is not proved.
  constexpr int sign_of_minor(Slots columns, const int* row_of) {
    const auto minor_in = [&](auto matrix) {
      const auto rows = matrix;
      for (int i = 0; i < k_ * k_; ++i) {
        if ((columns & slot(i / k_)) != 0)
          matrix.at[i / k_][i % k_] = rows.at[row_of[i / k_]][i % k_];
      }
      return matrix.minor_of(columns, columns);
    };
    const int size = __builtin_popcount(columns);
    if (!budget_.spend(4 * size * size * size)) return 0;
    Sign sign = Sign::of(minor_in(enclosed_).values);
    if (!sign.is_strict() && has_fractions()) {
      const algebra::Atoms::Checkpoint start = ring_.checkpoint();
      sign = ring_.sign(minor_in(exact_));
      ring_.go_back(start);
    }
    return sign.is_strict() ? sign.side() : 0;
  }

  constexpr bool choose(int column, Slots used, int* row_of, int* sign_of) {
    if (column == k_) return true;
    for (int turn = 0; turn < k_; ++turn) {
      const int row = row_of[column] = (column + turn) % k_;
      if ((used & slot(row)) != 0) continue;
      sign_of[column] = sign_of_minor(slot(column), row_of);
      bool holds = sign_of[column] != 0;
      for (Slots earlier = 1; earlier < slot(column) && holds; ++earlier) {
        int sign = sign_of[column];
        for (int j = 0; j < column; ++j) sign *= (earlier & slot(j)) != 0 ? sign_of[j] : 1;
        holds = sign_of_minor(earlier | slot(column), row_of) == sign;
      }
      if (holds && choose(column + 1, used | slot(row), row_of, sign_of)) return true;
    }
    return false;
  }

  int k_;
  Symbols symbols_;
  Tape tape_;
  Table<Scalar, most_joint> values_;
  Ranges ranges_;
  algebra::Algebra ring_;
  algebra::Budget& budget_;
  SmallMatrix<Enclosed> enclosed_;
  SmallMatrix<algebra::Fraction> exact_{};
  bool was_translated_ = false;
  bool is_translated_ = false;
};

constexpr bool undo_jointly_at(Frontier& frontier, Slots taken, const Nodes& to) {
  Cut cut = frontier.cut(taken, to);
  if (cut.given.count > Symbols::most_others) return false;
  Minors minors(cut, frontier.ranges(), frontier.budget());
  Table<int, most_joint> row_of{};
  Table<int, most_joint> signs{};
  if (!minors.is_smooth() || !minors.are_positive(row_of, signs) ||
      frontier.tape().size() + minors.size() > Plan::most_nodes) {
    return false;
  }
  const Nodes rows = cut.from;
  for (int j = 0; j < to.count; ++j) {
    cut.from.at[j] = rows.at[row_of[j]];
    signs[j] = frontier.tape().constant(signs[j]);
  }
  const Course course;
  return frontier.replace(taken, Step::Rule::joint, cut, jacobian_of(cut).determinant(to.count),
                          signs, to.count, &course);
}

// The highest cut is tried first, since it leaves the solver the least to undo.
constexpr bool undo_jointly(Frontier& frontier, Slots taken) {
  Descent descent(frontier, taken);
  const int count = descent.nodes().count;
  Nodes highest;
  Nodes lowest;
  while (descent.step([](const Scalar& /*node*/) { return true; })) {
    if (descent.nodes().count != count) continue;
    (highest.count == 0 ? highest : lowest) = descent.nodes();
  }
  return (highest.count > 0 && undo_jointly_at(frontier, taken, highest)) ||
         (lowest.count > 0 && undo_jointly_at(frontier, taken, lowest));
}

}  // namespace leftinv::detail::systems
