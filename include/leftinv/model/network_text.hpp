// All that the runtime is told of a network's type.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/layers/base.hpp"
#include "leftinv/model/layer_text.hpp"
#include "leftinv/runtime/define.hpp"

namespace leftinv::detail {

template <class F>
inline constexpr Noise noise_of = []<class... Ls>(List<Ls...> /*leaves*/) {
  Noise noise = Normal::noise(input_space<F>.channels);
  [[maybe_unused]] const auto ask = [&]<class L>(L* /*layer*/) {
    if constexpr (role_of<L>() == Role::base) noise = L::noise(input_space<F>.channels);
  };
  (ask(static_cast<Ls*>(nullptr)), ...);
  return noise;
}(Leaves<F>{});

template <class T, class Text, class... Kinds>
constexpr NetworkText::Declared declared_in(List<Kinds...> /*kinds*/) {
  NetworkText::Declared found;
  std::size_t turn = 0;
  const auto ask = [&]<class TheKind>(TheKind /*kind*/) {
    if constexpr (TextReader<T, TheKind>::template has<Text>)
      found = {turn, &TextReader<T, TheKind>::template read<Text>};
    ++turn;
  };
  (ask(Kinds{}), ...);
  return found;
}

template <class T>
Handle standard_log_density(Tracer& tracer, Handle z) {
  Operations<T> op(tracer);
  return Normal::log_density(op, op, Tensor<T>(tracer, z)).handle();
}

template <class F, class T>
LEFTINV_SETUP NetworkText text_of_network() {
  using Kinds = KindsIn<F>;
  NetworkText all{all_primitives<T>(), &summary_of<F>, &missing_base<F>,
                  HasLogDet<F>,        noise_of<F>,    texts_of<T, Direction::forward>(Kinds{})};
  if constexpr (InjectiveMap<F>) all.inverse = texts_of<T, Direction::inverse>(Kinds{});
  if constexpr (context_size<F> > 0) all.features = declared_in<T, text::Features>(Kinds{});
  if constexpr (summary_of<F>.has_base) {
    all.log_density = declared_in<T, text::LogDensity>(Kinds{});
    all.has_thin_base = HasThinBase<F>;
    all.from_noise = declared_in<T, text::FromNoise>(Kinds{});
  } else if constexpr (!missing_base<F>) {
    all.log_density = {0, &standard_log_density<T>};
  }
  return all;
}

template <class F, class T>
LEFTINV_SETUP std::shared_ptr<const Definition> definition_of(const Grid& grid) {
  return define(chain_data<F>, grid, text_of_network<F, T>());
}

template <class... Kinds>
void draw_layers(List<Kinds...> kinds, const std::vector<std::size_t>& positions,
                 const Outline& outline, double* numbers, Random& random);

// Lets a form that has `draw` fill its blocks itself.
template <class Form, template <class> class Blocks, class Inner>
LEFTINV_SETUP void draw_layer(Kind<Form, Blocks<Block>, Inner> /*kind*/, const LayerOutline& layer,
                              const Outline& outline, double* numbers, Random& random) {
  if constexpr (requires(Blocks<std::span<double>>& blocks) {
                  Form::draw(blocks, random, layer.input, layer.output);
                }) {
    auto blocks = make_blocks<Blocks, std::span<double>>([&](std::size_t i) {
      const NamedBlock& block = outline.blocks[layer.first_block + i];
      return std::span(numbers + block.offset, block.size());
    });
    Form::draw(blocks, random, layer.input, layer.output);
  }
  draw_layers(Inner{}, layer.inner, outline, numbers, random);
}

template <class... Kinds>
void draw_layers(List<Kinds...> /*kinds*/, const std::vector<std::size_t>& positions,
                 [[maybe_unused]] const Outline& outline, [[maybe_unused]] double* numbers,
                 [[maybe_unused]] Random& random) {
  [[maybe_unused]] const std::size_t* position = positions.data();
  (draw_layer(Kinds{}, outline.layers[*position++], outline, numbers, random), ...);
}

template <class F>
std::vector<double> first_numbers(const Outline& outline, Seed seed) {
  Random random(seed);
  std::vector<double> numbers = filled_blocks(outline, random);
  draw_layers(KindsIn<F>{}, outline.top, outline, numbers.data(), random);
  return numbers;
}

}  // namespace leftinv::detail
