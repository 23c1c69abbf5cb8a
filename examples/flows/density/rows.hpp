// The rows of a table as a flow takes them.
#pragma once

#include <cstddef>
#include <leftinv/any_model.hpp>
#include <span>
#include <vector>

namespace examples {

using Rows = leftinv::Batch<double>;
using Indices = std::vector<Eigen::Index>;

inline Rows rows_at(const Rows& rows, const Indices& chosen) {
  return rows(chosen, Eigen::seqN(0, rows.cols()));
}

struct WeightedRows {
  Rows values = {};  // the context, then the columns whose density is learnt
  Eigen::VectorXd weights = {};
  Eigen::Index given = 0;  // the number of context columns
  Indices integers = {};   // the columns of whole numbers; 0 is the first after the context

  [[nodiscard]] Eigen::Index size() const { return values.rows(); }
  [[nodiscard]] Eigen::Index columns() const { return values.cols() - given; }
  [[nodiscard]] Rows context() const { return values.leftCols(given); }
  [[nodiscard]] Rows data() const { return values.rightCols(columns()); }

  [[nodiscard]] WeightedRows pick(std::span<const Eigen::Index> rows) const {
    const Indices chosen(rows.begin(), rows.end());
    return {rows_at(values, chosen), weights(chosen), given, integers};
  }

  // The values, each integer moved to a random point of its cell.
  [[nodiscard]] Rows with_noise(leftinv::Seed seed) const {
    Rows noisy = values;
    leftinv::Random random(seed);
    for (const Eigen::Index column : integers) {
      for (double& number : noisy.col(given + column))
        number = leftinv::detail::in_cell(number, random.uniform());
    }
    return noisy;
  }
};

// Systematic resampling: picks `count` rows in proportion to their positive weights, in a random
// order. If the weights are equal and `count` is the number of rows, each row is picked once.
inline Indices in_proportion(const Eigen::VectorXd& weights, Eigen::Index count,
                             leftinv::Seed seed = {}) {
  const Eigen::VectorXd shares = weights.cwiseMax(0) / weights.cwiseMax(0).sum();
  leftinv::Random random(seed);
  Indices chosen;
  double total = 0.001 + 0.998 * random.uniform();
  for (Eigen::Index row = 0; row < weights.size(); ++row) {
    total += shares[row] * static_cast<double>(count);
    chosen.resize(static_cast<std::size_t>(total), row);
  }
  random.shuffle(std::span(chosen));
  return chosen;
}

inline Rows side_by_side(const Rows& left, const Rows& right) {
  Rows both(left.rows(), left.cols() + right.cols());
  both.leftCols(left.cols()) = left;
  both.rightCols(right.cols()) = right;
  return both;
}

// Each row `times` times, and then the next.
inline Rows repeated(const Rows& rows, Eigen::Index times) {
  Rows all(rows.rows() * times, rows.cols());
  for (Eigen::Index row = 0; row < all.rows(); ++row) all.row(row) = rows.row(row / times);
  return all;
}

// The samples and their CSV text are held in memory, so a request that is far too large is refused
// before any time goes into training.
inline void require_room(Eigen::Index contexts, Eigen::Index samples, Eigen::Index columns) {
  constexpr Eigen::Index most = 200'000'000;
  if (contexts * samples <= most / columns) return;
  leftinv::detail::fail("--samples: expected at most ", most, " numbers in all, found ", contexts,
                        " x ", samples, " rows of ", columns);
}

// The flow at these contexts, if it takes any.
inline leftinv::AnyModel<double> at(const leftinv::AnyModel<double>& flow, const Rows& context) {
  return flow.context_size() > 0 ? flow.given(context) : flow;
}

}  // namespace examples
