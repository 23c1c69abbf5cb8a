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

  template <detail::IsSamples... Arrays>
  Gradient<T> operator()(const Arrays&... arrays) {
    return (*this)(Dataset<T>(arrays...));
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
  Objective(GradientOptions options, const detail::GivenNetwork<T>& model, detail::LossText text)
      : function_(model.network, std::move(text), std::move(options)), context_(model.context) {}

  detail::LossFunction<T> function_;
  detail::Held<T> context_;
};

template <detail::IsModelOrGiven M, class Data, class Loss>
Gradient<typename M::Scalar> gradient(const M& model, const Data& data, const Loss& loss,
                                      const GradientOptions& options = {.inputs = true}) {
  return Objective<typename M::Scalar>(model, loss, options)(data);
}

// Its `losses` are ln p(y), and its `inputs` and `context` are their gradients.
template <detail::IsModelOrGiven M>
Objective<typename M::Scalar> score(const M& flow) {
  return {flow,
          [](auto& net, const auto& y) { return net.log_prob(y); },
          {.parameters = false, .inputs = true}};
}

}  // namespace leftinv
