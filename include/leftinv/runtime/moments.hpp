// The weighted mean and covariance of rows that arrive in parts.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/numbers.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/loops.hpp"

namespace leftinv::detail {

class Moments {
 public:
  template <class T>
  void add(const Samples<const T>& rows, std::span<const double> weights = {}) {
    const Index m = rows.columns;
    if (origin_.empty()) {
      for (Index i = 0; i < m; ++i) origin_.push_back(rows(0, i));
      sum_.resize(m);
      products_.resize(m * m + padding);
    }
    Numbers<double> centred(rows.rows * m + padding);
    for (Index row = 0; row < rows.rows; ++row) {
      const double weight = weights.empty() ? 1 : weights[row];
      const double root = std::sqrt(weight);
      count_ += weight;
      for (Index i = 0; i < m; ++i) {
        sum_[i] += weight * (rows(row, i) - origin_[i]);
        centred[row * m + i] = root * (rows(row, i) - origin_[i]);
      }
    }
    multiply<double>({static_cast<int>(m), static_cast<int>(rows.rows), static_cast<int>(m),
                      centred.data(), 1, m, centred.data(), m, products_.data(), m, nullptr,
                      products_.data()});
  }

  [[nodiscard]] Index size() const { return std::ssize(origin_); }
  [[nodiscard]] double mean(Index i) const { return origin_[i] + sum_[i] / count_; }
  [[nodiscard]] double covariance(Index i, Index j) const {
    return (products_[i * size() + j] - sum_[i] * sum_[j] / count_) / count_;
  }

 private:
  double count_ = 0;
  std::vector<double> origin_;  // the first row, so that a large mean costs no accuracy
  std::vector<double> sum_;
  Numbers<double> products_;
};

}  // namespace leftinv::detail
