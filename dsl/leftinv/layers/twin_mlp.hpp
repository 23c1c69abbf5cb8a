// An Mlp whose last hidden units start in equal pairs, read with opposite weights. Its output is
// zero up to rounding, but unlike zero weights these pass gradients to the pairs from the first
// step. A coupling then learns faster at a given rate, and tolerates only smaller rates.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "leftinv/layers/mlp.hpp"

namespace leftinv {
namespace detail {

struct EqualRows : FreeLinear {
  static void draw(auto& blocks, auto& /*random*/, const Space& input, const Space& /*output*/) {
    const auto n = static_cast<std::size_t>(input.channels);
    for (std::size_t row = 1; row < blocks.bias.size(); row += 2) {
      blocks.bias[row] = blocks.bias[row - 1];
      for (std::size_t i = row * n; i < (row + 1) * n; ++i) blocks.weight[i] = blocks.weight[i - n];
    }
  }
};

// Uniform within 3 / sqrt(n). A last column without a twin stays zero.
struct OppositeColumns : FreeLinear {
  static void draw(auto& blocks, auto& random, const Space& input, const Space& /*output*/) {
    const auto n = static_cast<std::size_t>(input.channels);
    const double scale = 3 / real::sqrt(input.channels);
    for (std::size_t i = 0; i < blocks.weight.size(); ++i) {
      if (i % n % 2 == 0) continue;
      blocks.weight[i] = scale * (2 * random.uniform() - 1);
      blocks.weight[i - 1] = -blocks.weight[i];
    }
  }
};

template <int Out, class Form>
struct LinearAs : LinearTo<Out> {
  template <Setting S>
  static constexpr auto form() {
    return Form{};
  }
};

template <int Outputs, int... Hidden, int... Depth>
auto with_twins(std::integer_sequence<int, Depth...> /*depths*/)
    -> Join<List<std::conditional_t<Depth + 1 == sizeof...(Hidden), LinearAs<Hidden, EqualRows>,
                                    LinearTo<Hidden>>,
                 ReLU>...,
            List<LinearAs<Outputs, OppositeColumns>>>;

}  // namespace detail

template <int... Hidden>
  requires(sizeof...(Hidden) > 0)
struct TwinMlp : detail::OnlyAConditioner {
  static std::string name() { return detail::spelled("TwinMlp", Hidden...); }

  template <int Outputs>
  using Network =
      decltype(detail::as_chain(typename decltype(detail::with_twins<Outputs, Hidden...>(
          std::make_integer_sequence<int, sizeof...(Hidden)>{}))::Type{}));
};

}  // namespace leftinv
