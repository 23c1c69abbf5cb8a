// The kernel that a network's type generates: the mean over its output units of f_i(x) f_i(y), as
// every random layer grows wide.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/limit/builder.hpp"
#include "leftinv/kernel_methods/limit/stages.hpp"
#include "leftinv/kernel_methods/random_layers.hpp"
#include "leftinv/layers/slopes.hpp"

namespace leftinv {
namespace detail {

// The layers of F, with chains opened only as far as they hold random layers. A front end thus
// keeps its demands.
template <class F>
constexpr auto opened() {
  if constexpr (IsComposite<F> && has_random_layer<F>()) {
    return []<class... Ls, int... Copy>(boost::hana::basic_tuple<Ls...>* /*layers*/,
                                        std::integer_sequence<int, Copy...> /*copies*/) {
      using One = typename Join<decltype(opened<Ls>())...>::Type;
      return typename Join<std::enable_if_t<(Copy >= 0), One>...>::Type{};
    }(static_cast<typename F::Layers*>(nullptr), std::make_integer_sequence<int, F::copies>{});
  } else {
    return List<F>{};
  }
}

// Weights with a mean take most activations past their closed forms.
template <class Activation, bool HasMean>
ActivationRule rule_of() {
  constexpr Response response = response_of<Activation>();
  ActivationRule rule{response};
  if constexpr (response.kind == Response::Kind::formula ||
                (HasMean && !response.is_binary() && !response.is_periodic())) {
    rule.value_function = scalar_function<FormulaValue<Activation::formula>>();
    rule.slope_function = scalar_function<FormulaSlope<Activation::formula>>();
  }
  return rule;
}

// Walks a network that obeys the rules, and tells a LimitBuilder of each layer.
class LimitReader {
 public:
  // `block` gives the model's blocks that are not empty, by their position.
  LimitReader(LimitBuilder& builder, std::function<RowMatrix(std::size_t)> block)
      : builder_(builder), block_(std::move(block)) {}

  template <class F>
  LimitStage read() {
    return read_front(List<>{}, opened<F>());
  }

 private:
  template <class... Front, class L, class... Rest>
  LimitStage read_front(List<Front...> /*front*/, List<L, Rest...> /*rest*/) {
    if constexpr (!has_random_layer<L>()) {
      return read_front(List<Front..., L>{}, List<Rest...>{});
    } else if constexpr (sizeof...(Front) == 0) {
      return read_random<L, Rest...>();
    } else {
      mention_all(Leaves<Chain<Front...>>{});
      Model<Chain<Front..., On<Vec<L::input.channels>>>, double> front;
      for (const std::string& name : front.block_names()) front.set_block(name, block_(next_++));
      return LimitBuilder::after([front](const RowMatrix& x) { return RowMatrix(front(x)); },
                                 read_random<L, Rest...>());
    }
  }

  template <class L, class... Rest>
  LimitStage read_random() {
    std::vector<LimitLayer> layers;
    LimitStage start;
    if constexpr (IsBranches<L>) {
      builder_.mention(L::name());
      LimitStage first = read<typename L::First>();
      start = LimitBuilder::join(std::move(first), read<typename L::Second>(), L::multiplies);
      note_all<false>(layers, typename Join<Leaves<Rest>...>::Type{});
    } else {
      note_all<L::Weights::has_mean>(layers, typename Join<List<L>, Leaves<Rest>...>::Type{});
    }
    return builder_.stack(std::move(start), std::move(layers));
  }

  template <class... Ls>
  void mention_all(List<Ls...> /*leaves*/) {
    (builder_.mention(Ls::name()), ...);
  }

  template <bool HasMean, class... Ls>
  void note_all([[maybe_unused]] std::vector<LimitLayer>& layers, List<Ls...> /*leaves*/) {
    (note<Ls, HasMean>(layers), ...);
  }

  template <class L, bool HasMean>
  LEFTINV_SETUP void note(std::vector<LimitLayer>& layers) {
    builder_.mention(L::name());
    if constexpr (IsRandomLayer<L>) {
      layers.push_back({unit_law<typename L::Weights, typename L::Bias>(L::input.channels)});
      next_ += count_filled_blocks(place<L, alone<L>>());
    } else if constexpr (IsActivation<L>) {
      layers.back().rule = rule_of<L, HasMean>();
    } else {
      layers.back().is_inhibited = true;
    }
  }

  LimitBuilder& builder_;
  std::function<RowMatrix(std::size_t)> block_;
  std::size_t next_ = 0;
};

template <class F>
LEFTINV_SETUP LimitingKernel make_limit(bool tangent, const LimitOptions& options,
                                        std::function<RowMatrix(std::size_t)> block = {}) {
  LimitBuilder builder(tangent, options);
  LimitStage stage = LimitReader(builder, std::move(block)).read<F>();
  return builder.finish(std::move(stage), input_space<F>.size());
}

template <class F, class T>
LimitingKernel make_limit(bool tangent, const LimitOptions& options, const Model<F, T>& model) {
  const std::vector<std::string> names = model.block_names();
  return make_limit<F>(tangent, options, [&](std::size_t index) {
    return RowMatrix(model.block(names[index]).template cast<double>());
  });
}

}  // namespace detail

// If F ends in a random layer without activation, this is its NNGP kernel.
template <class F>
  requires rule::Obeyed<decltype(detail::as_limit<F, false, false>())>
LimitingKernel limiting_kernel(const LimitOptions& options = {}) {
  return detail::make_limit<F>(false, options);
}

// The mean over output units of the inner product of their gradients at x and y, with respect to
// the standard normal numbers behind all Gaussian weights and biases.
template <class F>
  requires rule::Obeyed<decltype(detail::as_limit<F, true, false>())>
LimitingKernel tangent_kernel(const LimitOptions& options = {}) {
  return detail::make_limit<F>(true, options);
}

// These two copy the front end's weights from a model. Its draws play no part.
template <class F, class T>
  requires rule::Obeyed<decltype(detail::as_limit<F, false, true>())>
LimitingKernel limiting_kernel_of(const Model<F, T>& model, const LimitOptions& options = {}) {
  return detail::make_limit(false, options, model);
}

template <class F, class T>
  requires rule::Obeyed<decltype(detail::as_limit<F, true, true>())>
LimitingKernel tangent_kernel_of(const Model<F, T>& model, const LimitOptions& options = {}) {
  return detail::make_limit(true, options, model);
}

}  // namespace leftinv
