// Reverse-mode gradients of any loss, for parameters and for inputs.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/model/model.hpp"
#include "leftinv/runtime/training/data_checks.hpp"
#include "leftinv/runtime/training/loss_runner.hpp"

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
    detail::check_columns(columns, "");
    prepare(detail::widths_of(columns), data.rows());
    const Eigen::Index width = options_.inputs ? columns[detail::x_column].columns : 0;
    const auto count =
        static_cast<Eigen::Index>(options_.parameters ? network_->outline().parameters : 0);
    Gradient<T> result{0, Batch<T, 1>(data.rows()), Point<T>::Zero(count),
                       Batch<T>(data.rows(), width)};
    const std::vector<detail::Index> rows = detail::counted_rows(columns);
    const double mean_weight = detail::mean_weight<T>(columns, rows);
    const auto counted = static_cast<Eigen::Index>(rows.size());
    result.loss = runner_->gradient({columns, rows, 1 / mean_weight}, result.parameters.data(),
                                    {{result.losses.data(), counted, 1, 1},
                                     {result.inputs.data(), counted, width, width}}) /
                  static_cast<double>(counted);
    result.parameters /= static_cast<T>(counted);
    result.inputs.topRows(counted) *= static_cast<T>(mean_weight);
    if (counted < data.rows()) add_rows_of_no_weight(columns, rows, result);
    return result;
  }

  // The numbers that one thread keeps for a tile of samples, once it has been called.
  [[nodiscard]] std::size_t activation_size() const {
    return runner_ ? runner_->code().gradient.scratch : 0;
  }

 private:
  // Moves the results of the `counted` rows to their places. The others have a loss and no
  // gradient.
  void add_rows_of_no_weight(const detail::Columns<T>& columns,
                             const std::vector<detail::Index>& counted, Gradient<T>& result) {
    for (auto i = std::ssize(counted); i-- > 0;) {
      result.losses[counted[i]] = result.losses[i];
      result.inputs.row(counted[i]) = result.inputs.row(i);
    }
    std::vector<detail::Index> others = detail::all_rows(result.losses.size());
    std::erase_if(others, [&](detail::Index row) { return detail::weight_of(columns, row) > 0; });
    std::vector<T> losses(others.size());
    runner_->value({columns, others}, {{losses.data(), std::ssize(others), 1, 1}, {}});
    for (std::size_t i = 0; i < others.size(); ++i) {
      result.losses[others[i]] = losses[i];
      result.inputs.row(others[i]).setZero();
    }
  }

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
