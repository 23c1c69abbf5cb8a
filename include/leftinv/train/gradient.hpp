// Reverse-mode gradients of any loss, for parameters and for inputs.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/model/model.hpp"
#include "leftinv/train/loss_runner.hpp"

namespace leftinv {

template <class T>
struct Gradient {
  double loss = 0;      // the (weighted) mean over the rows
  Batch<T, 1> losses;   // of each row
  Point<T> parameters;  // of `loss`, laid out like Model::parameters()
  Batch<T> inputs;      // row i is the gradient of losses[i] at row i of the data, times its weight
};

// A loss on a model, prepared once for many calls. It keeps the model alive and follows its
// changes. One thread uses it at a time.
template <class T>
class Objective {
 public:
  template <class F, class Loss>
  Objective(const Model<F, T>& model, const Loss& loss, GradientOptions options = {})
      : network_(detail::Access::network(model).shared_from_this()),
        text_(detail::loss_text<F, T>(loss)),
        options_(std::move(options)) {}

  template <detail::IsSamples... Arrays>
  Gradient<T> operator()(const Arrays&... arrays) {
    return (*this)(Dataset<T>(arrays...));
  }

  [[gnu::noinline]] Gradient<T> operator()(const Dataset<T>& data) {
    const detail::Columns<T>& columns = detail::Access::columns(data);
    const double total_weight =
        detail::check_columns(columns, "") * static_cast<double>(data.rows());
    prepare(detail::widths_of(columns), data.rows());
    const Eigen::Index width = options_.inputs ? columns[detail::x_column].columns : 0;
    const auto count =
        static_cast<Eigen::Index>(options_.parameters ? network_->outline().parameters : 0);
    Gradient<T> result{0, Batch<T, 1>(data.rows()), Point<T>::Zero(count),
                       Batch<T>(data.rows(), width)};
    const std::vector<detail::Index> rows = detail::all_rows(data.rows());
    result.loss = runner_->gradient({columns, rows}, result.parameters.data(),
                                    {{result.losses.data(), data.rows(), 1, 1},
                                     {result.inputs.data(), data.rows(), width, width}}) /
                  total_weight;
    result.parameters /= static_cast<T>(total_weight);
    return result;
  }

  // The numbers that one thread keeps for a tile of samples, once it has been called.
  [[nodiscard]] std::size_t activation_size() const {
    return runner_ ? runner_->code().gradient.scratch : 0;
  }

 private:
  void prepare(const detail::Widths& widths, Eigen::Index rows) {
    const bool outgrown = runner_ && runner_->code().lanes == 1 && rows > first_rows_;
    if (!runner_ || outgrown || runner_->code().widths != widths || grid_ != network_->grid()) {
      runner_ = std::make_unique<detail::LossRunner<T>>(network_->compiled(), text_, widths, rows,
                                                        options_);
      first_rows_ = rows;
      grid_ = network_->grid();
      stored_.clear();
    }
    const std::span<const T> now = network_->stored();
    const std::size_t parameters = network_->outline().parameters;
    const bool is_new = stored_.empty();
    if (!is_new && std::equal(now.begin(), now.end(), stored_.begin())) return;
    const bool trained_only =
        !is_new && options_.parameters && options_.frozen.empty() &&
        std::equal(now.begin() + parameters, now.end(), stored_.begin() + parameters);
    stored_.assign(now.data(), now.data() + now.size() + detail::padding);
    if (trained_only) return runner_->update(stored_.data());
    runner_->reset(stored_.data());
  }

  std::shared_ptr<const detail::Network<T>> network_;
  detail::LossText text_;
  GradientOptions options_;
  std::unique_ptr<detail::LossRunner<T>> runner_;
  Eigen::Index first_rows_ = 0;
  Grid grid_;
  detail::Numbers<T> stored_;  // as the runner last saw them
};

template <class F, class T, class Data, class Loss>
Gradient<T> gradient(const Model<F, T>& model, const Data& data, const Loss& loss,
                     const GradientOptions& options = {.inputs = true}) {
  return Objective<T>(model, loss, options)(data);
}

// Its `losses` are ln p(y), and its `inputs` are their gradients.
template <class F, class T>
Objective<T> score(const Model<F, T>& flow) {
  return {flow,
          [](auto& net, const auto& y) { return net.log_prob(y); },
          {.parameters = false, .inputs = true}};
}

}  // namespace leftinv
