// Which networks have a limiting kernel: a deterministic front end, one random layer of any kind
// with its activation, and then Gaussian layers, activations, pooling and residual blocks.
#pragma once

#include <cstdint>
#include <type_traits>

#include "leftinv/language/placement.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/layers/pooling.hpp"
#include "leftinv/layers/reshape.hpp"
#include "leftinv/layers/residual_block.hpp"
#include "leftinv/random/branches.hpp"
#include "leftinv/random/front_ends.hpp"
#include "leftinv/random/random_convolution.hpp"
#include "leftinv/random/random_linear.hpp"
#include "leftinv/random/units.hpp"

namespace leftinv {
namespace detail {

// Fewer hidden units than this are a bottleneck, whose output is far from Gaussian.
inline constexpr int narrowest_hidden_layer = 16;

template <class L>
concept IsRandomLayer = requires { typename L::Thawed; };

template <class L>
concept IsBranches = requires { L::multiplies; };

template <class L>
concept IsResidualBlock = requires { typename L::Added; };

template <class L>
concept IsPool = requires { L::pooled_side; } || std::is_base_of_v<GlobalAveragePool, L>;

template <class L>
concept IsFlatten = requires { requires L::flattens; };

template <class L>
concept IsFixedFormula =
    requires { L::formula; } && !requires { typename L::Inner; } && Law<L::formula>::trained == 0;

template <class L>
concept IsActivation = requires { L::response; } || IsFixedFormula<L>;

template <auto Slope>
constexpr double leak_of(const LeakyReLU<Slope>* /*layer*/) {
  return Slope;
}

template <IsActivation L>
constexpr Response response_of() {
  if constexpr (requires { L::response; }) {
    return L::response;
  } else if constexpr (std::is_base_of_v<ReLU, L>) {
    return {Response::Kind::power, 1};
  } else if constexpr (requires(L* layer) { leak_of(layer); }) {
    return {Response::Kind::leaky, leak_of(static_cast<L*>(nullptr))};
  } else if constexpr (std::is_base_of_v<Tanh, L>) {
    return {Response::Kind::tanh};
  } else if constexpr (std::is_base_of_v<GELU, L>) {
    return {Response::Kind::gelu};
  } else {
    return {Response::Kind::formula};
  }
}

template <class F>
constexpr bool has_random_layer() {
  return []<class... Ls>(List<Ls...> /*leaves*/) {
    [[maybe_unused]] const auto is_random = []<class L>(L* /*layer*/) {
      if constexpr (IsBranches<L>) {
        return has_random_layer<typename L::First>() || has_random_layer<typename L::Second>();
      } else if constexpr (IsResidualBlock<L>) {
        return has_random_layer<typename L::Added>();
      } else {
        return IsRandomLayer<L>;
      }
    };
    return (is_random(static_cast<Ls*>(nullptr)) || ...);
  }(Leaves<F>{});
}

template <class... Ps>
constexpr int count_filled_blocks(List<Ps...> /*placed*/) {
  int count = 0;
  [[maybe_unused]] const auto add = [&](const char* /*name*/, const Block& block) {
    if (block.size() > 0) ++count;
  };
  (for_each_block(Ps::blocks, add), ...);
  return (count_filled_blocks(typename Ps::Inner{}) + ... + count);
}

struct LimitRequest {
  bool tangent = false;
  bool has_model = false;
};

// What is known of the units after some layers.
struct LimitCheck {
  Violation violation = {};
  bool is_exchangeable = true;  // all have one distribution
  bool is_gaussian = false;     // and it is normal with mean 0, as an activation's kernel assumes
  bool is_fresh = false;        // they are uncorrelated with all that came before these layers
};

// What the rules need to know of a layer.
struct LimitLeaf {
  enum class Kind : std::uint8_t {
    other,
    random,
    activation,
    inhibition,
    branches,
    pool,
    flatten,
    residual
  };
  Kind kind = Kind::other;
  int inputs = 0;
  bool is_random = false;
  bool has_weights = false;
  bool has_phase = false;
  bool is_white = false;
  Violation as_hidden = {};
  Response response = {};
  LimitCheck inner = {};
  Violation inner_unless_gaussian = {};  // of a residual branch, on any other input
};

template <class F, Setting Outer>
constexpr LimitCheck check_limit(const LimitRequest& request);

template <class F, Setting Outer>
constexpr LimitCheck check_branch(const LimitRequest& request, bool is_gaussian);

constexpr Violation within(const Path& path, Violation violation) {
  violation.path = path.then(violation.path);
  return violation;
}

constexpr Violation unless_wide(int units) {
  if (units >= narrowest_hidden_layer) return {};
  return Violation{Rule::finite_bottleneck_has_no_limiting_kernel, units, narrowest_hidden_layer};
}

template <class P>
constexpr LimitLeaf limit_leaf(const LimitRequest& request) {
  using L = typename P::Layer;
  using Kind = LimitLeaf::Kind;
  LimitLeaf leaf{.inputs = P::setting.input.channels,
                 .is_random = has_random_layer<L>(),
                 .has_weights = count_filled_blocks(List<P>{}) > 0};
  if constexpr (IsRandomLayer<L>) {
    leaf.kind = Kind::random;
    leaf.has_phase = L::Bias::is_phase;
    leaf.is_white = IsWhite<typename L::Weights>;
    if constexpr (!IsWhite<typename L::Weights>) {
      leaf.as_hidden.rule = Rule::hidden_weights_must_be_dense_and_white;
    } else if (!L::Weights::variance.is_per_input) {
      leaf.as_hidden.rule = Rule::hidden_variance_must_be_per_input;
    } else {
      leaf.as_hidden = unless_wide(leaf.inputs);
    }
  } else if constexpr (IsBranches<L> && has_random_layer<L>()) {
    constexpr Setting inner = L::inner_setting(P::setting);
    const LimitCheck a = check_limit<typename L::First, inner>(request);
    const LimitCheck b = check_limit<typename L::Second, inner>(request);
    leaf.kind = Kind::branches;
    leaf.inner = {
        first_of(within(Path{}.then(0), a.violation), within(Path{}.then(1), b.violation)),
        L::multiplies && a.is_exchangeable && b.is_exchangeable};
    if (!leaf.inner.violation && L::multiplies && !a.is_exchangeable && !b.is_exchangeable) {
      leaf.inner.violation = Violation{Rule::unit_product_needs_one_exchangeable_branch};
    }
  } else if constexpr (IsResidualBlock<L>) {
    constexpr Setting inner = L::inner_setting(P::setting);
    leaf.kind = Kind::residual;
    leaf.inner = check_branch<typename L::Added, inner>(request, true);
    leaf.inner_unless_gaussian = check_branch<typename L::Added, inner>(request, false).violation;
  } else if constexpr (IsActivation<L>) {
    leaf.kind = Kind::activation;
    leaf.response = response_of<L>();
  } else if constexpr (std::is_base_of_v<GlobalInhibition, L>) {
    leaf.kind = Kind::inhibition;
  } else if constexpr (IsPool<L>) {
    leaf.kind = Kind::pool;
  } else if constexpr (IsFlatten<L>) {
    leaf.kind = Kind::flatten;
  }
  return leaf;
}

// Takes the layers one by one, from the first random one or from the start of a residual branch.
class LimitChecker {
 public:
  using Kind = LimitLeaf::Kind;

  constexpr LimitChecker(const LimitRequest& request, const LimitCheck& start, bool is_first)
      : request_(request), units_(start), is_first_(is_first) {}

  constexpr LimitCheck after(const LimitLeaf* leaves, const Path* paths, int count) {
    for (int i = 0; i < count; ++i) {
      Violation broken = add(leaves[i]);
      if (!broken && leaves[i].has_phase && !has_cosine(leaves + i + 1, leaves + count))
        broken = Violation{Rule::uniform_phase_needs_cosine_units};
      if (broken) return {within(paths[i], broken)};
      is_first_ = false;
      if (leaves[i].kind != Kind::inhibition) last_ = leaves[i].kind;
    }
    return units_;
  }

 private:
  static constexpr bool has_cosine(const LimitLeaf* next, const LimitLeaf* end) {
    while (next != end && next->kind == Kind::inhibition) ++next;
    return next != end && next->response.is_periodic();
  }

  constexpr Violation add(const LimitLeaf& leaf) {
    if (leaf.is_random && narrow_image_) return narrow_image_;
    if (leaf.kind == Kind::activation) return activate(leaf.response);
    if (leaf.kind == Kind::residual) return add_branch(leaf);
    if (leaf.kind == Kind::random) {
      has_phase_ = leaf.has_phase;
      units_ = {.is_gaussian = leaf.is_white, .is_fresh = true};
      return is_first_ ? Violation{} : leaf.as_hidden;
    }
    if (leaf.kind == Kind::branches && is_first_) return (units_ = leaf.inner).violation;
    if (leaf.kind == Kind::flatten) {
      // Each pixel has its own variance, and only the channels grow.
      units_ = {.is_exchangeable = false};
      narrow_image_ = unless_wide(leaf.inputs);
      return {};
    }
    if (leaf.kind == Kind::pool || (leaf.kind == Kind::inhibition && last_ == Kind::random))
      return {};
    return Violation{Rule::only_random_layers_and_activations_may_follow};
  }

  constexpr Violation activate(const Response& response) {
    if (last_ == Kind::activation || last_ == Kind::branches)
      return Violation{Rule::activation_needs_a_random_linear_before_it};
    if (last_ != Kind::random && !units_.is_gaussian)
      return Violation{Rule::activation_needs_a_gaussian_input};
    if (request_.tangent && response.is_binary())
      return Violation{Rule::tangent_kernel_needs_a_derivative};
    const bool has_two_kinds = response.kind == Response::Kind::cosine_and_sine && !has_phase_;
    units_ = {.is_exchangeable = response.kind != Response::Kind::winners && !has_two_kinds};
    has_phase_ = false;
    return {};
  }

  // The kernel of x + B(x) is the sum of the two only if E[x B(y)] = 0.
  [[nodiscard]] constexpr Violation add_branch(const LimitLeaf& leaf) const {
    if (is_first_) return Violation{Rule::residual_block_needs_a_random_layer_before_it};
    if (leaf.inner.violation) return leaf.inner.violation;
    if (!leaf.inner.is_fresh) return Violation{Rule::residual_branch_must_end_in_a_random_layer};
    return units_.is_gaussian ? Violation{} : leaf.inner_unless_gaussian;
  }

  LimitRequest request_;
  LimitCheck units_;
  bool is_first_;
  bool has_phase_ = false;
  Kind last_ = Kind::other;
  Violation narrow_image_;
};

constexpr LimitCheck check_leaves(const LimitLeaf* leaves, const Path* paths, int count,
                                  const LimitRequest& request) {
  int first = 0;
  while (first < count && !leaves[first].is_random) ++first;
  if (first == count) return {Violation{Rule::kernel_needs_a_random_layer}};
  for (int i = 0; i < first; ++i) {
    if (leaves[i].has_weights && !request.has_model) {
      return {within(paths[i], Violation{Rule::front_end_with_weights_needs_its_model})};
    }
  }
  return LimitChecker(request, {}, true).after(leaves + first, paths + first, count - first);
}

// Calls check(leaves, paths, count).
template <class F, Setting Outer>
constexpr LimitCheck on_leaves(const LimitRequest& request, const auto& check) {
  return [&]<class... Ps>(List<Ps...> /*placed*/) {
    const Table<LimitLeaf, sizeof...(Ps)> leaves{limit_leaf<Ps>(request)...};
    return check(leaves, analysis_of<F, Outer>.path, static_cast<int>(sizeof...(Ps)));
  }(place<F, Outer>());
}

template <class F, Setting Outer>
constexpr LimitCheck check_limit(const LimitRequest& request) {
  return on_leaves<F, Outer>(request, [&](const LimitLeaf* leaves, const Path* paths, int count) {
    return check_leaves(leaves, paths, count, request);
  });
}

template <class F, Setting Outer>
constexpr LimitCheck check_branch(const LimitRequest& request, bool is_gaussian) {
  return on_leaves<F, Outer>(request, [&](const LimitLeaf* leaves, const Path* paths, int count) {
    return LimitChecker(request, {.is_gaussian = is_gaussian}, false).after(leaves, paths, count);
  });
}

template <class F>
constexpr Violation limit_violation(const LimitRequest& request) {
  if constexpr (violation_of<F>) {
    return violation_of<F>;
  } else {
    return check_limit<F, alone<F>>(request).violation;
  }
}

template <class F, bool Tangent, bool HasModel>
constexpr auto as_limit() {
  return message<limit_violation<F>({Tangent, HasModel})>();
}

}  // namespace detail

// The rule that denies F a limiting kernel; false if there is none.
template <class F>
inline constexpr Violation kernel_violation_of = detail::limit_violation<F>({.has_model = true});

template <class F>
concept HasLimitingKernel = detail::IsLayer<F> && !kernel_violation_of<F>;

template <class F>
concept HasTangentKernel = detail::IsLayer<F> && !detail::limit_violation<F>({true, true});

// A chain that demands a limiting kernel, so that a broken rule is an error at its line.
template <class... Layers>
  requires rule::Obeyed<decltype(detail::as_limit<Chain<Layers...>, false, true>())>
struct WithKernel : Chain<Layers...> {};

}  // namespace leftinv
