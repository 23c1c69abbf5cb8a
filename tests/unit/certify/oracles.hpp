// Slow, plain checks that share no arithmetic with the library.
#pragma once

#include <doctest/doctest.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <variant>
#include <vector>

#include "leftinv/certify/certificate.hpp"
#include "leftinv/certify/rational.hpp"

namespace oracles {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Fraction = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend,
                                               boost::multiprecision::et_off>;
using Fractions = std::vector<Fraction>;

struct Layer {
  MatrixXd W;
  VectorXd b;
  double slope = 0;
};

inline Fraction exactly(double value) {
  int exponent = 0;
  const Fraction digits(static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53));
  const Fraction power(leftinv::BigInteger(1) << std::abs(exponent - 53));
  return exponent > 53 ? digits * power : digits / power;
}

inline Fractions exactly(const leftinv::RationalPoint& point) {
  Fractions x;
  for (const auto& numerator : point.numerators) {
    x.push_back(Fraction(numerator) / Fraction(point.denominator));
  }
  return x;
}

inline Fractions evaluate(const Layer& layer, const Fractions& x) {
  Fractions y;
  for (Index j = 0; j < layer.W.rows(); ++j) {
    Fraction t = exactly(layer.b[j]);
    for (Index i = 0; i < layer.W.cols(); ++i) t += exactly(layer.W(j, i)) * x.at(i);
    y.push_back(t < 0 ? t * exactly(layer.slope) : t);
  }
  return y;
}

inline bool contains(const leftinv::InputDomain& domain, const Fractions& x) {
  const auto* box = std::get_if<leftinv::Box>(&domain);
  const auto* ball = std::get_if<leftinv::Ball>(&domain);
  Fraction square = 0;
  for (Index i = 0; i < std::ssize(x); ++i) {
    if (box != nullptr && (x[i] < exactly(box->low[i]) || x[i] > exactly(box->high[i])))
      return false;
    if (ball == nullptr) continue;
    const Fraction offset = x[i] - exactly(ball->centre[i]);
    square += offset * offset;
  }
  return ball == nullptr || square <= exactly(ball->radius) * exactly(ball->radius);
}

inline bool collide(const std::vector<Layer>& network, Fractions x, Fractions other) {
  if (x == other) return false;
  for (const Layer& layer : network) {
    x = evaluate(layer, x);
    other = evaluate(layer, other);
  }
  return x == other;
}

// The verdict is the expected one, and a refutation comes with a true collision in the domain.
inline void check_answer(const std::vector<Layer>& network, const leftinv::Certificate& answer,
                         bool injective) {
  REQUIRE(answer.proved() == injective);
  REQUIRE(answer.refuted() == !injective);
  const auto& collision = answer.collision();
  REQUIRE(collision.has_value() == !injective);
  if (!collision) return;
  const Fractions first = exactly(collision->first);
  const Fractions second = exactly(collision->second);
  CHECK(collide(network, first, second));
  CHECK(contains(answer.domain(), first));
  CHECK(contains(answer.domain(), second));
}

// Small integers are exact in doubles. Each row is (w, b).
using SmallRows = std::vector<std::vector<double>>;

inline std::vector<double> without_column(const std::vector<double>& row,
                                          const std::vector<double>& pivot, std::size_t i) {
  std::vector<double> sum(row.size());
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] = pivot[i] * row[k] - row[i] * pivot[k];
  return sum;
}

inline bool has_full_rank(SmallRows rows, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    const auto found = std::find_if(rows.begin(), rows.end(), [=](auto& r) { return r[i] != 0; });
    if (found == rows.end()) return false;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the loop overwrites that row
    const std::vector<double> pivot = *found;
    for (auto& row : rows) row = without_column(row, pivot, i);
  }
  return true;
}

// Fourier-Motzkin elimination.
inline bool can_all_be_negative(SmallRows rows, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) {
    SmallRows next;
    for (const auto& row : rows) {
      if (row[i] == 0) next.push_back(row);
      for (const auto& pivot : rows) {
        if (row[i] < 0 && pivot[i] > 0) next.push_back(without_column(row, pivot, i));
      }
    }
    rows = next;
  }
  return std::all_of(rows.begin(), rows.end(), [](auto& row) { return row.back() < 0; });
}

// Tries every set of rows that lacks rank, and asks whether the others can all be negative.
inline bool injective_by_brute_force(const Layer& layer, const leftinv::InputDomain& domain) {
  const auto n = static_cast<std::size_t>(layer.W.cols());
  SmallRows walls;
  if (const auto* box = std::get_if<leftinv::Box>(&domain)) {
    walls.assign(2 * n, std::vector<double>(n + 1));
    for (Index i = 0; i < layer.W.cols(); ++i) {
      walls[2 * i][i] = 1;
      walls[2 * i][n] = -box->high[i];
      walls[2 * i + 1][i] = -1;
      walls[2 * i + 1][n] = box->low[i];
    }
  }
  for (unsigned set = 0; set < 1U << layer.W.rows(); ++set) {
    SmallRows chosen;
    SmallRows others = walls;
    for (Index j = 0; j < layer.W.rows(); ++j) {
      std::vector<double> row(n + 1, layer.b[j]);
      for (Index i = 0; i < layer.W.cols(); ++i) row[i] = layer.W(j, i);
      ((set >> j & 1) != 0 ? chosen : others).push_back(row);
    }
    if (!has_full_rank(chosen, n) && can_all_be_negative(others, n)) return false;
  }
  return true;
}

class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  MatrixXd integers(Index rows, Index columns, int low, int high) {
    return MatrixXd::NullaryExpr(rows, columns, [&] { return 1.0 * between(low, high); });
  }

  // Floats with full mantissas.
  MatrixXd gaussian(Index rows, Index columns) {
    return MatrixXd::NullaryExpr(rows, columns, [&] { return double{normal_(random_)}; });
  }

  // Rich in zero, repeated, parallel and opposite rows, and in planes that meet or coincide.
  Layer degenerate_layer(int m, int n) {
    Layer layer{integers(m, n, -2, 2), integers(m, 1, -1, 2)};
    for (int j = 1; j < m; ++j) {
      if (between(0, 2) == 0) continue;
      const int source = between(0, j - 1);
      const int factor = std::vector{-2, -1, -1, -1, -1, 0, 1}[between(0, 6)];
      layer.W.row(j) = factor * layer.W.row(source);
      if (between(0, 1) == 0) layer.b[j] = factor * layer.b[source];
    }
    return layer;
  }

  leftinv::Box box(int n) {
    const VectorXd low = integers(n, 1, -2, 1) / 2;
    return {low, low + integers(n, 1, 1, 3) / 2};
  }

 private:
  std::mt19937 random_;
  std::normal_distribution<float> normal_;
};

// [B; -2B], with biases for which both rows of a pair vanish together.
inline Layer paired(const MatrixXd& B, const VectorXd& p) {
  Layer layer{MatrixXd(2 * B.rows(), B.cols()), VectorXd(2 * B.rows())};
  layer.W << B, -2 * B;
  layer.b << p, -2 * p;
  return layer;
}

}  // namespace oracles
