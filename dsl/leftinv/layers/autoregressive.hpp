// y_i = law(x_i; conditioner(the y_j of lower rank)), as in a masked autoregressive flow
// (Papamakarios, Pavlakou and Murray 2017). It is injective whenever the law is, for any weights,
// since all the law's numbers can be read off y. The Jacobian is triangular.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/layers/coupling.hpp"
#include "leftinv/layers/degrees.hpp"
#include "leftinv/layers/rounds.hpp"

namespace leftinv {
namespace detail {

template <class Conditioner>
concept HasWiring = requires { typename Conditioner::template Weights<1>; };

// A stage sees the trained symbols of only some channels, so it must not expose them as the
// matrices that users read.
template <class Op>
struct WithoutExposing : Op {
  static auto expose(const char* /*name*/, const auto& matrix) { return matrix; }
};

template <class TheLaw, class Conditioner, class Order, Interval Domain>
struct AutoregressiveOn {
  static constexpr LawBlocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {{.rows = TheLaw::trained * output.channels}};
  }

  static Degrees degrees_for(int n, int context) {
    return {ranks_of<Order>(n), features_per_channel<TheLaw>(), context, Conditioner::hidden,
            TheLaw::conditioned};
  }

  // All of y is known, so one round would do. A wide conditioner takes a few, which leave out most
  // of the masked weights.
  template <class Tensor>
  static Tensor inverse(auto& op, const auto& p, const Tensor& y) {
    const Tensor none = y.slice(0, 0);
    const Degrees degrees = degrees_for(y.rows(), op.with_context(none).rows());
    ConditionerInRounds<Conditioner, Tensor> conditioner(
        op, p, degrees, degrees.stages() / rounds_at_most(y.rows()) + 1, none);
    const Tensor known = op.with_context(features_for<TheLaw>(op, y));
    std::vector<Tensor> parts;
    for (int round = 0; round < conditioner.inputs().rounds(); ++round)
      parts.push_back(conditioner.next(op, p, known.pick(conditioner.inputs().of_round(round))));
    const Tensor given = joined<Tensor>(op, parts).pick(conditioner.outputs().places());
    return TheLaw::template inverse<Domain>(op, y, p.symbols, given);
  }

  // A round for each stage, so every weight is used once in all.
  template <class Op, class Tensor>
  static Tensor forward(Op& op, const auto& p, const Tensor& x) {
    const int n = x.rows();
    const Tensor none = x.slice(0, 0);
    Tensor fresh = op.with_context(none);
    const Degrees degrees = degrees_for(n, fresh.rows());
    ConditionerInRounds<Conditioner, Tensor> conditioner(op, p, degrees, 1, none);

    WithoutExposing<Op> quiet{op};
    std::vector<Tensor> parts;
    std::vector<int> position(static_cast<std::size_t>(n));
    int made = 0;
    for (int stage = 0; stage < degrees.stages(); ++stage) {
      const Tensor given = conditioner.next(op, p, fresh);
      const std::vector<int> channels = rows_at(stage, n, 1);
      const Tensor symbols =
          TheLaw::trained == 0 ? p.symbols : p.symbols.pick(rows_at(stage, n, TheLaw::trained));
      parts.push_back(TheLaw::template forward<Domain>(quiet, x.pick(channels), symbols, given));
      for (const int channel : channels) position[static_cast<std::size_t>(channel)] = made++;
      fresh = features_for<TheLaw>(op, parts.back());
    }
    return joined<Tensor>(op, parts).pick(position);
  }

 private:
  // r rounds multiply only (r + 1) / 2r of the weights. Each round needs 128 units or more.
  static constexpr int rounds_at_most(int n) {
    int narrowest = Conditioner::hidden.empty() ? n : 1024;
    for (const int width : Conditioner::hidden) narrowest = width < narrowest ? width : narrowest;
    if (narrowest < 512) return 1;
    return narrowest < 1024 ? 4 : 8;
  }

  // Concatenates by halves, so that no part is copied more than log n times.
  template <class Tensor>
  static Tensor joined(auto& op, std::span<const Tensor> parts) {
    if (parts.size() == 1) return parts[0];
    const Tensor front = joined(op, parts.first(parts.size() / 2));
    return op.concat(front, joined(op, parts.subspan(parts.size() / 2)));
  }

  // The rows of a stage's channels, where each of the n channels has `copies` rows.
  static std::vector<int> rows_at(int stage, int n, int copies) {
    std::vector<int> rows;
    for (int row = 0; row < copies * n; ++row) {
      if (Order::rank(row % n, n) == stage) rows.push_back(row);
    }
    return rows;
  }
};

template <class Conditioner, int Outputs>
constexpr auto weights_of() {
  if constexpr (HasWiring<Conditioner>) {
    return typename Conditioner::template Weights<Outputs>{};
  } else {
    return Chain<>{};
  }
}

}  // namespace detail

// The inverse, and so the density, takes one pass. Inverse<Autoregressive<...>> samples in one.
template <int N, class TheLaw = Affine, class Conditioner = Mlp<64, 64>, class Order = FirstToLast>
struct Autoregressive {
  using Inner = decltype(detail::weights_of<Conditioner, TheLaw::conditioned * N>());
  static constexpr Space input{.channels = N};

  static std::string name() {
    return std::is_same_v<Order, FirstToLast>
               ? detail::spelled("Autoregressive", N, TheLaw::name(), Conditioner::name())
               : detail::spelled("Autoregressive", N, TheLaw::name(), Conditioner::name(),
                                 Order::name());
  }

  static constexpr Setting inner_setting(const Setting& setting) {
    return detail::conditioner_setting<TheLaw, Conditioner>(setting, N);
  }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, N, N});
    if (Order::fitting(N) != N) {
      return refusal(Violation{Rule::ranks_must_fit_the_layer, N, Order::fitting(N)});
    }
    if (!detail::counts_without_gaps<Order, N>()) {
      return refusal(Violation{Rule::ranks_must_count_from_0_without_gaps});
    }
    if constexpr (detail::HasWiring<Conditioner>) {
      if (const Violation unfit = Conditioner::unfit(setting.context)) return refusal(unfit);
      for (int i = 0; Conditioner::mixes_units && i < N; ++i) {
        if (Order::rank(i, N) > 0)
          return refusal(Violation{Rule::masked_units_cannot_be_normalised});
      }
    } else {
      return refusal(Violation{Rule::autoregressive_needs_an_mlp_or_a_resnet});
    }
    Description description = TheLaw::describe(setting.input);
    if (description.violation) return description;
    const Violation inner = detail::analyse<Inner>(inner_setting(setting)).summary.violation;
    if (inner) return refusal(inner);
    if (description.injective.proved()) {
      description.injective.reason = "earlier outputs decide an invertible law";
    }
    return detail::with_stretch(description, {});
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::AutoregressiveOn<TheLaw, Conditioner, Order, S.input.domain>{};
  }
};

template <int N, class TheLaw = Affine, class Conditioner = Mlp<64, 64>, class Order = FirstToLast>
inline constexpr Autoregressive<N, TheLaw, Conditioner, Order> autoregressive{};

}  // namespace leftinv
