// (u, v) -> (u, law(v; conditioner(u))). It is injective whenever the law is, for any conditioner,
// since u can be read off the output (Dinh, Sohl-Dickstein and Bengio 2017).
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>

#include "leftinv/language/analysis.hpp"
#include "leftinv/layers/elementwise.hpp"
#include "leftinv/layers/law.hpp"
#include "leftinv/layers/law_inputs.hpp"
#include "leftinv/layers/mlp.hpp"
#include "leftinv/layers/permute.hpp"
#include "leftinv/layers/splits.hpp"

namespace leftinv {
namespace detail {

template <int N, class Split>
struct Partition {
  static constexpr int kept = [] {
    int count = 0;
    for (int i = 0; i < N; ++i) count += Split::keeps(i, N) ? 1 : 0;
    return count;
  }();
  static constexpr int changed = N - kept;

  // The kept channels in rising order, then the changed ones.
  static constexpr std::array<int, N> order() {
    std::array<int, N> channels{};
    std::size_t front = 0;
    std::size_t back = kept;
    for (int i = 0; i < N; ++i) channels[Split::keeps(i, N) ? front++ : back++] = i;
    return channels;
  }
};

template <class Parts, class TheLaw, Interval Domain>
struct CouplingOn {
  static constexpr LawBlocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    return {{.rows = TheLaw::trained * Parts::changed}};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto [u, v] = split(x);
    const auto given = p.inner.evaluate(op.with_context(features_for<TheLaw>(op, u)));
    return merge(op, u, TheLaw::template forward<Domain>(op, v, p.symbols, given));
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto [u, v] = split(y);
    const auto given = p.inner.evaluate(op.with_context(features_for<TheLaw>(op, u)));
    return merge(op, u, TheLaw::template inverse<Domain>(op, v, p.symbols, given));
  }

 private:
  static auto split(const auto& x) {
    const auto sorted = x.pick(Parts::order());
    return std::array{sorted.slice(0, Parts::kept), sorted.slice(Parts::kept, Parts::changed)};
  }
  static auto merge(auto& op, const auto& u, const auto& v) {
    return op.concat(u, v).pick(positions_in(Parts::order()));
  }
};

// A conditioner reads `channels` and then the context. It starts at zero, so that a new layer is
// the identity.
template <class TheLaw>
constexpr Setting conditioner_setting(const Setting& setting, int channels) {
  const Space input =
      setting.input.with_channels(channels * features_per_channel<TheLaw>() + setting.context);
  const bool only_channels = setting.context == 0 && !HasFeatures<TheLaw>;
  return {.input = only_channels ? input : input.with_domain({}), .starts_at_zero = true};
}

template <class Conditioner, int Outputs>
constexpr auto network_of() {
  if constexpr (requires { typename Conditioner::template Network<Outputs>; }) {
    return typename Conditioner::template Network<Outputs>{};
  } else {
    return Conditioner{};
  }
}

template <class Conditioner>
std::string conditioner_name() {
  if constexpr (IsComposite<Conditioner>) {
    return "Chain<...>";
  } else {
    return Conditioner::name();
  }
}

}  // namespace detail

// The conditioner gives the law's first symbol for every changed channel, then the second, ...
template <int N, class TheLaw = Affine, class Conditioner = Mlp<64, 64>, class Split = KeepHalf>
struct Coupling {
 private:
  using Parts = detail::Partition<N, Split>;
  static constexpr int numbers = TheLaw::conditioned * Parts::changed;

 public:
  using Inner = decltype(detail::network_of<Conditioner, numbers>());
  static constexpr Space input{.channels = N};

  static std::string name() {
    const std::string conditioner = detail::conditioner_name<Conditioner>();
    return std::is_same_v<Split, KeepHalf>
               ? detail::spelled("Coupling", N, TheLaw::name(), conditioner)
               : detail::spelled("Coupling", N, TheLaw::name(), conditioner, Split::name());
  }

  static constexpr Setting inner_setting(const Setting& setting) {
    return detail::conditioner_setting<TheLaw>(setting, Parts::kept);
  }

  static constexpr Description describe(const Setting& setting) {
    if (Split::fitting(N) != N) {
      return refusal(Violation{Rule::split_must_fit_the_coupling, N, Split::fitting(N)});
    }
    if (Parts::kept <= 0 || Parts::changed <= 0) {
      return refusal(
          Violation{Rule::coupling_needs_two_non_empty_parts, Parts::kept, Parts::changed});
    }
    const detail::Summary inner = detail::analyse<Inner>(inner_setting(setting)).summary;
    if (inner.violation) return refusal(inner.violation);
    if (inner.output.channels != numbers) {
      return refusal(
          Violation{Rule::conditioner_must_give_the_laws_numbers, numbers, inner.output.channels});
    }
    const Space& given = inner.output;
    if (given.size() > numbers &&
        (given.height != setting.input.height || given.width != setting.input.width)) {
      return refusal(Violation{Rule::inner_network_must_keep_its_space});
    }
    Description description = TheLaw::describe(setting.input);
    if (description.injective.proved()) {
      description.injective.reason = "the kept part decides an invertible law";
    }
    if (description.output.domain != setting.input.domain) {
      Interval& values = description.output.domain;
      values = detail::intervals::hull(values, setting.input.domain);
      description.onto = refuted("its two parts have different ranges");
    }
    return description;
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::CouplingOn<Parts, TheLaw, S.input.domain>{};
  }
};

template <int N, class TheLaw = Affine, class Conditioner = Mlp<64, 64>, class Split = KeepHalf>
inline constexpr Coupling<N, TheLaw, Conditioner, Split> coupling{};

}  // namespace leftinv
