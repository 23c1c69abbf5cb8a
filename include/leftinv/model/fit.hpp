// Trains a model by Adam on the mean of a loss. The same seed and thread count give the same bits.
#pragma once

#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/model/dataset.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/model/erased_loss.hpp"
#include "leftinv/model/slips.hpp"
#include "leftinv/runtime/route.hpp"
#include "leftinv/runtime/train.hpp"

namespace leftinv {

namespace detail {

// A flat range is cut into the samples that the loss expects.
template <class T, class X>
Held<T> column_of(const Network<T>& network, const X& x, Side side, Column column) {
  const Space& space = side == Side::input ? network.outline().input : network.outline().output;
  const bool checked = IsFlat<X> || (IsXtensor<X> && side != Side::either);
  return hold<T>(x, false, checked ? extents_of(space, network.grid()) : Extents{},
                 column_names[column]);
}

// The rows from which the base makes the samples of one step.
template <class T>
Held<T> noise_for(const Definition& definition, const BatchRequest& request) {
  const int sites = sites_of(definition.outline.input, definition.grid);
  const Index width = (definition.noise.normal + definition.noise.uniform) * sites;
  const auto rows = std::make_shared<std::vector<T>>(request.rows * width);
  const Samples<T> samples{rows->data(), request.rows, width, width};
  Random random(request.seed);
  draw_noise<T>(samples, definition.noise.normal * sites, random);
  return {samples.read_only(), rows};
}

template <class M>
concept IsTrainable = IsModel<M> && !std::is_const_v<M>;

template <class X>
concept IsData =
    IsSamples<X> || std::is_same_v<X, Dataset<float>> || std::is_same_v<X, Dataset<double>>;

// It is not one of the other things that `fit` takes.
template <class X>
concept MayBeLoss = !IsData<X> && !std::is_same_v<X, FitOptions>;

template <class M, class T>
FitReport fit_to(M& model, const TrainingData<T>& data, const LossText& loss,
                 const FitOptions& options) {
  return changing(model, [&](Network<T>& network) { return train(network, data, loss, options); });
}

}  // namespace detail

template <detail::IsTrainable M, detail::MayBeLoss Loss, class T = typename M::Scalar>
FitReport fit(M& model, const Dataset<typename M::Scalar>& data, const Loss& loss,
              const FitOptions& options = {}) {
  return detail::fit_to(model, detail::Access::data(data),
                        detail::loss_text<detail::TypeOf<M>, T>(loss), options);
}

template <detail::IsTrainable M, detail::IsSamples X, detail::MayBeLoss Loss,
          class T = typename M::Scalar>
FitReport fit(M& model, const X& data, const Loss& loss, const FitOptions& options = {}) {
  const detail::LossText text = detail::loss_text<detail::TypeOf<M>, T>(loss);
  const detail::TrainingData<T> rows{
      {detail::column_of(detail::network_of(model), data, text.data, detail::x_column)}};
  return detail::fit_to(model, rows, text, options);
}

template <detail::IsTrainable M, detail::IsSamples X, detail::IsSamples Y, detail::MayBeLoss Loss,
          class T = typename M::Scalar>
FitReport fit(M& model, const X& data, const Y& targets, const Loss& loss,
              const FitOptions& options = {}) {
  const detail::LossText text = detail::loss_text<detail::TypeOf<M>, T>(loss);
  const detail::Network<T>& network = detail::network_of(model);
  const Side side = detail::IsFlat<X> && text.data == Side::either ? Side::input : text.data;
  const detail::TrainingData<T> rows{
      {detail::column_of(network, data, side, detail::x_column),
       detail::column_of(network, targets, text.targets, detail::y_column)}};
  return detail::fit_to(model, rows, text, options);
}

// stream(request) returns the Dataset of one step, so the data need never be in memory at once.
// stream(request, model) also sees a Model as it is at that step.
template <detail::IsTrainable M, class Source, detail::MayBeLoss Loss, class T = typename M::Scalar>
  requires(!detail::IsSamples<Source>) &&
          (std::is_invocable_r_v<Dataset<T>, Source&, const BatchRequest&> ||
           (!std::is_same_v<M, AnyModel<T>> &&
            std::is_invocable_r_v<Dataset<T>, Source&, const BatchRequest&, const M&>))
FitReport fit(M& model, Source&& stream, const Loss& loss, const FitOptions& options = {}) {
  constexpr bool sees_model = !std::is_invocable_v<Source&, const BatchRequest&>;
  const detail::Stream<T> erased = [&](const BatchRequest& request) -> detail::TrainingData<T> {
    if constexpr (sees_model) {
      return detail::Access::data(Dataset<T>(stream(request, std::as_const(model))));
    } else {
      return detail::Access::data(Dataset<T>(stream(request)));
    }
  };
  return detail::changing(model, [&](detail::Network<T>& network) {
    return detail::train(network, erased, detail::loss_text<detail::TypeOf<M>, T>(loss), options,
                         sees_model);
  });
}

// Draws its own samples.
template <detail::IsTrainable M, class LogTarget, class T = typename M::Scalar>
FitReport fit(M& flow, const ReverseKl<LogTarget>& loss, const FitOptions& options = {}) {
  const detail::Definition& definition = detail::network_of(flow).definition();
  const auto draw = [&](const BatchRequest& request) {
    return Dataset<T>(detail::Columns<T>{detail::noise_for<T>(definition, request)});
  };
  return fit(flow, draw, loss, options);
}

// The rest only name slips; see slips.hpp.
template <detail::IsTrainable M, detail::IsData X>
FitReport fit(M& /*model*/, const X& /*data*/, const FitOptions& /*options*/ = {}) {
  static_assert(detail::never<M>, "fit needs a loss after the data, such as Likelihood{}");
  return {};
}

template <detail::IsTrainable M, class X, detail::IsData Y>
FitReport fit(M& /*model*/, const X& /*data*/, const Y& /*targets*/,
              const FitOptions& /*options*/ = {}) {
  static_assert(detail::never<M>,
                "fit needs a loss after the data and targets, such as SquaredError{}");
  return {};
}

template <detail::IsTrainable M, class X, detail::MayBeLoss Loss>
  requires(!detail::IsData<X>) && requires(const X& rows) { std::begin(rows); }
FitReport fit(M& /*model*/, const X& data, const Loss& /*loss*/,
              const FitOptions& /*options*/ = {}) {
  detail::as_samples<float, 1>(data);
  return {};
}

template <class M, class X, detail::MayBeLoss Loss>
  requires detail::IsModelOrGiven<std::remove_cvref_t<M>> &&
           (!detail::IsTrainable<std::remove_reference_t<M>>)
FitReport fit(M&& /*model*/, const X& /*data*/, const Loss& /*loss*/,
              const FitOptions& /*options*/ = {}) {
  static_assert(detail::never<M>,
                "fit changes the model itself, which must not be const; a context goes with the "
                "data, as in Dataset(x).given(context)");
  return {};
}

}  // namespace leftinv
