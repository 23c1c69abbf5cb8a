// (u, v) -> (u, law(v; conditioner(u))). It is injective whenever the law is, for any conditioner,
// since u can be read off the output (Dinh, Sohl-Dickstein and Bengio 2017).
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>

#include "leftinv/language/analysis.hpp"
#include "leftinv/layers/by_channel.hpp"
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

  // The channels order()[first, first + count) of x.
  static constexpr Space part_of(const Space& x, int first, int count) {
    if (x.is_uniform()) return x.with_channels(count);
    const std::array<int, N> channels = order();
    return x.with_channels(count).with_domains(
        [&](int i) { return x.domain_of(channels[static_cast<std::size_t>(first) + i]); });
  }
};

// y = x + gain t, for a conditioner t of bounded slope.
template <double Gain>
struct Shear {
  static constexpr int trained = 0;
  static constexpr int conditioned = 1;

  template <Interval Domain>
  static auto forward(auto& op, const auto& x, const auto& /*raw*/, const auto& t) {
    return op.map([](auto v, auto shift) { return v + Gain * shift; }, x, t);
  }
  template <Interval Domain>
  static auto inverse(auto& op, const auto& y, const auto& /*raw*/, const auto& t) {
    return op.map([](auto v, auto shift) { return v - Gain * shift; }, y, t);
  }
};

// The shear [1 0; L 1] has the singular values v and 1 / v, where L = v - 1 / v.
constexpr Stretch stretch_of_shear(double slope) {
  if (!(slope < 1e100)) return {};
  const double norm = (slope + real::sqrt(slope * slope + 4)) / 2;
  return slope == 0 ? isometry : Stretch{(1 - 1e-14) / norm, norm * (1 + 1e-14)};
}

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
template <class TheLaw, class Conditioner>
constexpr Setting conditioner_setting(const Setting& setting, int channels) {
  const Space input =
      setting.input.with_channels(channels * features_per_channel<TheLaw>() + setting.context);
  const bool only_channels = setting.context == 0 && !HasFeatures<TheLaw>;
  constexpr bool has_sides = requires { requires Conditioner::sides > 0; };
  return {.input = only_channels ? input : input.with_domain({}),
          .starts_at_zero = true,
          .context = has_sides ? setting.context : 0};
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
  static constexpr bool is_additive = std::derived_from<TheLaw, Additive>;

 public:
  using Inner = decltype(detail::network_of<Conditioner, numbers>());
  static constexpr Space input{.channels = N};
  static constexpr bool sees_channels = true;
  static constexpr bool is_costly = detail::IsCostly<TheLaw>;

  static std::string name() {
    const std::string conditioner = detail::conditioner_name<Conditioner>();
    return std::is_same_v<Split, KeepHalf>
               ? detail::spelled("Coupling", N, TheLaw::name(), conditioner)
               : detail::spelled("Coupling", N, TheLaw::name(), conditioner, Split::name());
  }

  static constexpr Setting inner_setting(const Setting& setting) {
    Setting inner = detail::conditioner_setting<TheLaw, Conditioner>(setting, Parts::kept);
    if (!setting.input.is_uniform() && Parts::kept > 0) {
      const Space kept = Parts::part_of(setting.input, 0, Parts::kept);
      const int more = detail::angles_in(kept) + setting.context;
      inner.input = more == 0 ? kept : kept.with_channels(Parts::kept + more).with_domain({});
    }
    // Its matrices then have a norm of at most 1.
    if (is_additive && setting.ratio > 0) inner.ratio = 1;
    return inner;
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
    const Space& x = setting.input;
    Description description =
        detail::describe_by_channel<TheLaw>(x.is_uniform() ? x : changed_of(x));
    if (description.violation) return description;
    if (description.injective.proved()) {
      description.injective.reason = "the kept part decides an invertible law";
    }
    const Space image = description.output;
    description.output = x;
    if (!x.is_uniform() || image.domain != x.domain) {
      const std::array<int, N> positions = detail::positions_in(Parts::order());
      detail::set_domains(description, x, [&](int i) {
        const int position = positions[static_cast<std::size_t>(i % N)] - Parts::kept;
        return position < 0 ? x.domain_of(i) : image.domain_of(position);
      });
    }
    description.stretch = {};
    if (is_additive && inner.stretch.upper < Interval::infinity) {
      description.is_adjustable = true;
      description.stretch = setting.ratio > 0 ? detail::centred(setting.ratio)
                                              : detail::stretch_of_shear(inner.stretch.upper);
    }
    return description;
  }

  template <Setting S>
  static constexpr auto form() {
    if constexpr (is_additive && S.ratio > 0) {
      constexpr double slope = detail::analysis_of<Inner, inner_setting(S)>.summary.stretch.upper;
      constexpr double norm = detail::real::sqrt(S.ratio);
      using Scaled = detail::Shear<(slope > 0 ? (norm - 1 / norm) / slope : 0)>;
      return detail::WithRatioInName<decltype(form_with<Scaled, S.input>()), S.ratio>{};
    } else {
      return form_with<TheLaw, S.input>();
    }
  }

 private:
  static constexpr Space changed_of(const Space& x) {
    return Parts::part_of(x, Parts::kept, Parts::changed);
  }

  template <class Applied, Space Input>
  static constexpr auto form_with() {
    if constexpr (Input.is_uniform()) {
      return detail::CouplingOn<Parts, Applied, Input.domain>{};
    } else {
      using Mixed = detail::ByChannel<Applied, changed_of(Input)>;
      return detail::CouplingOn<
          Parts, detail::SeeingAngles<Mixed, Parts::part_of(Input, 0, Parts::kept)>, Interval{}>{};
    }
  }
};

template <int N, class TheLaw = Affine, class Conditioner = Mlp<64, 64>, class Split = KeepHalf>
inline constexpr Coupling<N, TheLaw, Conditioner, Split> coupling{};

}  // namespace leftinv
