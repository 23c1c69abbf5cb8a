// Runs the text of each layer in turn, with its blocks bound. Code is made once for each kind of
// layer: sizes and positions come from the outline.
#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "leftinv/model/operations.hpp"
#include "leftinv/graph/recording.hpp"
#include "leftinv/language/placement.hpp"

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

template <class Interpreter, Direction Way, class... Kinds>
Rows walk(List<Kinds...> kinds, Recording& recording, const std::vector<std::size_t>& layers,
          Rows x);

// The `p.inner` of a layer that holds a network.
template <class Interpreter, class Kinds>
class InnerNetwork {
 public:
  using Tensor = detail::Tensor<Interpreter>;

  InnerNetwork(Recording& recording, const LayerOutline& owner)
      : recording_(recording), layers_(owner.inner) {}

  // These two add to the log-det.
  [[nodiscard]] Tensor forward(const Tensor& x) const { return go<Direction::forward>(x); }
  [[nodiscard]] Tensor inverse(const Tensor& y) const { return go<Direction::inverse>(y); }

  // As a conditioner, it does not.
  [[nodiscard]] Tensor evaluate(const Tensor& x) const {
    LogDetTerms* const terms = recording_.collect_into(nullptr);
    const Tensor y = forward(x);
    recording_.collect_into(terms);
    return y;
  }

  // Block `index` of its layer number `layer`, for an owner that applies the weights itself.
  [[nodiscard]] Tensor block(std::size_t layer, std::size_t index) const {
    const std::size_t first = recording_.outline().layers[layers_[layer]].first_block;
    return {recording_, recording_.whole(recording_.block(first + index))};
  }

 private:
  template <Direction Way>
  [[nodiscard]] Tensor go(const Tensor& x) const {
    return {recording_, walk<Interpreter, Way>(Kinds{}, recording_, layers_, x.list())};
  }

  Recording& recording_;
  const std::vector<std::size_t>& layers_;
};

template <class Blocks, class Inner>
struct Bound : Blocks {
  Inner inner;
};

template <class Interpreter, class TheKind>
struct LayerText;

template <class Interpreter, class Form, template <class> class Blocks, class Inner>
struct LayerText<Interpreter, Kind<Form, Blocks<Block>, Inner>> {
  using Tensor = detail::Tensor<Interpreter>;
  using Numbers = Bound<Blocks<Tensor>, InnerNetwork<Interpreter, Inner>>;

  // Whether the layer has the function that `Text` calls.
  template <class Text>
  static constexpr bool has =
      std::is_invocable_v<Text, Form, Operations<Interpreter>&, Numbers, Tensor>;

  template <class Text>
  LEFTINV_SETUP static Rows read(Recording& recording, const Rows& rows) {
    const auto blocks = make_blocks<Blocks, Tensor>([&](std::size_t i) {
      return Tensor(recording, recording.whole(recording.block(recording.layer().first_block + i)));
    });
    Operations<Interpreter> op(recording);
    const Numbers p{blocks, {recording, recording.layer()}};
    return Text{}(Form{}, op, p, Tensor(recording, rows)).list();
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

using LayerRecorder = Rows (*)(Recording&, const Rows&);

template <class Interpreter, Direction Way, class... Kinds>
const LayerRecorder* recorders_of(List<Kinds...> /*kinds*/) {
  using Text = std::conditional_t<Way == Direction::forward, text::Forward, text::Inverse>;
  static constexpr Table<LayerRecorder, sizeof...(Kinds)> recorders{
      &LayerText<Interpreter, Kinds>::template read<Text>...};
  return recorders;
}

LEFTINV_SETUP inline Rows record_layer(LayerRecorder recorder, Direction way, Recording& recording,
                                       std::size_t position, const Rows& x) {
  const Recording::Place outer = recording.visit(position, way, x);
  const LayerOutline& layer = recording.layer();
  const Rows y = recorder(recording, x);
  const Shape shape =
      shape_of(way == Direction::forward ? layer.output : layer.input, recording.grid());
  if (y.rows != shape.rows) {
    fail("layer ", layer.path, ", ", layer.name, ": expected it to give ", shape.rows,
         " channels, as it describes, found ", y.rows);
  }
  recording.go_to(outer);
  return y;
}

LEFTINV_SETUP inline Rows walk(const LayerRecorder* recorders, Direction way, Recording& recording,
                               const std::vector<std::size_t>& layers, Rows x) {
  for (std::size_t turn = 0; turn < layers.size(); ++turn) {
    const std::size_t i = way == Direction::forward ? turn : layers.size() - 1 - turn;
    const int first = recording.graph().instruction_count();
    const Rows y = record_layer(recorders[i], way, recording, layers[i], x);
    if (recording.undo != nullptr && &layers == &recording.outline().top) {
      recording.fold_terms(y);
      const auto undo = [&recording, i, way](const Rows& rows) {
        return recording.undo(recording, i, way, rows);
      };
      recording.segments.push_back({first, recording.graph().instruction_count(), x, y, undo});
    }
    x = y;
  }
  return x;
}

template <class Interpreter, Direction Way, class... Kinds>
Rows walk(List<Kinds...> kinds, Recording& recording, const std::vector<std::size_t>& layers,
          Rows x) {
  return walk(recorders_of<Interpreter, Way>(kinds), Way, recording, layers, x);
}

}  // namespace leftinv::detail
