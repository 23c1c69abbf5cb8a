// The bodies of runtime/define.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/language/describe.hpp"
#include "leftinv/runtime/define.hpp"
#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/tracing.hpp"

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

LEFTINV_BODY std::vector<double> filled_blocks(const Outline& outline, Random& random) {
  std::vector<double> numbers(outline.numbers);
  for (const NamedBlock& block : outline.blocks)
    fill_block(std::span(numbers).subspan(block.offset, block.size()), block.fill, random);
  return numbers;
}

inline Claims claims_of(const NetworkText& text) {
  const Summary& summary = *text.summary;
  const auto reason = [](const Violation& broken) -> std::string {
    return broken ? "at layer " + path_text(broken.path) + ": " + to_string(broken.rule) : "";
  };
  return {.injective = summary.injective,
          .surjective = summary.surjective(),
          .fills = summary.fills.proved(),
          .has_log_det = text.has_log_det,
          .no_inverse = reason(summary.obstacle),
          .no_bijection =
              reason(summary.obstacle || text.has_log_det ? summary.obstacle : summary.shortfall),
          .no_base = *text.missing_base ? to_string(text.missing_base->rule) : "",
          .has_thin_base = text.has_thin_base};
}

LEFTINV_SETUP LEFTINV_BODY std::shared_ptr<const Definition> define(Outline outline,
                                                                    const Grid& grid,
                                                                    const NetworkText& text) {
  const Space input = outline.input;
  if ((input.kind == Space::Kind::field) != (grid.size() > 0)) {
    fail("a model on ", to_string(input),
         grid.size() == 0 ? ": expected a grid, found none" : ": expected no grid, found one");
  }
  const auto made = std::make_shared<Definition>();
  Definition& definition = *made;
  definition.outline = std::move(outline);
  definition.grid = grid;
  definition.claims = claims_of(text);
  definition.noise = text.noise;
  definition.description = description_from(definition.outline, *text.summary);

  // Scripts do not depend on the lanes or the precision. This recording only supplies the shapes of
  // tensors to the layers while they are traced.
  Recording recording(text.primitives, definition, /*tile_lanes=*/2);
  Tracing tracing(recording);
  const std::vector<std::size_t>& top = definition.outline.top;
  const auto declared = [&](const NetworkText::Declared& where,
                            const Rows& argument) -> std::optional<Script> {
    if (where.text == nullptr) return {};
    return tracing.script_of(argument, [&](Handle x) {
      return tracing.read(where.text, top[where.turn], Direction::forward, x);
    });
  };
  const auto scripts = [&](const LayerText* texts, Direction way, std::vector<Script>& all) {
    for (std::size_t turn = 0; texts != nullptr && turn < top.size(); ++turn) {
      const LayerOutline& layer = definition.outline.layers[top[turn]];
      all.push_back(tracing.script_of(
          recording.input(way == Direction::forward ? layer.input : layer.output), [&](Handle x) {
            return tracing.walk(texts + turn, way, {&top[turn], 1}, x, /*adds_log_det=*/true);
          }));
    }
  };
  definition.features = declared(text.features, recording.input(definition.outline.context_size));
  recording.context_input();
  scripts(text.forward, Direction::forward, definition.forward);
  scripts(text.inverse, Direction::inverse, definition.inverse);
  definition.log_density = declared(text.log_density, recording.input(input));
  definition.from_noise =
      declared(text.from_noise,
               recording.input(text.noise.normal + text.noise.uniform, sites_of(input, grid)));
  if (grid.dim() > input.dim)
    fail("a model on ", to_string(input), ": expected a grid of dimension ", input.dim, ", found ",
         grid.dim());
  return made;
}

LEFTINV_BODY std::shared_ptr<const Definition> define(const ChainData& chain, const Grid& grid,
                                                      const NetworkText& text) {
  return define(outline_of(chain), grid, text);
}

}  // namespace leftinv::detail
