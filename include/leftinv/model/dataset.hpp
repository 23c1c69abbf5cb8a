// The rows that a loss is averaged over.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/model/access.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/model/slips.hpp"
#include "leftinv/runtime/manner.hpp"
#include "leftinv/runtime/training/data.hpp"

namespace leftinv {
namespace detail {

// double for an array of doubles, and float for any other.
template <class X>
using RealOf = std::conditional_t<
    std::is_same_v<std::remove_const_t<typename std::remove_cvref_t<X>::value_type>, double>,
    double, float>;

}  // namespace detail

// It refers to the arrays that it is given, and copies only temporaries and other number types.
// It never copies a mapped file, or a part of one.
template <class T = float>
class Dataset {
 public:
  template <detail::IsSamples X>
  explicit Dataset(X&& x) {
    set(detail::x_column, std::forward<X>(x));
  }

  template <detail::IsSamples X, detail::IsSamples Y>
  Dataset(X&& x, Y&& y) : Dataset(std::forward<X>(x)) {
    set(detail::y_column, std::forward<Y>(y));
  }

  explicit Dataset(detail::Columns<T> columns) : data_{std::move(columns)} {}

  // It exists only to name the slip, wherever a Dataset of the other number type is passed.
  template <class U>
  Dataset(const Dataset<U>& /*other*/) {  // NOLINT(*-explicit-*)
    static_assert(detail::never<U>,
                  "a Dataset must hold the model's number type: write Dataset<float>(x) for a "
                  "float model, Dataset<double>(x) for a double one");
  }

  template <detail::IsSamples C>
  [[nodiscard]] Dataset given(C&& context) const {
    return Dataset(*this).set(detail::context_column, std::forward<C>(context));
  }

  // The loss becomes sum w_i loss_i / sum w_i. A row of weight 0 is as good as absent.
  template <detail::IsSamples W>
  [[nodiscard]] Dataset weighted(W&& weights) const {
    Dataset other = with_signed_weights(std::forward<W>(weights));
    other.data_.columns.takes_negative_weights = false;
    return other;
  }

  // The same for weights of either sign, whose sum is positive.
  template <detail::IsSamples W>
  [[nodiscard]] Dataset with_signed_weights(W&& weights) const {
    Dataset other = *this;
    other.data_.columns.takes_negative_weights = true;
    return other.set(detail::weight_column, std::forward<W>(weights), {0});
  }

  // These columns of the data, counted from 0, hold integers. Each step of a fit adds new noise to
  // them, uniform on (-1/2, 1/2).
  [[nodiscard]] Dataset dequantised(std::vector<Eigen::Index> integer_columns) const {
    Dataset other = *this;
    std::ranges::sort(integer_columns);
    other.data_.columns.integers = std::move(integer_columns);
    return other;
  }

  [[nodiscard]] Dataset validated_on(const Dataset& held_out) const {
    Dataset both = *this;
    both.data_.validation = std::make_shared<const detail::TrainingData<T>>(held_out.data_);
    return both;
  }

  [[nodiscard]] Eigen::Index rows() const { return data_.rows(); }

 private:
  friend struct detail::Access;

  template <class X>
  Dataset& set(detail::Column column, X&& x, const detail::Extents& expected = {}) {
    data_.columns[column] = detail::hold<T>(x, false, expected, detail::column_names[column],
                                            !std::is_lvalue_reference_v<X>);
    return *this;
  }

  detail::TrainingData<T> data_;
};

template <detail::IsSamples X>
Dataset(X&&) -> Dataset<detail::RealOf<X>>;
template <detail::IsSamples X, detail::IsSamples Y>
Dataset(X&&, Y&&) -> Dataset<detail::RealOf<X>>;

namespace detail {

// The context that a model was given serves data that bring none. It must outlive the result.
template <class T>
Columns<T> with_context(const Dataset<T>& data, const Samples<const T>& given) {
  Columns<T> columns = Access::data(data).columns;
  if (Held<T>& context = columns[context_column]; context.columns == 0) {
    context = {context_for<T>(given, data.rows()), {}};
    context.rows = data.rows();
  }
  return columns;
}

}  // namespace detail
}  // namespace leftinv
