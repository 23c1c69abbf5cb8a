// Length scales, by which a kernel's inputs are divided.
#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/algebra.hpp"

namespace leftinv {

// One for each input, or one for all.
class Lengths {
 public:
  Lengths(std::initializer_list<double> lengths) : Lengths(std::vector(lengths)) {}
  explicit Lengths(std::vector<double> lengths) : values_(std::move(lengths)) {
    if (values_.empty()) detail::fail("Lengths: expected at least one, found none");
    for (const double length : values_) detail::require_positive(length, "Lengths", "length");
  }

  [[nodiscard]] const std::vector<double>& values() const { return values_; }

 private:
  std::vector<double> values_;
};

namespace detail {

inline Eigen::Map<const Eigen::RowVectorXd> row_of(const Lengths& lengths) {
  return {lengths.values().data(), std::ssize(lengths.values())};
}

inline void require_lengths(const Lengths& lengths, Eigen::Index inputs) {
  const Eigen::Index count = std::ssize(lengths.values());
  if (count == 1 || count == inputs) return;
  fail("kernel: expected inputs with a column for each of ", count, " lengths, found ", inputs);
}

inline RowMatrix divided(RowMatrix x, const Lengths& lengths) {
  require_lengths(lengths, x.cols());
  if (lengths.values().size() == 1) return x / lengths.values()[0];
  x.array().rowwise() /= row_of(lengths).array();
  return x;
}

// Two samples of x then lie about sqrt(2) apart. A length stays if its input is constant.
inline Lengths suited(const Lengths& lengths, const RowMatrix& x) {
  require_lengths(lengths, x.cols());
  const RowMatrix moved = x.rowwise() - x.row(0);
  const Eigen::RowVectorXd deviations =
      (moved.rowwise() - moved.colwise().mean()).colwise().stableNorm() / std::sqrt(x.rows());
  std::vector<double> values = lengths.values();
  for (Eigen::Index j = 0; j < std::ssize(values); ++j) {
    const double size =
        values.size() == 1 ? deviations.stableNorm() : deviations[j] * std::sqrt(x.cols());
    if (size > 0) values[j] = size;
  }
  return Lengths(std::move(values));
}

inline std::vector<Hyperparameter> named(const Lengths& lengths) {
  std::vector<Hyperparameter> all;
  for (const double length : lengths.values())
    all.push_back({"length_" + std::to_string(all.size()), length});
  if (all.size() == 1) all[0].name = "length";
  return all;
}

inline std::string lengths_text(const Lengths& lengths) {
  std::string text;
  for (const double length : lengths.values())
    text += (text.empty() ? "Lengths{" : ", ") + number_text(length);
  return text + "}";
}

template <class K>
class KernelWithLengths : public KernelWrapper<KernelWithLengths<K>, K> {
 public:
  KernelWithLengths(K kernel, Lengths lengths)
      : KernelWithLengths::KernelWrapper(std::move(kernel)), lengths_(std::move(lengths)) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return this->inner.block(divided(x, lengths_), divided(y, lengths_));
  }
  [[nodiscard]] std::string name() const {
    return "with_lengths(" + this->inner.name() + ", " + lengths_text(lengths_) + ")";
  }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return joined(named(lengths_), this->inner.hyperparameters());
  }
  void assign(std::span<const double> values) {
    const std::span own = values.first(lengths_.values().size());
    lengths_ = Lengths(std::vector(own.begin(), own.end()));
    this->inner.assign(values.subspan(own.size()));
  }
  void suit(const RowMatrix& x) {
    lengths_ = suited(lengths_, x);
    this->inner.suit(divided(x, lengths_));
  }

 private:
  Lengths lengths_;
};

}  // namespace detail

// A length for each column of x, of the size of its spread. At most 1000 rows are read.
template <class X>
Lengths lengths_of(const Eigen::DenseBase<X>& x) {
  detail::require_samples(x.rows(), "lengths_of");
  const RowMatrix rows = detail::rows_at(x, detail::spread_sample(x.rows(), 1000, Seed{}));
  detail::require_finite(rows, "lengths_of", "inputs");
  return detail::suited(Lengths(std::vector<double>(rows.cols(), 1)), rows);
}

// k(x / lengths, y / lengths)
template <IsKernel K>
auto with_lengths(K kernel, Lengths lengths) {
  return detail::KernelWithLengths<K>(std::move(kernel), std::move(lengths));
}

}  // namespace leftinv
