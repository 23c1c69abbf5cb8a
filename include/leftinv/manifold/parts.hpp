// The two parts of an injective flow f = g after h, as ranges of its outermost layers. Any other
// network is all g.
#pragma once

#include <cstddef>
#include <vector>

#include "leftinv/model/net.hpp"

namespace leftinv::detail {

template <class F, class Interpreter>
struct FlowParts {
  using Tensor = detail::Tensor<Interpreter>;

  static constexpr std::size_t cut = [] {
    if constexpr (requires { typename F::Latent; }) {
      return Leaves<typename F::Latent>::size;
    } else {
      return 0;
    }
  }();

  template <Direction Way>
  static WithLogDet<Tensor, Tensor> h(Recording& recording, const Rows& x) {
    LogDetTerms terms;
    recording.collect_into(&terms);
    const Tensor y = through<Way>(recording, 0, cut, x);
    recording.collect_into(nullptr);
    return {y, {recording, recording.total(terms, x)}};
  }

  template <Direction Way>
  static Tensor g(Recording& recording, const Rows& x) {
    return through<Way>(recording, cut, Leaves<F>::size, x);
  }

 private:
  template <Direction Way>
  static Tensor through(Recording& recording, std::size_t first, std::size_t last, const Rows& x) {
    const std::vector<std::size_t>& top = recording.outline().top;
    return {recording, walk(recorders_of<Interpreter, Way>(KindsIn<F>{}) + first, Way, recording,
                            {top.data() + first, top.data() + last}, x)};
  }
};

}  // namespace leftinv::detail
