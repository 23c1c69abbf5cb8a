#include "support/plot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "leftinv/base/error.hpp"
#include "support/gnuplot.hpp"

namespace examples {
namespace {

using gnuplot::join;
using gnuplot::literal;

// What the panels share. `spacing` is a round step that puts two to five ticks on a length.
constexpr const char* look = R"(set border linecolor '#878787'; set title font ',12' offset 0,-0.5
set tics out nomirror scale 0.7,0.4 textcolor 'black' format '%.10g'
set grid xtics ytics mxtics mytics linetype 1 linecolor '#e0e0e0', linetype 1 linecolor '#f2f2f2'
set offsets graph 0.04, graph 0.04, graph 0.04, graph 0.04
set key noenhanced bmargin center vertical Left reverse samplen 2
spacing(length) = (p = 10.0**floor(log10(length)), length > 5*p ? 2*p : length > 2*p ? p : p/2)
)";

std::string settings_of(char name, Axis axis, bool has_points) {
  if (!has_points && !axis.limits) axis.limits = {1, 10};  // gnuplot would find no range.
  const auto [low, high] = axis.limits.value_or(Range{});
  // gnuplot lets x ticks overlap in a narrow panel, so they are made few, and long ones are tilted.
  const bool few = name == 'x' && axis.limits && !axis.log;
  const bool tilted = few && (std::max(-low, high) > 1e4 || high - low < 1e-2);
  return join("set ", name, "label ", literal(axis.label), axis.log ? "; set" : "; unset",
              " logscale ", name, "; set ", name, "range ",
              axis.limits ? join('[', low, ':', high, ']') : "[*:*] noextend", "; set ", name,
              "tics ", tilted ? "rotate by 20 right " : "norotate autojustify ",
              few ? join("spacing(", high - low, ")\n") : "autofreq\n");
}

}  // namespace

// `shape` is a style of gnuplot, up to the number that gives its size.
Panel& Panel::add(const Values& x, const Values& y, const Style& style, const std::string& shape) {
  if (x.size() != y.size())
    leftinv::detail::fail("plot: expected as many x as y, found ", x.size(), " and ", y.size());
  const auto fits = [](double v, const Axis& axis) {
    return std::isfinite(v) && (v > 0 || !axis.log);
  };
  std::vector<Values> points;  // An empty row breaks a line.
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (fits(x[i], x_) && fits(y[i], y_))
      points.push_back({x[i], y[i]});
    else if (!points.empty() && !points.back().empty())
      points.emplace_back();
  }
  const Color color = style.color ? *style.color : colors::series(colors_used_++);
  if (points.empty()) return *this;
  const long transparency = std::lround(255 * (1 - style.opacity));
  const std::string paint = join(" linecolor rgb 0x", std::hex, transparency << 24 | color);
  std::string how = join("notitle with ", shape, style.size, paint);
  if (!style.label.empty()) {
    how += join(", keyentry title ", literal(style.label), " with ", shape, 3.5, paint);
    ++labels_;
  }
  marks_.push_back({gnuplot::data_block("", points), how});
  return *this;
}

Panel& Panel::line(const Values& x, const Values& y, const Style& style) {
  return add(x, y, style, "lines linewidth ");
}

Panel& Panel::scatter(const Values& x, const Values& y, const Style& style) {
  return add(x, y, style, "points pointtype 7 pointsize 0.25 * ");
}

Panel& Panel::polygon(const Values& x, const Values& y, const Style& style) {
  return add(x, y, style, "filledcurves closed fillstyle solid noborder linewidth ");
}

Panel& Panel::histogram(const Values& samples, int bins, Style style, Range range) {
  const double width = (range.high - range.low) / bins;
  std::vector<double> heights(bins);
  for (const double sample : samples) {
    if (!(sample >= range.low && sample <= range.high && width > 0)) continue;
    heights[std::min(static_cast<int>((sample - range.low) / width), bins - 1)] +=
        1 / (width * static_cast<double>(samples.size()));
  }
  Values x;
  Values y;
  for (int edge = 0; edge <= bins; ++edge) {
    x.insert(x.end(), 2, range.low + edge * width);
    y.insert(y.end(), {edge > 0 ? heights[edge - 1] : 0, edge < bins ? heights[edge] : 0});
  }
  style.opacity *= 0.55;
  return polygon(x, y, style);
}

Panel& Panel::heat_map(const ValueRows& cells, Range x, Range y) {
  x_.limits = x;
  y_.limits = y;
  const auto centre = [](const char* index, Range range, std::size_t count) {
    return join('(', range.low, " + (", index, " + 0.5) * ", range.high - range.low, " / ", count,
                ')');
  };
  marks_.push_back({gnuplot::data_block("", cells),
                    join("matrix using ", centre("$1", x, cells.at(0).size()), ':',
                         centre("$2", y, cells.size()), ":3 notitle with image")});
  return *this;
}

Panel& Panel::equal_scales() {
  settings_ += "set size ratio -1\n";
  return *this;
}

Panel& Figure::panel(const std::string& title, Axis x, Axis y) {
  Panel& panel = panels_.emplace_back();
  panel.settings_ = "set size noratio; set title " + literal(title) + '\n';
  panel.x_ = std::move(x);
  panel.y_ = std::move(y);
  return panel;
}

void Figure::save(const std::filesystem::path& path) const {
  const auto count = static_cast<int>(panels_.size());
  const int columns = std::max(std::min(count, layout_.columns), 1);
  const int rows = (count + columns - 1) / columns;
  // The legends go below the panels, where they hide nothing.
  int legend_rows = 0;
  for (const Panel& panel : panels_) legend_rows = std::max(legend_rows, (panel.labels_ + 1) / 2);
  std::string data;
  std::string script =
      join(look, gnuplot::palette(Ramp::heat), "set bmargin ", 4.5 + 1.1 * legend_rows,
           "\nset multiplot layout ", rows, ',', columns, '\n');
  int blocks = 0;
  for (const Panel& panel : panels_) {
    const bool has_points = !panel.marks_.empty();
    script += join("\nset key maxrows ", (panel.labels_ + 1) / 2, '\n', panel.settings_,
                   settings_of('x', panel.x_, has_points), settings_of('y', panel.y_, has_points),
                   has_points ? "plot" : "plot NaN notitle");
    for (const auto& [block, how] : panel.marks_) {
      const std::string name = join("$data", ++blocks);
      data += name + block;
      script += join(" \\\n  ", name, ' ', how, ',');
    }
    script += '\n';
  }
  gnuplot::draw(path, columns * layout_.panel_width,
                rows * (layout_.panel_height + 20 * legend_rows),
                data + script + "unset multiplot\n");
}

}  // namespace examples
