// Reverse-mode gradients of any loss, for parameters, inputs and contexts.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/model/dataset.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/model/erased_loss.hpp"
#include "leftinv/runtime/manner.hpp"
#include "leftinv/runtime/train.hpp"

namespace leftinv {

template <class T>
struct Gradient {
  double loss = 0;      // the (weighted) mean over the rows
  Batch<T, 1> losses;   // of each row
  Point<T> parameters;  // of `loss`, laid out like Model::parameters()
  Batch<T> inputs;      // row i is the gradient of losses[i] at row i of the data, times its weight
  Batch<T> context;     // the same at its context, also where all rows share one
};

// A loss on a model, prepared once for many calls. It keeps the model alive, and follows the
// changes of a Model. One thread uses it at a time.
template <class T>
class Objective {
 public:
  // A context that the model was given serves data that bring none.
  template <detail::IsModelOrGiven M, class Loss>
  Objective(const M& model, const Loss& loss, GradientOptions options = {})
      : Objective(std::move(options), detail::given_network(model),
                  detail::loss_text<detail::TypeOf<M>, T>(loss)) {}

  template <detail::IsSamples X, detail::IsSamples... Targets>
  Gradient<T> operator()(const X& x, const Targets&... targets) {
    // A score knows the size of a sample, so it takes points and flat arrays as log_prob does.
    const Eigen::Index width = sizeof...(Targets) == 0 ? function_.score_width() : 0;
    if (const bool is_point = detail::is_point_of(x, width);
        is_point || (detail::IsFlat<X> && width > 0))
      return (*this)(
          Dataset<T>(detail::Columns<T>(detail::hold<T>(x, is_point, {1, {width}}, "data"))));
    return (*this)(Dataset<T>(x, targets...));
  }

  [[gnu::noinline]] Gradient<T> operator()(const Dataset<T>& data) {
    const detail::Columns<T> columns = detail::with_context<T>(data, context_);
    const auto slopes = [&](detail::Column column) {
      return Batch<T>(data.rows(), function_.gives_inputs() ? columns[column].columns : 0);
    };
    Gradient<T> result{0, Batch<T, 1>(data.rows()), Point<T>::Zero(function_.parameter_count()),
                       slopes(detail::x_column), slopes(detail::context_column)};
    const auto all = [](auto& matrix) { return std::span<T>(matrix.data(), matrix.size()); };
    result.loss = function_.evaluate(columns, {result.losses.data(), all(result.parameters),
                                               all(result.inputs), all(result.context)});
    return result;
  }

  // The numbers that one thread keeps for a tile of samples, once it has been called.
  [[nodiscard]] std::size_t activation_size() const { return function_.activation_size(); }

 private:
  friend detail::Access;

  Objective(GradientOptions options, detail::GivenNetwork<T> model, detail::LossText text)
      : function_(model.network, std::move(text), std::move(options)),
        context_(std::move(model.context)) {}

  detail::LossFunction<T> function_;
  detail::Held<T> context_;
};

template <detail::IsModelOrGiven M, class Data, class Loss>
Gradient<typename M::Scalar> gradient(const M& model, const Data& data, const Loss& loss,
                                      const GradientOptions& options = {.inputs = true}) {
  return Objective<typename M::Scalar>(model, loss, options)(data);
}

// Its `losses` are ln p(y), and its `inputs` and `context` are their gradients. The model keeps the
// programs, so a new one for each call costs little, and each thread may make its own.
template <detail::IsModelOrGiven M>
Objective<typename M::Scalar> score(const M& flow) {
  using T = typename M::Scalar;
  detail::LossText text = detail::loss_text<detail::TypeOf<M>, T>(
      [](auto& net, const auto& y) { return net.log_prob(y); });
  text.is_score = true;
  return detail::Access::make<Objective<T>>(GradientOptions{.parameters = false, .inputs = true},
                                            detail::given_network(flow), std::move(text));
}

}  // namespace leftinv
