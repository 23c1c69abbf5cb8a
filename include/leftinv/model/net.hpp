// A whole network as an interpreter reads it: both directions, its density and its samples. A loss
// receives one of these as `net`.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "leftinv/graph/support.hpp"
#include "leftinv/model/layer_text.hpp"
#include "leftinv/kernels/one_width.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/layers/base.hpp"

namespace leftinv {

template <class Values, class Numbers>
struct WithLogDet {
  Values values;
  Numbers log_det;  // ln |det| of the direction that was run
};

template <class Values, class Numbers>
struct WithLogProb {
  Values values;
  Numbers log_prob;
};

namespace detail {

template <class F>
using KindsIn = typename KindsOf<decltype(place<F, alone<F>>())>::Type;

template <class F>
inline constexpr Noise noise_of = []<class... Ls>(List<Ls...> /*leaves*/) {
  Noise noise = Normal::noise(input_space<F>.channels);
  [[maybe_unused]] const auto ask = [&]<class L>(L* /*layer*/) {
    if constexpr (role_of<L>() == Role::base) noise = L::noise(input_space<F>.channels);
  };
  (ask(static_cast<Ls*>(nullptr)), ...);
  return noise;
}(Leaves<F>{});

template <template <class> class Interpreter, class T>
Support<T> support_for(const Interpreter<T>& /*interpreter*/, const Space& space) {
  return Support<T>(space.domain);
}

template <class F, class Interpreter>
class Passes : public Operations<Interpreter> {
 public:
  using Tensor = detail::Tensor<Interpreter>;

  // `context` is read only if F has one.
  Passes(Recording& recording, const Rows& context)
      : Operations<Interpreter>(recording), recording_(recording), context_(context) {
    require_one_vector_width(noted_width<32 * vector_size<float>>);
    if constexpr (context_size<F> > 0) {
      recording.set_context(declared<text::Features>({recording, context}).list());
    }
  }

  [[nodiscard]] Tensor operator()(const Tensor& x) const { return forward(x); }
  [[nodiscard]] Tensor forward(const Tensor& x) const { return pass<Direction::forward>(x).values; }

  [[nodiscard]] Tensor inverse(const Tensor& y) const
    requires rule::Obeyed<decltype(as_invertible<F>())>
  {
    return pass<Direction::inverse>(y).values;
  }

  [[nodiscard]] WithLogDet<Tensor, Tensor> forward_with_log_det(const Tensor& x) const
    requires rule::Obeyed<decltype(as_bijection<F>())>
  {
    return pass<Direction::forward>(x);
  }

  [[nodiscard]] WithLogDet<Tensor, Tensor> inverse_with_log_det(const Tensor& y) const
    requires rule::Obeyed<decltype(as_bijection<F>())>
  {
    return pass<Direction::inverse>(y);
  }

  [[nodiscard]] Tensor base_log_prob(const Tensor& z) const
    requires rule::Obeyed<decltype(as_generator<F>())>
  {
    return on_support(input_space<F>, z, base_formula(z));
  }

  [[nodiscard]] Tensor log_prob(const Tensor& y) const
    requires rule::Obeyed<decltype(as_density<F>())>
  {
    return density_on_range(y);
  }

  [[nodiscard]] Tensor density_on_range(const Tensor& y) const {
    const auto [z, log_det] = pass<Direction::inverse>(y);
    // Where y lies in the support, only rounding can take z out of it.
    return on_support(output_space<F>, y, base_formula(z) + log_det);
  }

  // A sample of the base, from the rows that noise_of<F> counts.
  [[nodiscard]] Tensor latent(const Tensor& noise) const {
    if constexpr (summary_of<F>.has_base) {
      // Rounding may reach an open end.
      const auto support = support_for(Interpreter{}, input_space<F>);
      const auto within = [](auto z, auto least, auto greatest) {
        return if_less(z, least, least, if_less(greatest, z, greatest, z));
      };
      Operations<Interpreter> op(recording_);
      return op.map(within, declared<text::FromNoise>(noise), op.constant(support.least),
                    op.constant(support.greatest));
    } else {
      return noise;
    }
  }

  // The Recording::Undo of a bijection.
  static Rows undo(Recording& recording, std::size_t turn, Direction way, const Rows& y) {
    const bool back = way == Direction::forward;
    const LayerRecorder* recorders =
        back ? recorders_of<Interpreter, Direction::inverse>(KindsIn<F>{})
             : recorders_of<Interpreter, Direction::forward>(KindsIn<F>{});
    return record_layer(recorders[turn], back ? Direction::inverse : Direction::forward, recording,
                        recording.outline().top[turn], y);
  }

  template <Direction Way>
  LEFTINV_SETUP WithLogDet<Tensor, Tensor> pass(const Tensor& x) const {
    const Outline& outline = recording_.outline();
    const Shape expected =
        shape_of(Way == Direction::forward ? outline.input : outline.output, recording_.grid());
    if (x.rows() != expected.rows || x.sites() != expected.sites) {
      fail(Way == Direction::forward ? "forward" : "inverse", ": expected ",
           expected.rows * expected.sites, " numbers a sample in ", expected.rows,
           " channels, found ", x.rows() * x.sites(), " in ", x.rows());
    }
    LogDetTerms terms;
    recording_.collect_into(&terms);
    const Rows y = walk<Interpreter, Way>(KindsIn<F>{}, recording_, outline.top, x.list());
    recording_.collect_into(nullptr);
    return {{recording_, y}, {recording_, recording_.total(terms, x.list())}};
  }

 private:
  // The function `Text` of the outermost layer that has it.
  template <class Text>
  LEFTINV_SETUP Tensor declared(const Tensor& x) const {
    Rows result;
    const std::size_t* position = recording_.outline().top.data();
    const auto ask = [&]<class TheKind>(TheKind /*kind*/) {
      if constexpr (LayerText<Interpreter, TheKind>::template has<Text>) {
        const Recording::Place outer = recording_.go_to({*position});
        result = LayerText<Interpreter, TheKind>::template read<Text>(recording_, x.list());
        recording_.go_to(outer);
      }
      ++position;
    };
    [&]<class... Kinds>(List<Kinds...> /*kinds*/) { (ask(Kinds{}), ...); }(KindsIn<F>{});
    return {recording_, result};
  }

  [[nodiscard]] Tensor base_formula(const Tensor& z) const {
    if constexpr (summary_of<F>.has_base) {
      return declared<text::LogDensity>(z);
    } else {
      Operations<Interpreter> op(recording_);
      return Normal::log_density(op, z, z);
    }
  }

  // The log-density at y, where its formula gave `value`. It is NaN just if y or the context has a
  // NaN. It is minus infinity outside the support, and where a far tail overflowed the formula.
  [[nodiscard]] Tensor on_support(const Space& space, const Tensor& y, const Tensor& value) const {
    Operations<Interpreter> op(recording_);
    const auto support = support_for(Interpreter{}, space);
    const auto outside = [](auto v, auto least, auto greatest) {
      return if_less(v, least, 1, if_less(greatest, v, 1, if_less(-1, abs(v), 0, v)));
    };
    Tensor count =
        sum(op.map(outside, y, op.constant(support.least), op.constant(support.greatest)));
    if constexpr (context_size<F> > 0) {
      const auto only_nan = [](auto v) { return if_less(-1, abs(v), 0, v); };
      count = count + sum(op.map(only_nan, Tensor(recording_, context_)));
    }
    const auto choose = [](auto outsiders, auto never, auto v) {
      return if_less(outsiders, 1, if_less(never, v, v, never), outsiders + never);
    };
    return op.map(choose, count, op.constant(-std::numeric_limits<double>::infinity()), value);
  }

  Recording& recording_;
  Rows context_;
};

}  // namespace detail
}  // namespace leftinv
