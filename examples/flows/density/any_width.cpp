// A layer's code reads its sizes from its tensors, so one compiled copy serves every width. Only
// the outline, which lists the layers and their blocks of numbers, depends on the widths. Each size
// in it is a + b * columns + c * given, so the outlines of three small types determine all the
// others.
#include "flows/density/any_width.hpp"

#include <cstddef>
#include <leftinv/leftinv.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "flows/density/flow.hpp"

namespace examples {
namespace {

using detail::Outline;

// Removes the digits at the front of the text, and returns their number.
int take_number(std::string_view& text) {
  std::size_t digits = 0;
  const int number = std::stoi(std::string(text), &digits);
  text.remove_prefix(digits);
  return number;
}

// Adds `times` the difference between two outlines to each size of a third.
struct Growth {
  int times;

  void add(int& size, int from, int to) const { size += times * (to - from); }

  void add(std::string& name, std::string_view from, std::string_view to) const {
    const std::string before = std::exchange(name, {});
    for (std::string_view rest = before; !rest.empty();) {
      if (rest[0] < '0' || rest[0] > '9') {
        name += rest[0];
        for (std::string_view* text : {&rest, &from, &to}) text->remove_prefix(1);
        continue;
      }
      int size = take_number(rest);
      add(size, take_number(from), take_number(to));
      name += std::to_string(size);
    }
  }

  void add(Outline& outline, const Outline& from, const Outline& to) const {
    add(outline.input.channels, from.input.channels, to.input.channels);
    add(outline.output.channels, from.output.channels, to.output.channels);
    add(outline.context_size, from.context_size, to.context_size);
    for (std::size_t i = 0; i < outline.layers.size(); ++i) {
      detail::LayerOutline& layer = outline.layers[i];
      add(layer.name, from.layers[i].name, to.layers[i].name);
      add(layer.input.channels, from.layers[i].input.channels, to.layers[i].input.channels);
      add(layer.output.channels, from.layers[i].output.channels, to.layers[i].output.channels);
      add(layer.context, from.layers[i].context, to.layers[i].context);
    }
    for (std::size_t i = 0; i < outline.blocks.size(); ++i) {
      Block& block = outline.blocks[i];
      add(block.rows, from.blocks[i].rows, to.blocks[i].rows);
      add(block.columns, from.blocks[i].columns, to.blocks[i].columns);
      add(block.fill.fan_in, from.blocks[i].fill.fan_in, to.blocks[i].fill.fan_in);
    }
  }
};

void count_numbers(Outline& outline) {
  outline.numbers = 0;
  detail::assign_offsets(outline);
  for (detail::LayerOutline& layer : outline.layers) {
    layer.parameter_count = 0;
    for (const detail::NamedBlock& block : outline.blocks) {
      if (block.trainable && block.name.starts_with(layer.path + "."))
        layer.parameter_count += block.size();
    }
  }
}

// A flow without a context has other layers, so Given is 0 or 1.
template <class T, int Given>
AnyModel<T> grown(int columns, int given, Seed seed) {
  using Small = TableFlow<2, Given>;
  const Outline small = detail::make_outline<Small>();
  Outline outline = small;
  Growth{columns - 2}.add(outline, small, detail::make_outline<TableFlow<3, Given>>());
  Growth{given - Given}.add(outline, small, detail::make_outline<TableFlow<2, 2 * Given>>());
  count_numbers(outline);
  // Whether a Linear inside a conditioner is injective or onto depends on its shape, which has just
  // changed. The flow's own guarantees do not rest on either, so both become unknown.
  for (detail::LayerOutline& layer : outline.layers) {
    if (layer.name.starts_with("Linear<"))
      layer.injective = layer.onto = unknown("its weights are free");
  }

  detail::NetworkText text = detail::text_of_network<Small, float>();
  text.noise = Normal::noise(columns);
  const std::vector<double> numbers = detail::first_numbers<Small>(outline, seed);
  return detail::any_model_of(detail::Network<T>(detail::define(outline, {}, text), numbers));
}

}  // namespace

template <class T>
AnyModel<T> new_table_flow(int columns, int given, Seed seed) {
  return given > 0 ? grown<T, 1>(columns, given, seed) : grown<T, 0>(columns, given, seed);
}

template AnyModel<float> new_table_flow(int, int, Seed);
template AnyModel<double> new_table_flow(int, int, Seed);

}  // namespace examples
