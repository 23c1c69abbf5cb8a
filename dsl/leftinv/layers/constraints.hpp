// Bijections from free numbers onto the constrained sets of statistics, at any size. Each has a
// density, which is minus infinity off its set.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "leftinv/language/layer.hpp"
#include "leftinv/layers/log_sum_exp.hpp"
#include "leftinv/layers/onto.hpp"

namespace leftinv {

// Whether a layer gives only the entries that are free, and so has a density, or all of them.
enum class Entries : std::uint8_t { free, all };

namespace detail {

// From N numbers to M, which lie in `values`.
template <int N, int M>
struct Constraint {
  static constexpr Space input{.channels = N, .kind = Space::Kind::vec};

  static constexpr Description onto_set(const Setting& setting, const char* set,
                                        const Interval& values) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, M, N});
    Description description{.output = setting.input.with_channels(M).with_domain(values),
                            .injective = proved("each entry can be solved for in turn"),
                            .onto = unknown("its image need not be a box"),
                            .has_log_det = true};
    description.shortfall += set;
    return description;
  }
};

inline std::string with_entries(const char* name, int size, Entries entries) {
  return entries == Entries::all ? spelled(name, size, "all") : spelled(name, size);
}

// e^x, which never rounds to 0.
auto positive_exp(auto& op, const auto& x) {
  return op.map([](auto t) { return resolved_gap(exp(t), t.constant(0)); }, x);
}

// The factor that keeps a sum of positive terms below 1, in whatever order it is taken again. Each
// addition rounds by at most a quarter of epsilon.
constexpr Scalar factor_below_one(const Scalar& total, const Scalar& terms) {
  const Scalar most = 1 - (4 + terms / 2) * epsilon_of(total);
  return if_less(most, total, most / total, 1);
}

constexpr int triangle(int side) { return side * (side + 1) / 2; }

// Whether entry i of a lower triangle, row by row, is on the diagonal.
constexpr bool is_diagonal(int i) {
  int side = 0;
  for (int step = 1 << 14; step > 0; step /= 2)
    side += (side + step) * (side + step + 1) / 2 <= i + 1 ? step : 0;
  return triangle(side) == i + 1;
}

}  // namespace detail

// K positive weights that sum to 1: the softmax of K - 1 numbers and a zero. The last weight is
// not free.
template <int K, Entries Given = Entries::free>
struct Simplex : detail::Constraint<K - 1, Given == Entries::all ? K : K - 1> {
  static std::string name() { return detail::with_entries("Simplex", K, Given); }
  static constexpr Description describe(const Setting& setting) {
    return Simplex::onto_set(setting, "a simplex", Interval::open(0, 1));
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto logs = x.padded(K) - detail::log_sum_exp(op, x.padded(K));
    op.add_log_det(logs);
    const auto weights = detail::positive_exp(op, logs).slice(0, op.output_space().channels);
    if (Given == Entries::all) return weights;
    const auto inside = [](auto w, auto total, auto terms) {
      return detail::Scalar::make<detail::Op::amend>(w, w * detail::factor_below_one(total, terms));
    };
    return op.map(inside, weights, sum(weights), op.constant(K - 1));
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    const auto logs = log(Given == Entries::all ? y : op.concat(y, 1 - sum(y)));
    op.add_log_det(logs);
    return logs.slice(0, K - 1) - logs.slice(K - 1, 1);
  }
};

// y_0 = x_0 and y_i = y_(i-1) + e^(x_i).
template <int N>
struct Ordered : detail::Constraint<N, N> {
  static std::string name() { return detail::spelled("Ordered", N); }
  static constexpr Description describe(const Setting& setting) {
    return Ordered::onto_set(setting, "rising numbers", {});
  }

  // The sums are taken in order, so that each is above the last in spite of rounding.
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    if (N == 1) return x;
    op.add_log_det(x.slice(1, N - 1));
    const auto steps = exp(x.slice(1, N - 1));
    auto y = x.slice(0, 1);
    const auto above = [](auto last, auto step) { return last + detail::resolved_gap(step, last); };
    for (int i = 1; i < N; ++i)
      y = op.concat(y, op.map(above, y.slice(i - 1, 1), steps.slice(i - 1, 1)));
    return y;
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    if (N == 1) return y;
    const auto logs = log(y.slice(1, N - 1) - y.slice(0, N - 1));
    op.add_log_det(logs);
    return op.concat(y.slice(0, 1), logs);
  }
};

// The Cholesky factor of a K x K covariance matrix: its lower triangle, row by row, with exp on the
// diagonal.
template <int K>
struct CovarianceCholesky : detail::Constraint<detail::triangle(K), detail::triangle(K)> {
  static std::string name() { return detail::spelled("CovarianceCholesky", K); }
  static constexpr Description describe(const Setting& setting) {
    Description description = CovarianceCholesky::onto_set(setting, "a positive diagonal", {});
    if (K <= 0) return refusal(Violation{Rule::sizes_must_be_positive, K, K});
    if (2 * K > detail::Runs::capacity) return description;
    description.output = description.output.with_domains(
        [](int i) { return detail::is_diagonal(i) ? symbols::positive : Interval{}; });
    if (setting.input.is_whole()) description.onto = proved("exp is onto the positive numbers");
    description.declares_domain = true;
    description.declared = description.output;
    return description;
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return apply<detail::OntoIntervals::Forward>(op, x);
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return apply<detail::OntoIntervals::Backward>(op, y);
  }

 private:
  template <class Function, class Tensor>
  static Tensor apply(auto& op, const Tensor& x) {
    const Tensor ends =
        op.constant(x.rows(), 1, [](int i, int /*j*/) { return detail::is_diagonal(i); });
    return detail::OntoIntervals::apply<Function, Tensor>(
        op, {x, op.constant(0), op.constant(0), ends});
  }
};

// The Cholesky factor of a K x K correlation matrix, row by row: each row has length 1 and ends in
// a positive entry, which is not free. Entry (i, j) is tanh(x_ij) times the length that row i has
// left.
template <int K, Entries Given = Entries::free>
struct CorrelationCholesky
    : detail::Constraint<detail::triangle(K - 1),
                         detail::triangle(Given == Entries::all ? K : K - 1)> {
  static std::string name() { return detail::with_entries("CorrelationCholesky", K, Given); }
  static constexpr Description describe(const Setting& setting) {
    return CorrelationCholesky::onto_set(setting, "rows of length 1",
                                         {-1, 1, true, Given == Entries::free});
  }

  // Column j is taken in one step; it has the rows from j + 1 on.
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto step = [](auto t, auto log_length) {
      const auto log_sech = detail::real::ln2 + t - softplus(2 * t);
      return std::array{tanh(t) * exp(log_length), log_length + log_sech,
                        log_length + 2 * log_sech};
    };
    auto log_lengths = x.slice(0, 0).padded(K - 1);
    auto columns = x.slice(0, 0);
    auto log_diagonal = x.slice(0, 0).padded(1);
    for (int j = 0; j < K - 1; ++j) {
      const auto [column, left, log_slope] = op.map(step, x.pick(column_of(j, false)), log_lengths);
      op.add_log_det(log_slope);
      columns = op.concat(columns, column);
      log_diagonal = op.concat(log_diagonal, left.slice(0, 1));
      log_lengths = left.slice(1, left.rows() - 1);
    }
    const auto rows =
        op.concat(columns, detail::positive_exp(op, log_diagonal)).pick(by_rows(has_diagonal));
    return has_diagonal ? rows : shorter_than_one(op, rows);
  }

  // From the diagonal backwards, x_ij = asinh(L_ij / the length of the rest of its row).
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    const auto step = [](auto entry, auto rest) {
      const auto length = detail::Scalar::make<detail::Op::hypot>(rest, entry);
      return std::array{asinh(entry / rest), length, 2 * log(rest) - log(length)};
    };
    const auto diagonal = diagonal_of(op, y);
    auto rest = y.slice(0, 0);
    auto columns = y.slice(0, 0);
    for (int j = K - 2; j >= 0; --j) {
      const auto [column, length, log_slope] =
          op.map(step, y.pick(column_of(j, has_diagonal)), op.concat(diagonal.slice(j, 1), rest));
      op.add_log_det(log_slope);
      columns = op.concat(column, columns);
      rest = length;
    }
    return columns.pick(by_rows(false));
  }

 private:
  static constexpr bool has_diagonal = Given == Entries::all;

  // Where the entries of column j below the diagonal stand, row by row.
  static std::vector<int> column_of(int j, bool with_diagonal) {
    std::vector<int> positions;
    for (int i = j + 1; i < K; ++i)
      positions.push_back(detail::triangle(with_diagonal ? i : i - 1) + j);
    return positions;
  }

  // Where each entry stands among the columns, which the diagonal follows.
  static std::vector<int> by_rows(bool with_diagonal) {
    constexpr int below = detail::triangle(K - 1);
    std::vector<int> positions;
    for (int i = 0; i < K; ++i) {
      for (int j = 0; j < i; ++j)
        positions.push_back(below - detail::triangle(K - 1 - j) + i - j - 1);
      if (with_diagonal) positions.push_back(below + i);
    }
    return positions;
  }

  // Leaves room for a diagonal entry in each row, which rounding may have taken.
  static auto shorter_than_one(auto& op, const auto& rows) {
    const auto inside = [](auto entry, auto total, auto terms) {
      const auto factor = sqrt(detail::factor_below_one(total, terms));
      return detail::Scalar::make<detail::Op::amend>(entry, entry * factor);
    };
    auto all = rows.slice(0, 0);
    for (int i = 1; i < K; ++i) {
      const auto row = rows.slice(detail::triangle(i - 1), i);
      all = op.concat(all, op.map(inside, row, sum(square(row)), op.constant(i)));
    }
    return all;
  }

  // Of the rows from 1 on.
  static auto diagonal_of(auto& op, const auto& y) {
    auto all = y.slice(0, 0);
    for (int i = 1; i < K; ++i) {
      all =
          op.concat(all, has_diagonal ? abs(y.slice(detail::triangle(i + 1) - 1, 1))
                                      : sqrt(1 - sum(square(y.slice(detail::triangle(i - 1), i)))));
    }
    return all;
  }
};

template <int K, Entries Given = Entries::free>
inline constexpr Simplex<K, Given> simplex{};
template <int N>
inline constexpr Ordered<N> ordered{};
template <int K>
inline constexpr CovarianceCholesky<K> covariance_cholesky{};
template <int K, Entries Given = Entries::free>
inline constexpr CorrelationCholesky<K, Given> correlation_cholesky{};

}  // namespace leftinv
