// Calls the text of a layer with its blocks bound. Code is made once for each kind of layer: sizes
// and positions come from the outline.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "leftinv/language/placement.hpp"
#include "leftinv/model/operations.hpp"

namespace leftinv::detail {

// All that the code of a placed layer depends on.
template <class Form, class Blocks, class InnerKinds>
struct Kind {};

template <class Placements>
struct KindsOf;
template <class... Ps>
struct KindsOf<List<Ps...>> {
  using Type = List<Kind<typename Ps::Form, std::remove_const_t<decltype(Ps::blocks)>,
                         typename KindsOf<typename Ps::Inner>::Type>...>;
};

template <class F>
using KindsIn = typename KindsOf<decltype(place<F, alone<F>>())>::Type;

template <class T, Direction Way, class... Kinds>
const LayerText* texts_of(List<Kinds...> kinds);

// The `p.inner` of a layer that holds a network.
template <class T, class Kinds>
class InnerNetwork {
 public:
  using Tensor = detail::Tensor<T>;

  explicit InnerNetwork(Tracer& tracer) : tracer_(tracer), layers_(tracer.layer().inner) {}

  // These two add to the log-det.
  [[nodiscard]] Tensor forward(const Tensor& x) const { return go<Direction::forward>(x, true); }
  [[nodiscard]] Tensor inverse(const Tensor& y) const { return go<Direction::inverse>(y, true); }

  // As a conditioner, it does not.
  [[nodiscard]] Tensor evaluate(const Tensor& x) const { return go<Direction::forward>(x, false); }

  // Block `index` of its layer number `layer`, for an owner that applies the weights itself.
  [[nodiscard]] Tensor block(std::size_t layer, std::size_t index) const {
    const std::size_t first = tracer_.definition().outline.layers[layers_[layer]].first_block;
    return {tracer_, tracer_.block(first + index)};
  }

 private:
  template <Direction Way>
  [[nodiscard]] Tensor go(const Tensor& x, bool adds_log_det) const {
    return {tracer_,
            tracer_.walk(texts_of<T, Way>(Kinds{}), Way, layers_, x.handle(), adds_log_det)};
  }

  Tracer& tracer_;
  const std::vector<std::size_t>& layers_;
};

template <class Blocks, class Inner>
struct Bound : Blocks {
  Inner inner;
};

template <class T, class TheKind>
struct TextReader;

template <class T, class Form, template <class> class Blocks, class Inner>
struct TextReader<T, Kind<Form, Blocks<Block>, Inner>> {
  using Tensor = detail::Tensor<T>;
  using Numbers = Bound<Blocks<Tensor>, InnerNetwork<T, Inner>>;

  // Whether the layer has the function that `Text` calls.
  template <class Text>
  static constexpr bool has = std::is_invocable_v<Text, Form, Operations<T>&, Numbers, Tensor>;

  template <class Text>
  LEFTINV_SETUP static Handle read(Tracer& tracer, Handle x) {
    const auto blocks = make_blocks<Blocks, Tensor>([&](std::size_t i) {
      return Tensor(tracer, tracer.block(tracer.layer().first_block + i));
    });
    Operations<T> op(tracer);
    const Numbers p{blocks, InnerNetwork<T, Inner>(tracer)};
    return Text{}(Form{}, op, p, Tensor(tracer, x)).handle();
  }
};

// Callers of the functions that a layer may define.
namespace text {
#define LEFTINV_TEXT(Name, function)                                         \
  struct Name {                                                              \
    auto operator()(auto form, auto& op, const auto& p, const auto& x) const \
        -> decltype(form.function(op, p, x)) {                               \
      return form.function(op, p, x);                                        \
    }                                                                        \
  };
LEFTINV_TEXT(Forward, forward)
LEFTINV_TEXT(Inverse, inverse)
LEFTINV_TEXT(Features, features)
LEFTINV_TEXT(LogDensity, log_density)
LEFTINV_TEXT(FromNoise, from_noise)
#undef LEFTINV_TEXT
}  // namespace text

template <class T, Direction Way, class... Kinds>
const LayerText* texts_of(List<Kinds...> /*kinds*/) {
  using Text = std::conditional_t<Way == Direction::forward, text::Forward, text::Inverse>;
  static constexpr Table<LayerText, sizeof...(Kinds)> texts{
      &TextReader<T, Kinds>::template read<Text>...};
  return texts;
}

}  // namespace leftinv::detail
