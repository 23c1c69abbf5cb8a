#include "support/image_grid.hpp"

#include <algorithm>
#include <utility>

#include "leftinv/base/error.hpp"
#include "support/canvas.hpp"

namespace examples {
namespace {

constexpr int gap = 3;
constexpr int margin = 10;

void draw_image(Canvas& canvas, int left, int top, const ImageFormat& format, const Table& images,
                int image) {
  const int plane = format.height * format.width;
  for (int pixel = 0; pixel < plane; ++pixel) {
    const auto tone = [&](Ramp ramp, int channel) {
      return shade(ramp, format.range.share_of(images(image, channel * plane + pixel)));
    };
    const Color color =
        format.channels == 1
            ? tone(format.ramp, 0)
            : Color{tone(Ramp::grey, 0).red, tone(Ramp::grey, 1).green, tone(Ramp::grey, 2).blue};
    const int x = left + pixel % format.width * format.zoom;
    const int y = top + pixel / format.width * format.zoom;
    canvas.fill({x, y, x + format.zoom, y + format.zoom}, color);
  }
}

}  // namespace

ImageGrid::ImageGrid(ImageFormat format) : format_(format) {
  if (format.channels != 1 && format.channels != 3) {
    leftinv::detail::fail("image grid: expected 1 or 3 channels, found ", format.channels);
  }
}

ImageGrid& ImageGrid::row(std::string label, Table images) {
  if (images.columns() != format_.channels * format_.height * format_.width) {
    leftinv::detail::fail("image grid, row '", label, "': expected images of ", format_.channels,
                          " x ", format_.height, " x ", format_.width, " values, found ",
                          images.columns());
  }
  rows_.push_back({std::move(label), std::move(images)});
  return *this;
}

ImageGrid& ImageGrid::headings(std::vector<std::string> of_columns) {
  headings_ = std::move(of_columns);
  return *this;
}

void ImageGrid::save(const std::filesystem::path& path) const {
  int left = margin;
  int columns = 0;
  for (const Row& row : rows_) {
    if (!row.label.empty()) left = std::max(left, Canvas::text_width(row.label) + 2 * margin);
    columns = std::max(columns, row.images.rows());
  }
  const int across = format_.width * format_.zoom + gap;
  const int down = format_.height * format_.zoom + gap;
  int top = headings_.empty() ? margin : 3 * margin;
  Canvas canvas(left + columns * across - gap + margin,
                top + static_cast<int>(rows_.size()) * down - gap + margin);
  double middle = left + (across - gap) / 2.0;
  for (const std::string& heading : headings_) {
    canvas.text({middle, 1.5 * margin}, heading, {.anchor = 0.5});
    middle += across;
  }
  for (const Row& row : rows_) {
    canvas.text({1.0 * left - margin, top + (down - gap) / 2.0}, row.label, {.anchor = 1});
    for (int image = 0; image < row.images.rows(); ++image) {
      draw_image(canvas, left + image * across, top, format_, row.images, image);
    }
    top += down;
  }
  canvas.save(path);
}

}  // namespace examples
