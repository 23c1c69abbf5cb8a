// The kernel that a network's type generates: the mean over its output units of f_i(x) f_i(y), as
// every random layer grows wide.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/limit/kernel.hpp"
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

template <Space S>
struct AsSpace {
  static constexpr Space space = S;
};

// Walks a network that obeys the rules, and writes its plan.
class LimitReader {
 public:
  // `block` gives the model's blocks that are not empty, by their position.
  explicit LimitReader(std::function<RowMatrix(std::size_t)> block) : block_(std::move(block)) {}

  template <class F>
  LimitPlan read() {
    return read_front<input_space<F>>(List<>{}, opened<F>());
  }

  [[nodiscard]] const std::string& layers() const { return layers_; }

 private:
  using Kind = LimitStep::Kind;

  template <Space Input, class... Front, class L, class... Rest>
  LimitPlan read_front(List<Front...> /*front*/, List<L, Rest...> /*rest*/) {
    if constexpr (!has_random_layer<L>()) {
      return read_front<Input>(List<Front..., L>{}, List<Rest...>{});
    } else {
      using FrontEnd = Chain<On<AsSpace<Input>>, Front...>;
      constexpr Space start = output_space<FrontEnd>;
      LimitPlan plan{.image = {start.channels, start.height, start.width}};
      mention_all(Leaves<Chain<Front...>>{});
      if constexpr (((role_of<Front>() != Role::space) || ...)) {
        Model<FrontEnd, double> front;
        for (const std::string& name : front.block_names()) front.set_block(name, block_(next_++));
        plan.front = [front](const RowMatrix& x) { return RowMatrix(front(x)); };
      }
      read_random<L, Rest...>(plan);
      return plan;
    }
  }

  template <class L, class... Rest>
  void read_random(LimitPlan& plan) {
    if constexpr (IsBranches<L>) {
      mention(L::name());
      plan.branches.push_back(read<typename L::First>());
      plan.branches.push_back(read<typename L::Second>());
      plan.multiplies = L::multiplies;
      note_all<false>(plan.steps, typename Join<Leaves<Rest>...>::Type{});
    } else {
      note_all<L::Weights::has_mean>(plan.steps, typename Join<List<L>, Leaves<Rest>...>::Type{});
    }
  }

  void mention(const std::string& layer) { layers_ += (layers_.empty() ? "" : ", ") + layer; }

  template <class... Ls>
  void mention_all(List<Ls...> /*leaves*/) {
    (mention(Ls::name()), ...);
  }

  template <bool HasMean, class... Ls>
  void note_all([[maybe_unused]] std::vector<LimitStep>& steps, List<Ls...> /*leaves*/) {
    (note<Ls, HasMean>(steps), ...);
  }

  template <class L, bool HasMean>
  LEFTINV_SETUP void note(std::vector<LimitStep>& steps) {
    mention(L::name());
    if constexpr (IsRandomLayer<L>) {
      using Weights = typename L::Weights;
      steps.push_back({.side = L::window, .law = unit_law<Weights, typename L::Bias>(L::fan_in)});
      if constexpr (IsWhite<Weights>) {
        steps.back().weight = Weights::variance.value;
        steps.back().is_white = true;
      }
      next_ += 1 + (Weights::is_dense ? 0 : 1) + (std::is_same_v<typename L::Bias, NoBias> ? 0 : 1);
    } else if constexpr (IsActivation<L>) {
      ActivationRule rule = rule_of<L, HasMean>();
      rule.has_phase = steps.back().law.has_phase;
      steps.push_back({.kind = Kind::activation, .rule = std::move(rule)});
    } else if constexpr (IsResidualBlock<L>) {
      steps.push_back({.kind = Kind::open});
      note_all<false>(steps, Leaves<typename L::Added>{});
      steps.push_back({.kind = Kind::close});
      mention("end of block");
    } else if constexpr (requires { L::pooled_side; }) {
      steps.push_back({.kind = Kind::pool, .side = L::pooled_side});
    } else if constexpr (IsPool<L> || IsFlatten<L>) {
      steps.push_back({.kind = IsPool<L> ? Kind::global_pool : Kind::flatten});
    } else {
      steps.back().is_inhibited = true;
    }
  }

  std::function<RowMatrix(std::size_t)> block_;
  std::size_t next_ = 0;
  std::string layers_;
};

template <class F>
LEFTINV_SETUP LimitingKernel make_limit(bool tangent, const LimitOptions& options,
                                        std::function<RowMatrix(std::size_t)> block = {}) {
  LimitReader reader(std::move(block));
  LimitPlan plan = reader.read<F>();
  return {std::move(plan), input_space<F>.size(), tangent, options, reader.layers()};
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
