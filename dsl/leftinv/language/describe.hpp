// A network as a table of layers, spaces, parameter counts and facts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <string>
#include <vector>

#include "leftinv/language/outline.hpp"
#include "leftinv/language/properties.hpp"

namespace leftinv {
namespace detail {

inline std::string fact_text(const Fact& fact) {
  return std::string(to_string(fact.verdict)) + ": " + fact.reason;
}

inline std::string stretch_text(const Stretch& stretch) {
  Note text;
  append_number(text, stretch.lower);
  append_number(text += " to ", stretch.upper);
  return text.chars;
}

inline std::string layer_table(const Outline& outline) {
  constexpr std::size_t columns = 8;
  std::vector<std::array<std::string, columns>> rows{
      {"layer", "", "from", "to", "parameters", "stretch", "onto", "injective"}};
  for (const std::size_t position : outline.top) {
    const LayerOutline& layer = outline.layers[position];
    rows.push_back({layer.path, layer.name, to_string(layer.input), to_string(layer.output),
                    std::to_string(layer.parameter_count), stretch_text(layer.stretch),
                    to_string(layer.onto.verdict), fact_text(layer.injective)});
  }
  std::array<std::size_t, columns> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < columns; ++i) {
      if (row[i].size() > widths[i]) widths[i] = row[i].size();
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < columns; ++i) {
      text.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
    }
    text += row.back() + "\n";
  }
  return text;
}

inline std::string description_from(const Outline& outline, const Summary& summary) {
  std::string text = layer_table(outline) + to_string(outline.input) + " -> " +
                     to_string(outline.output) + ", " + std::to_string(outline.parameters) +
                     " parameters\ninjective   " + fact_text(summary.injective) + "\nsurjective  " +
                     fact_text(summary.surjective()) + "\nstretch     " +
                     stretch_text(summary.stretch) + "\n";
  for (const std::size_t position : outline.top) {
    if (!outline.layers[position].has_trained_end) continue;
    text += "warning     an end of the image of layer " + outline.layers[position].path +
            " may move in training; a row beyond it has no density, and gives no gradient\n";
  }
  return text;
}

}  // namespace detail

// The table that describe<F>() prints.
template <class F>
std::string description_of() {
  if constexpr (violation_of<F>) {
    return "layer " + detail::path_text(violation_of<F>.path) +
           " breaks a rule: " + to_string(violation_of<F>.rule) + "\n";
  } else {
    return detail::description_from(detail::make_outline<F>(), detail::summary_of<F>);
  }
}

// The inverse of each layer, from the last to the first: its derived formulas, if it has any.
template <class F>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
std::string inverse_text() {
  const detail::Outline outline = detail::make_outline<F>();
  std::string text;
  const std::size_t* position = outline.top.data();
  [&]<class... Ps>(detail::List<Ps...> /*placed*/) {
    const auto add = [&]<class P>(P /*layer*/) {
      const detail::LayerOutline& layer = outline.layers[*position++];
      if constexpr (requires { P::Form::inverse_text(); }) {
        text.insert(0, "layer " + layer.path + ":\n" + P::Form::inverse_text());
      } else if (detail::role_of<typename P::Layer>() < Role::space) {
        text.insert(0, "layer " + layer.path + ": the inverse of " + layer.name + "\n");
      }
    };
    (add(Ps{}), ...);
  }(detail::place<F, detail::alone<F>>());
  return text;
}

template <class F>
void describe() {
  std::fputs(description_of<F>().c_str(), stdout);
}

}  // namespace leftinv
