#include "support/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "leftinv/base/error.hpp"
#include "leftinv/io/png.hpp"
#include "support/font.hpp"

namespace examples {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_finite(Position point) { return std::isfinite(point.x) && std::isfinite(point.y); }

double distance_to_segment(Position point, Position from, Position to) {
  const Position along{to.x - from.x, to.y - from.y};
  const Position offset{point.x - from.x, point.y - from.y};
  const double squared = along.x * along.x + along.y * along.y;
  const double share =
      squared > 0 ? std::clamp((offset.x * along.x + offset.y * along.y) / squared, 0.0, 1.0) : 0;
  return std::hypot(offset.x - share * along.x, offset.y - share * along.y);
}

std::vector<double> crossings_at(double y, const std::vector<Position>& corners) {
  std::vector<double> crossings;
  Position from = corners.back();
  for (const Position to : corners) {
    if ((from.y <= y) != (to.y <= y)) {
      crossings.push_back(std::lerp(from.x, to.x, (y - from.y) / (to.y - from.y)));
    }
    from = to;
  }
  std::ranges::sort(crossings);
  return crossings;
}

}  // namespace

Canvas::Canvas(int width, int height, Color background)
    : width_(width), height_(height), clip_{0, 0, width, height} {
  if (width < 1 || height < 1) {
    leftinv::detail::fail("canvas: expected a positive size, found ", width, " x ", height);
  }
  pixels_.assign(static_cast<std::size_t>(width) * height, background);
}

void Canvas::clip(Box box) {
  const int left = std::clamp(box.left, 0, width_);
  const int top = std::clamp(box.top, 0, height_);
  clip_ = {left, top, std::clamp(box.right, left, width_), std::clamp(box.bottom, top, height_)};
}

Box Canvas::visible_around(const std::vector<Position>& points, double margin) const {
  Position low{infinity, infinity};
  Position high{-infinity, -infinity};
  for (const Position point : points) {
    if (!is_finite(point)) continue;
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }
  const auto column = [&](double x) { return std::clamp<double>(x, clip_.left, clip_.right); };
  const auto row = [&](double y) { return std::clamp<double>(y, clip_.top, clip_.bottom); };
  if (low.x > high.x) return {};
  return {static_cast<int>(column(low.x - margin)), static_cast<int>(row(low.y - margin)),
          static_cast<int>(column(high.x + margin + 1)),
          static_cast<int>(row(high.y + margin + 1))};
}

void Canvas::blend(int x, int y, Color color, double opacity) {
  Color& pixel = pixels_[static_cast<std::size_t>(y) * width_ + x];
  if (opacity > 0) pixel = mix(pixel, color, std::min(opacity, 1.0));
}

void Canvas::fill(Box box, Color color, double opacity) {
  for (int y = std::max(box.top, clip_.top); y < std::min(box.bottom, clip_.bottom); ++y) {
    for (int x = std::max(box.left, clip_.left); x < std::min(box.right, clip_.right); ++x) {
      blend(x, y, color, opacity);
    }
  }
}

void Canvas::outline(Box box, Color color) {
  fill({box.left - 1, box.top - 1, box.right + 1, box.top}, color);
  fill({box.left - 1, box.bottom, box.right + 1, box.bottom + 1}, color);
  fill({box.left - 1, box.top, box.left, box.bottom}, color);
  fill({box.right, box.top, box.right + 1, box.bottom}, color);
}

void Canvas::disc(Position centre, double radius, Color color, double opacity) {
  line({centre, centre}, 2 * radius, color, opacity);
}

// A pixel is blended once, with its largest coverage, so that joints are no darker than the rest.
void Canvas::line(const std::vector<Position>& points, double width, Color color, double opacity) {
  const double reach = width / 2 + 0.5;
  const Box area = visible_around(points, reach);
  const auto columns = static_cast<std::size_t>(area.right - area.left);
  std::vector<double> coverages(columns * (area.bottom - area.top));
  const auto coverage = [&](int x, int y) -> double& {
    return coverages[(y - area.top) * columns + (x - area.left)];
  };
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (!is_finite(points[i - 1]) || !is_finite(points[i])) continue;
    const Box near = visible_around({points[i - 1], points[i]}, reach);
    for (int y = near.top; y < near.bottom; ++y) {
      for (int x = near.left; x < near.right; ++x) {
        const double distance = distance_to_segment({x + 0.5, y + 0.5}, points[i - 1], points[i]);
        coverage(x, y) = std::max(coverage(x, y), std::min(reach - distance, 1.0));
      }
    }
  }
  for (int y = area.top; y < area.bottom; ++y) {
    for (int x = area.left; x < area.right; ++x) blend(x, y, color, opacity * coverage(x, y));
  }
}

// Coverage is exact along a row, and sampled at a few heights within it.
void Canvas::polygon(std::vector<Position> corners, Color color, double opacity) {
  constexpr int samples = 4;
  std::erase_if(corners, [](Position corner) { return !is_finite(corner); });
  const Box area = visible_around(corners, 0);
  for (int y = area.top; y < area.bottom; ++y) {
    std::vector<double> coverage(area.right - area.left);
    for (int sample = 0; sample < samples; ++sample) {
      const std::vector<double> crossings = crossings_at(y + (sample + 0.5) / samples, corners);
      for (std::size_t i = 1; i < crossings.size(); i += 2) {
        const double from = std::clamp<double>(crossings[i - 1], area.left, area.right);
        const double to = std::clamp<double>(crossings[i], area.left, area.right);
        for (auto x = static_cast<int>(from); x < to; ++x) {
          coverage[x - area.left] += (std::min(to, x + 1.0) - std::max<double>(from, x)) / samples;
        }
      }
    }
    for (int x = area.left; x < area.right; ++x) {
      blend(x, y, color, opacity * coverage[x - area.left]);
    }
  }
}

int Canvas::text_width(std::string_view text, const TextStyle& style) {
  return static_cast<int>(
      std::ceil(font::letter(text).width * style.height / font::capital_height));
}

void Canvas::text(Position position, std::string_view text, const TextStyle& style) {
  const font::Lettering lettering = font::letter(text);
  const double unit = style.height / font::capital_height;
  // Vertices sit at the centres of pixels, which keeps upright strokes sharp.
  const Position origin{std::floor(position.x) + 0.5, std::floor(position.y) + 0.5};
  std::vector<Position> points;
  for (const auto& stroke : lettering.strokes) {
    for (const font::Vertex vertex : stroke) {
      const double along = std::round((vertex.x - style.anchor * lettering.width) * unit);
      const double up = std::round(vertex.y * unit) - std::round(style.height / 2);
      points.push_back(style.upwards ? Position{origin.x - up, origin.y - along}
                                     : Position{origin.x + along, origin.y - up});
    }
    points.push_back({infinity, infinity});
  }
  line(points, 0.8 * unit, style.color);
}

void Canvas::save(const std::filesystem::path& path) const {
  leftinv::Picture picture{width_, height_, 3, {}};
  picture.pixels.reserve(3 * pixels_.size());
  for (const Color pixel : pixels_) {
    for (const auto value : {pixel.red, pixel.green, pixel.blue}) picture.pixels.push_back(value);
  }
  leftinv::write_png(path, picture);
}

}  // namespace examples
