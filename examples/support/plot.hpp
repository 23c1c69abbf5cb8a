// Figures of panels, which gnuplot draws.
//
//   examples::Figure figure;
//   figure.panel("Training", {"step"}, {.label = "loss", .log = true}).line(steps, losses);
//   figure.save("fit.png");
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/values.hpp"

namespace examples {

using Color = std::uint32_t;  // 0xRRGGBB

namespace colors {
inline constexpr Color black = 0x1e1e1e, grey = 0x878787, blue = 0x196eb9, orange = 0xeb8214,
                       green = 0x149669, red = 0xcd3237, purple = 0x875ab4;
constexpr Color series(int index) {
  return std::array{blue, orange, green, red, purple}[index % 5];
}
}  // namespace colors

struct Axis {
  std::string label = {};
  bool log = false;
  std::optional<Range> limits = {};
};

struct Style {
  std::string label = {};           // For the legend.
  std::optional<Color> color = {};  // By default, the next of colors::series.
  double size = 2;                  // A line's width or a point's radius, in pixels.
  double opacity = 1;
};

// Marks are drawn in the order of the calls. Points that are not finite, or not positive on a
// logarithmic axis, are left out.
class Panel {
 public:
  Panel& line(const Values& x, const Values& y, const Style& style = {});
  Panel& scatter(const Values& x, const Values& y, const Style& style = {});
  Panel& polygon(const Values& x, const Values& y, const Style& style = {});
  // The bars are a density: with the samples outside `range`, their area would be 1.
  Panel& histogram(const Values& samples, int bins, Style style, Range range);
  // The cells tile `x` by `y`, with row 0 at the bottom. A colour bar goes beside the panel.
  Panel& heat_map(const ValueRows& cells, Range x, Range y);
  // Makes a circle look round.
  Panel& equal_scales();

 private:
  friend class Figure;
  Panel& add(const Values& x, const Values& y, const Style& style, const std::string& shape);

  Axis x_;
  Axis y_;
  std::string settings_;
  std::vector<std::array<std::string, 2>> marks_;  // The data, and how `plot` is to draw them.
  int colors_used_ = 0;
  int labels_ = 0;
};

struct FigureLayout {
  int columns = 3;
  int panel_width = 480;
  int panel_height = 400;
};

class Figure {
 public:
  explicit Figure(FigureLayout layout = {}) : layout_(layout) {}

  // Panels fill the rows from the left. The reference lasts as long as the figure.
  Panel& panel(const std::string& title, Axis x = {}, Axis y = {});
  void save(const std::filesystem::path& path) const;

 private:
  FigureLayout layout_;
  std::deque<Panel> panels_;
};

}  // namespace examples
