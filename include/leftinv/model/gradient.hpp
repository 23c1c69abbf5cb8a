// Reverse-mode gradients of any loss, for parameters and for inputs.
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
};

// A loss on a model, prepared once for many calls. It keeps the model alive, and follows the
// changes of a Model. One thread uses it at a time.
template <class T>
class Objective {
 public:
  template <class F, class Loss>
  Objective(const Model<F, T>& model, const Loss& loss, GradientOptions options = {})
      : function_(detail::network_of(model), detail::loss_text<F, T>(loss), std::move(options)) {}

  // A context that the model was given serves data that bring none.
  template <class Loss>
  Objective(const AnyModel<T>& model, const Loss& loss, GradientOptions options = {})
      : function_(detail::network_of(model), detail::loss_text<detail::UnknownNetwork, T>(loss),
                  std::move(options)) {
    if (const auto given = detail::Access::context(model)) {
      const detail::Index size = model.context_size();
      context_ = {{given->data(), std::ssize(*given) / size, size, size}, given};
    }
  }

  template <detail::IsSamples... Arrays>
  Gradient<T> operator()(const Arrays&... arrays) {
    return (*this)(Dataset<T>(arrays...));
  }

  [[gnu::noinline]] Gradient<T> operator()(const Dataset<T>& data) {
    detail::Columns<T> columns = detail::Access::data(data).columns;
    if (detail::Held<T>& context = columns[detail::context_column]; context.columns == 0) {
      context = {detail::context_for<T>(context_, data.rows()), {}};
      context.rows = data.rows();
    }
    const Eigen::Index width = function_.gives_inputs() ? columns[detail::x_column].columns : 0;
    Gradient<T> result{0, Batch<T, 1>(data.rows()), Point<T>::Zero(function_.parameter_count()),
                       Batch<T>(data.rows(), width)};
    const auto all = [](auto& matrix) { return std::span<T>(matrix.data(), matrix.size()); };
    result.loss = function_.evaluate(
        columns, {result.losses.data(), all(result.parameters), all(result.inputs)});
    return result;
  }

  // The numbers that one thread keeps for a tile of samples, once it has been called.
  [[nodiscard]] std::size_t activation_size() const { return function_.activation_size(); }

 private:
  detail::LossFunction<T> function_;
  detail::Held<T> context_;
};

template <detail::IsModel M, class Data, class Loss>
Gradient<typename M::Scalar> gradient(const M& model, const Data& data, const Loss& loss,
                                      const GradientOptions& options = {.inputs = true}) {
  return Objective<typename M::Scalar>(model, loss, options)(data);
}

// Its `losses` are ln p(y), and its `inputs` are their gradients.
template <detail::IsModel M>
Objective<typename M::Scalar> score(const M& flow) {
  return {flow,
          [](auto& net, const auto& y) { return net.log_prob(y); },
          {.parameters = false, .inputs = true}};
}

}  // namespace leftinv
