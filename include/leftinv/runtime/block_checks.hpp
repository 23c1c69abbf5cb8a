// The first numbers of a model, and the check that any later ones must pass.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "leftinv/model/net.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/language/outline.hpp"
#include "leftinv/base/random.hpp"

namespace leftinv::detail {

inline void fill_block(std::span<double> numbers, const Fill& fill, Random& random) {
  const double scale = fill.scale / std::sqrt(std::max(fill.fan_in, 1));
  if (fill.kind == Fill::Kind::permutation) {
    std::iota(numbers.begin(), numbers.end(), 0.0);
    return random.shuffle(numbers);
  }
  for (double& number : numbers) {
    number = scale;
    if (fill.kind == Fill::Kind::uniform) number *= 2 * random.uniform() - 1;
    if (fill.kind == Fill::Kind::normal) number *= random.normal();
  }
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

template <class T, class Number>
Numbers<T> padded_copy(std::span<const Number> numbers) {
  Numbers<T> copy(numbers.size() + padding);
  std::ranges::transform(numbers, copy.begin(), [](Number each) { return static_cast<T>(each); });
  return copy;
}

// Drawn in double, so that a seed gives the same model in either precision. Padding follows them.
template <class F, class T>
LEFTINV_SETUP Numbers<T> first_numbers(const Outline& outline, Seed seed) {
  std::vector<double> numbers(outline.numbers);
  Random random(seed);
  for (const NamedBlock& block : outline.blocks) {
    fill_block(std::span(numbers).subspan(block.offset, block.size()), block.fill, random);
  }
  draw_layers(KindsIn<F>{}, outline.top, outline, numbers.data(), random);
  return padded_copy<T, double>(numbers);
}

template <class T>
void check_block(const NamedBlock& block, std::span<const T> numbers, const std::string& place) {
  const auto refuse = [&](std::size_t i, const auto&... expected) {
    fail(place, ", block ", block.name, ", entry ", i, ": expected ", expected..., ", found ",
         numbers[i]);
  };
  const bool permutes = block.holds == Holds::a_permutation;
  const int limit = permutes ? block.size() : block.limit;
  std::vector<bool> seen(permutes ? limit : 0);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const T number = numbers[i];
    if (!is_finite(number)) refuse(i, "a finite number");
    if (block.holds == Holds::positive_numbers && number <= 0) refuse(i, "a positive number");
    if (!permutes && block.holds != Holds::indices) continue;
    if (number < 0 || number >= static_cast<T>(limit) || number != std::floor(number))
      refuse(i, "a whole number from 0 to ", limit - 1);
    if (!permutes) continue;
    if (seen[static_cast<std::size_t>(number)]) refuse(i, "each index once");
    seen[static_cast<std::size_t>(number)] = true;
  }
}

}  // namespace leftinv::detail
