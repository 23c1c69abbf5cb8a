// Trains a model by Adam on the mean of a loss. The same seed and thread count give the same bits.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/model/model.hpp"
#include "leftinv/runtime/training/trainer.hpp"

namespace leftinv {
namespace detail {

template <class T, class Source>
LEFTINV_SETUP FitReport train(Network<T>& network, const Source& source, const LossText& loss,
                              const FitOptions& options, bool shows_steps = false) {
  check_options(options);
  return Trainer<T>(network, loss, Batches<T>(source, options), options, shows_steps).run();
}

// A flat range is cut into the samples that the loss expects.
template <class T, class X>
Held<T> column_of(const Network<T>& network, const X& x, Side side, Column column) {
  const Space& space = side == Side::input ? network.outline().input : network.outline().output;
  const bool checked = IsFlat<X> || (IsXtensor<X> && side != Side::either);
  return hold<T>(x, false, checked ? extents_of(space, network.grid()) : Extents{},
                 column_names[column]);
}

}  // namespace detail

template <class F, class T, class Loss>
FitReport fit(Model<F, T>& model, const Dataset<T>& data, const Loss& loss,
              const FitOptions& options = {}) {
  return detail::train(detail::Access::network(model), data, detail::loss_text<F, T>(loss),
                       options);
}

template <class F, class T, detail::IsSamples X, class Loss>
  requires(!detail::IsSamples<Loss>)
FitReport fit(Model<F, T>& model, const X& data, const Loss& loss, const FitOptions& options = {}) {
  const detail::LossText text = detail::loss_text<F, T>(loss);
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(model), data, text.data, detail::x_column)};
  return detail::train(detail::Access::network(model), Dataset<T>(columns), text, options);
}

template <class F, class T, detail::IsSamples X, detail::IsSamples Y, class Loss>
FitReport fit(Model<F, T>& model, const X& data, const Y& targets, const Loss& loss,
              const FitOptions& options = {}) {
  const detail::LossText text = detail::loss_text<F, T>(loss);
  const detail::Network<T>& network = detail::Access::network(model);
  const Side side = detail::IsFlat<X> && text.data == Side::either ? Side::input : text.data;
  const detail::Columns<T> columns{
      detail::column_of(network, data, side, detail::x_column),
      detail::column_of(network, targets, text.targets, detail::y_column)};
  return detail::train(detail::Access::network(model), Dataset<T>(columns), text, options);
}

// stream(request) returns the Dataset of one step, so the data need never be in memory at once.
// stream(request, model) also sees the model as it is at that step.
template <class F, class T, class Source, class Loss>
  requires(!detail::IsSamples<Source> && !std::is_same_v<Loss, FitOptions>) &&
          (std::is_invocable_r_v<Dataset<T>, Source&, const BatchRequest&> ||
           std::is_invocable_r_v<Dataset<T>, Source&, const BatchRequest&, const Model<F, T>&>)
FitReport
    fit(Model<F, T>& model, Source&& stream, const Loss& loss, const FitOptions& options = {}) {
  constexpr bool sees_model = !std::is_invocable_v<Source&, const BatchRequest&>;
  const detail::Stream<T> erased = [&](const BatchRequest& request) {
    if constexpr (sees_model) {
      return stream(request, std::as_const(model));
    } else {
      return stream(request);
    }
  };
  return detail::train(detail::Access::network(model), erased, detail::loss_text<F, T>(loss),
                       options, sees_model);
}

// Draws its own samples. The choice of a mixture's component has no gradient, so freeze its logits.
template <class F, class T, class LogTarget>
FitReport fit(Model<F, T>& flow, const ReverseKl<LogTarget>& loss, const FitOptions& options = {}) {
  constexpr Noise noise = detail::noise_of<F>;
  const int sites = detail::sites_of(input_space<F>, flow.grid());
  const auto draw = [&](const BatchRequest& request) {
    const detail::Index width = (noise.normal + noise.uniform) * sites;
    const auto rows = std::make_shared<std::vector<T>>(request.rows * width);
    const detail::Samples<T> samples{rows->data(), request.rows, width, width};
    Random random(request.seed);
    detail::draw_noise<T>(samples, noise.normal * sites, random);
    return Dataset<T>(detail::Columns<T>{detail::Held<T>{samples.read_only(), rows}});
  };
  return fit(flow, draw, loss, options);
}

}  // namespace leftinv
