// A model without its type. This header leaves out everything that runs one.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/base/results.hpp"
#include "leftinv/base/threads.hpp"
#include "leftinv/formula/facts.hpp"
#include "leftinv/model/access.hpp"
#include "leftinv/model/erased.hpp"
#include "leftinv/runtime/inverse_checks.hpp"

// How Eigen allocates follows -march. So a matrix is made in the file that will free it, and no
// function that makes one may be left for the linker to take from another file.
#define LEFTINV_IN_CALLERS_FILE [[nodiscard, gnu::always_inline]]

namespace leftinv {

// Copies share one model, until `fit` gives one of them its own. A call that its facts do not allow
// throws, naming the rule.
template <class T = float>
class AnyModel {
 public:
  using Scalar = T;
  using Rows = Eigen::Ref<const Batch<T>>;

  template <template <class, class> class Typed, class F>
    requires requires(const Typed<F, T>& model) { model.parameters(); }
  AnyModel(Typed<F, T> model)  // NOLINT(*-explicit-*): a factory returns its model as it is
      : held_(std::make_shared<detail::ErasedAs<Typed<F, T>>>(std::move(model))) {}

  // The numbers of one sample, and of its context.
  [[nodiscard]] Eigen::Index inputs() const { return held_->inputs; }
  [[nodiscard]] Eigen::Index outputs() const { return held_->outputs; }
  [[nodiscard]] Eigen::Index context_size() const { return held_->context_size; }

  [[nodiscard]] Fact injectivity() const { return held_->injective; }
  [[nodiscard]] Fact surjectivity() const { return held_->surjective; }
  [[nodiscard]] std::string description() const { return held_->description; }
  [[nodiscard]] std::vector<T> parameters() const {
    return {held_->parameters.begin(), held_->parameters.end()};
  }
  // It lasts until this model is fitted, assigned or gone.
  [[nodiscard]] const Grid& grid() const& { return *held_->grid; }
  void grid() const&& = delete;

  LEFTINV_IN_CALLERS_FILE Batch<T> operator()(const Rows& x) const { return forward(x); }

  LEFTINV_IN_CALLERS_FILE Batch<T> forward(const Rows& x) const {
    return answer<Batch<T>>(Question::forward, x, outputs());
  }
  LEFTINV_IN_CALLERS_FILE Batch<T> inverse(const Rows& y) const {
    return answer<Batch<T>>(Question::inverse, y, inputs());
  }
  LEFTINV_IN_CALLERS_FILE Batch<T, 1> log_det(const Rows& x) const {
    return answer<Batch<T, 1>>(Question::log_det, x, 1);
  }
  LEFTINV_IN_CALLERS_FILE WithLogDet<Batch<T>, Batch<T, 1>> forward_with_log_det(
      const Rows& x) const {
    return with_log_det(Question::forward_with_log_det, x, outputs());
  }
  LEFTINV_IN_CALLERS_FILE WithLogDet<Batch<T>, Batch<T, 1>> inverse_with_log_det(
      const Rows& y) const {
    return with_log_det(Question::inverse_with_log_det, y, inputs());
  }
  LEFTINV_IN_CALLERS_FILE Batch<T, 1> log_volume(const Rows& x) const {
    return answer<Batch<T, 1>>(Question::log_volume, x, 1);
  }
  LEFTINV_IN_CALLERS_FILE Batch<T, 1> base_log_prob(const Rows& z) const {
    return answer<Batch<T, 1>>(Question::base_log_prob, z, 1);
  }
  LEFTINV_IN_CALLERS_FILE Batch<T, 1> log_prob(const Rows& y) const {
    return answer<Batch<T, 1>>(Question::log_prob, y, 1);
  }

  LEFTINV_IN_CALLERS_FILE CheckedInverse<Batch<T>> checked_inverse(const Rows& y) const {
    Batch<T> x = inverse(y);
    InverseChecks checks = held_->check(plain(y), manner(), x.data());
    return {std::move(checks), std::move(x)};
  }

  LEFTINV_IN_CALLERS_FILE Batch<T> sample(Eigen::Index count, Seed seed) const {
    if (count < 0) detail::fail("expected a number of samples from 0, found ", count);
    Batch<T> y(count, outputs());
    held_->sample(count, seed, manner(), y.data());
    return y;
  }

  // The same model at one context, or at one for each row.
  LEFTINV_IN_CALLERS_FILE AnyModel given(const Rows& context) const { return at(plain(context)); }

  [[nodiscard]] AnyModel with(Threads threads) const {
    AnyModel other = *this;
    other.threads_ = detail::thread_count(threads.count);
    return other;
  }

  // The model itself, or null if it has another type.
  template <class Typed>
  [[nodiscard]] const Typed* as() const {
    return static_cast<const Typed*>(held_->as(typeid(Typed)));
  }

 private:
  friend detail::Access;
  using Question = detail::Question;
  using Plain = detail::PlainRows<T>;

  explicit AnyModel(std::shared_ptr<detail::Erased<T>> held) : held_(std::move(held)) {}

  LEFTINV_IN_CALLERS_FILE static Plain plain(const Rows& rows) {
    return {rows.data(), rows.rows(), rows.cols(), rows.outerStride()};
  }

  template <class Result>
  LEFTINV_IN_CALLERS_FILE Result answer(Question question, const Rows& rows,
                                        Eigen::Index width) const {
    Result result(rows.rows(), width);
    held_->answer(question, plain(rows), manner(), result.data(), nullptr);
    return result;
  }

  LEFTINV_IN_CALLERS_FILE WithLogDet<Batch<T>, Batch<T, 1>> with_log_det(Question question,
                                                                         const Rows& rows,
                                                                         Eigen::Index width) const {
    Batch<T> values(rows.rows(), width);
    Batch<T, 1> numbers(rows.rows());
    held_->answer(question, plain(rows), manner(), values.data(), numbers.data());
    return {std::move(values), std::move(numbers)};
  }

  [[nodiscard]] detail::PlainManner<T> manner() const { return {context(), threads_}; }

  [[nodiscard]] AnyModel at(const Plain& rows) const {
    if (context_size() == 0) detail::fail("given: expected a model with a Context, found none");
    if (rows.columns != context_size()) {
      detail::fail("context: expected ", context_size(), " numbers in each row, found ",
                   rows.columns);
    }
    auto numbers = std::make_shared<std::vector<T>>(rows.rows * rows.columns);
    for (Eigen::Index row = 0; row < rows.rows; ++row)
      std::copy_n(rows.data + row * rows.stride, rows.columns,
                  numbers->data() + row * rows.columns);
    AnyModel other = *this;
    other.context_ = std::move(numbers);
    return other;
  }

  [[nodiscard]] Plain context() const {
    if (context_size() == 0) return {};
    if (context_ == nullptr) detail::fail("expected given(context) first, found no context");
    return {context_->data(), std::ssize(*context_) / context_size(), context_size(),
            context_size()};
  }

  std::shared_ptr<detail::Erased<T>> held_;
  std::shared_ptr<const std::vector<T>> context_;
  int threads_ = 1;
};

}  // namespace leftinv

#undef LEFTINV_IN_CALLERS_FILE
