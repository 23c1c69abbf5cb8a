// A network read from its output to its input: the shape that it takes, and where its left inverse
// is defined.
#pragma once

#include "leftinv/language/analysis.hpp"

namespace leftinv::detail {

// A layer keeps what its `input` does not state, unless it has `input_for`.
template <class L>
constexpr Space shape_before(const Space& output) {
  if constexpr (requires { L::input_for(output); }) {
    return L::input_for(output);
  } else {
    return completed(wanted_by<L>(), output);
  }
}

// The input space from which F gives the shape of `output`, if there is one.
template <class F>
constexpr Space input_giving(Space output) {
  [&]<class... Ls>(List<Ls...> /*leaves*/) {
    [[maybe_unused]] const Table<Space (*)(const Space&), sizeof...(Ls)> before{
        &shape_before<Ls>...};
    for (int i = sizeof...(Ls); i-- > 0;) output = before[i](output);
  }(Leaves<F>{});
  const Space stated = stated_input(Leaves<F>{});
  output = output.with_domain(stated.domain);
  if (stated.channels == output.channels) output.runs = stated.runs;
  return output;
}

// Whether the left inverse of the injective F is proved to be defined on all of `values`.
template <class F>
constexpr bool inverse_is_defined(const Setting& outer, Interval values) {
  const auto analysis = analyse<F>(outer);
  const auto undoes = [&](Describer describe, Setting setting) {
    const Description layer = describe(setting);
    if (layer.off_range == OffRange::picks) return true;
    if (layer.onto.proved() && layer.output.is_uniform() && layer.output.domain.contains(values)) {
      values = setting.input.domain;
      return true;
    }
    // Its conditioners then read any numbers, too.
    values = {};
    setting.input = setting.input.with_domain({});
    return layer.off_range == OffRange::defined && describe(setting).off_range == OffRange::defined;
  };
  return [&]<class... Ls>(List<Ls...> /*leaves*/) {
    [[maybe_unused]] const Table<Describer, sizeof...(Ls)> describers{describer_of<Ls>()...};
    for (int i = sizeof...(Ls); i-- > 0;) {
      if (!undoes(describers[i], analysis.setting[i])) return false;
    }
    return true;
  }(Leaves<F>{});
}

}  // namespace leftinv::detail
