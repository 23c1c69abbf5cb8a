#include "support/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include "leftinv/base/error.hpp"
#include "support/scale.hpp"

namespace examples {
namespace {

constexpr Color grid_color{232, 232, 232};
constexpr int tick_length = 4;
constexpr int color_bar_space = 76;
constexpr double bar_opacity = 0.55;

int widest_label(const std::vector<Tick>& ticks) {
  int widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, Canvas::text_width(tick.label));
  return widest;
}

int row_of(double share, Box box) {
  const double row = std::lerp(box.bottom, box.top, share);
  return std::clamp(static_cast<int>(row), box.top, box.bottom - 1);
}

int column_of(double share, Box box) {
  const double column = std::lerp(box.left, box.right, share);
  return std::clamp(static_cast<int>(column), box.left, box.right - 1);
}

void draw_color_bar(Canvas& canvas, Box beside, const Scale& scale, Ramp ramp) {
  const Box bar{beside.right + 10, beside.top, beside.right + 22, beside.bottom};
  for (int y = bar.top; y < bar.bottom; ++y) {
    const double share = (bar.bottom - y - 0.5) / (bar.bottom - bar.top);
    canvas.fill({bar.left, y, bar.right, y + 1}, shade(ramp, share));
  }
  canvas.outline(bar, colors::grey);
  for (const Tick& tick : scale.ticks()) {
    const int y = row_of(scale.share_of(tick.value), bar);
    canvas.fill({bar.right, y, bar.right + tick_length, y + 1}, colors::grey);
    canvas.text({bar.right + 7.0, 1.0 * y}, tick.label);
  }
}

}  // namespace

// The area inside the axes, and the map from data to its pixels.
struct Panel::Frame {
  Box box;
  Scale x;
  Scale y;

  [[nodiscard]] double width() const { return box.right - box.left; }
  [[nodiscard]] double height() const { return box.bottom - box.top; }

  [[nodiscard]] std::vector<Position> positions(const Mark& mark) const {
    std::vector<Position> result(mark.x.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = {box.left + width() * x.share_of(mark.x[i]),
                   box.bottom - height() * y.share_of(mark.y[i])};
    }
    return result;
  }
};

Panel::Panel(std::string title, Axis x, Axis y)
    : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)) {}

Panel& Panel::add(Shape shape, Values x, Values y, Style style) {
  if (x.size() != y.size()) {
    leftinv::detail::fail("panel '", title_, "': expected as many x as y values, found ", x.size(),
                          " and ", y.size());
  }
  const Color color = style.color ? *style.color : colors::series(colors_used_++);
  marks_.push_back({shape, std::move(x), std::move(y), std::move(style), color});
  return *this;
}

Panel& Panel::line(Values x, Values y, Style style) {
  return add(Shape::line, std::move(x), std::move(y), std::move(style));
}

Panel& Panel::scatter(Values x, Values y, Style style) {
  return add(Shape::scatter, std::move(x), std::move(y), std::move(style));
}

Panel& Panel::polygon(Values x, Values y, Style style) {
  return add(Shape::polygon, std::move(x), std::move(y), std::move(style));
}

Panel& Panel::histogram(const Values& samples, int bins, Style style, std::optional<Range> range) {
  if (bins < 1) leftinv::detail::fail("panel '", title_, "': expected bins >= 1, found ", bins);
  const Scale scale(samples, 0, x_.log, range);
  std::vector<int> counts(bins);
  for (const double sample : samples) {
    const double share = scale.share_of(sample);
    if (share >= 0 && share <= 1) ++counts[std::min(static_cast<int>(share * bins), bins - 1)];
  }
  Values x{scale.value_at(0)};
  Values y{0};
  for (int bin = 0; bin < bins; ++bin) {
    const double from = x.back();
    const double to = scale.value_at((bin + 1.0) / bins);
    const double density = counts[bin] / (static_cast<double>(samples.size()) * (to - from));
    for (const double edge : {from, to}) {
      x.push_back(edge);
      y.push_back(density);
    }
  }
  x.push_back(scale.value_at(1));
  y.push_back(0);
  style.opacity *= bar_opacity;
  return add(Shape::bars, std::move(x), std::move(y), std::move(style));
}

Panel& Panel::heat_map(Table cells, Range x, Range y, HeatStyle style) {
  heat_ = Heat{std::move(cells), x, y, style};
  return *this;
}

Panel& Panel::equal_scales() {
  equal_scales_ = true;
  return *this;
}

Panel::Frame Panel::frame_in(Box box) const {
  // A heat map decides the range alone, so that it fills the frame.
  Values x;
  Values y;
  if (heat_) {
    x = {heat_->x.low, heat_->x.high};
    y = {heat_->y.low, heat_->y.high};
  } else {
    for (const Mark& mark : marks_) {
      x.insert(x.end(), mark.x.begin(), mark.x.end());
      y.insert(y.end(), mark.y.begin(), mark.y.end());
    }
  }
  const double margin = heat_ ? 0 : 0.04;
  Frame frame{box, Scale(x, margin, x_.log, x_.limits), Scale(y, margin, y_.log, y_.limits)};
  frame.box.left += std::max(widest_label(frame.y.ticks()), 30) + (y_.label.empty() ? 18 : 40);
  frame.box.top += title_.empty() ? 14 : 36;
  frame.box.right -= heat_ ? color_bar_space : 22;
  frame.box.bottom -= x_.label.empty() ? 32 : 54;
  if (equal_scales_) {
    frame.x.widen_to(frame.y.length() * frame.width() / frame.height());
    frame.y.widen_to(frame.x.length() * frame.height() / frame.width());
  }
  return frame;
}

void Panel::draw_axes(Canvas& canvas, Box box, const Frame& frame) const {
  const Box inner = frame.box;
  double label_end = box.left;
  for (const Tick& tick : frame.x.ticks()) {
    const int x = column_of(frame.x.share_of(tick.value), inner);
    canvas.fill({x, inner.top, x + 1, inner.bottom}, grid_color);
    canvas.fill({x, inner.bottom, x + 1, inner.bottom + tick_length}, colors::grey);
    const double half = Canvas::text_width(tick.label) / 2.0;
    if (x - half < label_end + 8) continue;
    canvas.text({1.0 * x, inner.bottom + 14.0}, tick.label, {.anchor = 0.5});
    label_end = x + half;
  }
  for (const Tick& tick : frame.y.ticks()) {
    const int y = row_of(frame.y.share_of(tick.value), inner);
    canvas.fill({inner.left, y, inner.right, y + 1}, grid_color);
    canvas.fill({inner.left - tick_length, y, inner.left, y + 1}, colors::grey);
    canvas.text({inner.left - 9.0, 1.0 * y}, tick.label, {.anchor = 1});
  }
  canvas.outline(inner, colors::grey);
  const Position centre{inner.left + frame.width() / 2, inner.top + frame.height() / 2};
  canvas.text({centre.x, box.top + 19.0}, title_, {.anchor = 0.5, .height = 14});
  canvas.text({centre.x, inner.bottom + 36.0}, x_.label, {.anchor = 0.5});
  canvas.text({box.left + 15.0, centre.y}, y_.label, {.anchor = 0.5, .upwards = true});
}

void Panel::draw_heat(Canvas& canvas, const Frame& frame, const Heat& heat) {
  const Scale scale(heat.cells.values(), 0, false, heat.style.limits);
  for (int y = frame.box.top; y < frame.box.bottom; ++y) {
    const double up = (frame.box.bottom - y - 0.5) / frame.height();
    const double row = heat.y.share_of(frame.y.value_at(up)) * heat.cells.rows();
    for (int x = frame.box.left; x < frame.box.right; ++x) {
      const double across = (x + 0.5 - frame.box.left) / frame.width();
      const double column = heat.x.share_of(frame.x.value_at(across)) * heat.cells.columns();
      if (row >= 0 && row < heat.cells.rows() && column >= 0 && column < heat.cells.columns()) {
        const double value = heat.cells(static_cast<int>(row), static_cast<int>(column));
        canvas.fill({x, y, x + 1, y + 1}, shade(heat.style.ramp, scale.share_of(value)));
      }
    }
  }
  draw_color_bar(canvas, frame.box, scale, heat.style.ramp);
}

void Panel::draw_mark(Canvas& canvas, const Frame& frame, const Mark& mark) {
  std::vector<Position> points = frame.positions(mark);
  const Style& style = mark.style;
  switch (mark.shape) {
    case Shape::line: canvas.line(points, style.size, mark.color, style.opacity); break;
    case Shape::scatter:
      for (const Position point : points) canvas.disc(point, style.size, mark.color, style.opacity);
      break;
    case Shape::bars:
      // Zero is infinitely far down a logarithmic axis.
      for (Position& point : points) point.y = std::min<double>(point.y, frame.box.bottom);
      [[fallthrough]];
    case Shape::polygon: canvas.polygon(points, mark.color, style.opacity);
  }
}

// It goes in the corner where it hides the fewest points.
void Panel::draw_legend(Canvas& canvas, const Frame& frame) const {
  constexpr int line_height = 19;
  constexpr int inset = 8;
  int width = 0;
  int height = 6;
  std::vector<Position> points;
  for (const Mark& mark : marks_) {
    for (const Position point : frame.positions(mark)) points.push_back(point);
    if (mark.style.label.empty()) continue;
    width = std::max(width, Canvas::text_width(mark.style.label) + 42);
    height += line_height;
  }
  if (width == 0) return;

  const auto box_at = [&](int left, int top) { return Box{left, top, left + width, top + height}; };
  const auto hidden_by = [&](Box box) {
    return std::ranges::count_if(points, [&](Position point) {
      return point.x > box.left && point.x < box.right && point.y > box.top && point.y < box.bottom;
    });
  };
  const Box corners{frame.box.left + inset, frame.box.top + inset, frame.box.right - inset - width,
                    frame.box.bottom - inset - height};
  const Box box = std::ranges::min(
      std::array{box_at(corners.right, corners.top), box_at(corners.left, corners.top),
                 box_at(corners.right, corners.bottom), box_at(corners.left, corners.bottom)},
      {}, hidden_by);
  canvas.fill(box, colors::white, 0.85);
  canvas.outline(box, grid_color);

  int y = box.top + 12;
  for (const Mark& mark : marks_) {
    if (mark.style.label.empty()) continue;
    if (mark.shape == Shape::line) {
      canvas.fill({box.left + 7, y - 1, box.left + 27, y + 2}, mark.color);
    } else if (mark.shape == Shape::scatter) {
      canvas.disc({box.left + 17.0, y + 0.5}, 3.5, mark.color);
    } else {
      canvas.fill({box.left + 7, y - 5, box.left + 27, y + 6}, mark.color, mark.style.opacity);
    }
    canvas.text({box.left + 34.0, 1.0 * y}, mark.style.label);
    y += line_height;
  }
}

void Panel::draw(Canvas& canvas, Box box) const {
  const Frame frame = frame_in(box);
  if (frame.width() < 1 || frame.height() < 1) {
    leftinv::detail::fail("panel '", title_, "': ", box.right - box.left, " x ",
                          box.bottom - box.top, " pixels leave no room inside the axes");
  }
  canvas.clip(box);
  draw_axes(canvas, box, frame);
  if (heat_) draw_heat(canvas, frame, *heat_);
  canvas.clip(frame.box);
  for (const Mark& mark : marks_) draw_mark(canvas, frame, mark);
  draw_legend(canvas, frame);
  canvas.unclip();
}

Figure::Figure(FigureLayout layout) : layout_(layout) {
  if (layout.columns < 1) {
    leftinv::detail::fail("figure: expected at least one column, found ", layout.columns);
  }
}

Panel& Figure::panel(std::string title, Axis x, Axis y) {
  return panels_.emplace_back(std::move(title), std::move(x), std::move(y));
}

void Figure::save(const std::filesystem::path& path) const {
  if (panels_.empty()) leftinv::detail::fail(path.string(), ": the figure has no panels");
  const auto count = static_cast<int>(panels_.size());
  const int columns = std::min(count, layout_.columns);
  const int rows = (count + columns - 1) / columns;
  Canvas canvas(columns * layout_.panel_width, rows * layout_.panel_height);
  for (int i = 0; i < count; ++i) {
    const int left = i % columns * layout_.panel_width;
    const int top = i / columns * layout_.panel_height;
    panels_[i].draw(canvas, {left, top, left + layout_.panel_width, top + layout_.panel_height});
  }
  canvas.save(path);
}

}  // namespace examples
