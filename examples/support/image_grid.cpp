#include "support/image_grid.hpp"

#include <algorithm>
#include <cmath>

#include "leftinv/base/error.hpp"
#include "support/gnuplot.hpp"

namespace examples {

using gnuplot::join;

ImageGrid::ImageGrid(ImageFormat format) : format_(format) {}

ImageGrid& ImageGrid::row(std::string label, ValueRows images) {
  if (!images.empty() && std::ssize(images[0]) != 1L * format_.height * format_.width) {
    leftinv::detail::fail("image grid, row '", label, "': expected images of ", format_.height,
                          " x ", format_.width, " values, found ", images[0].size());
  }
  rows_.emplace_back(std::move(label), std::move(images));
  return *this;
}

ImageGrid& ImageGrid::headings(std::vector<std::string> of_columns) {
  headings_ = std::move(of_columns);
  return *this;
}

// The axes count pixels from the top left corner, so that no value is blended with its neighbour.
void ImageGrid::save(const std::filesystem::path& path) const {
  constexpr int gap = 3, margin = 10, letter = 8, largest_side = 32000;
  const auto [height, width, zoom, range, ramp] = format_;
  // gnuplot needs two cells to a side, so a single row or column is written twice.
  std::vector<Values> levels(std::max(height, 2), std::vector<double>(std::max(width, 2)));
  int left = margin;
  for (const auto& row : rows_)
    left = std::max(left, 2 * margin + letter * static_cast<int>(row.first.size()));
  int right = left;
  int top = headings_.empty() ? margin : 3 * margin;
  std::string script = "unset border; unset tics; unset key; unset colorbox; set margins 0,0,0,0\n";
  std::string plot = "plot NaN";
  for (int i = 0; i < std::ssize(headings_); ++i) {
    script += join("set label ", gnuplot::literal(headings_[i]), " center at ",
                   left + i * (zoom * width + gap) + zoom * width / 2, ", ", 1.5 * margin, '\n');
  }
  for (const auto& [label, images] : rows_) {
    script += join("set label ", gnuplot::literal(label), " right at ", left - margin, ", ",
                   top + zoom * height / 2, '\n');
    int x = left;
    for (const Values& image : images) {
      for (int i = 0; i < std::ssize(levels); ++i) {
        for (int j = 0; j < std::ssize(levels[i]); ++j) {
          const double value = image[i % height * width + j % width] - range.low;
          levels[i][j] = std::clamp(std::round(255 * value / (range.high - range.low)), 0.0, 255.0);
        }
      }
      const std::string name = join("$at_", x, '_', top);
      script += gnuplot::data_block(name, levels);
      plot += join(", \\\n  ", name, " matrix using (", x, " + ($1 + 0.5) * ",
                   zoom / (width > 1 ? 1 : 2.0), "):(", top, " + ($2 + 0.5) * ",
                   zoom / (height > 1 ? 1 : 2.0), "):3 with image");
      x += zoom * width + gap;
    }
    right = std::max(right, x - gap + margin);
    top += zoom * height + gap;
  }
  const int bottom = top - gap + margin;
  gnuplot::draw(path, std::min(right, largest_side), std::min(bottom, largest_side),
                join(script, gnuplot::palette(ramp), "set cbrange [0:255]; set xrange [0:", right,
                     "]; set yrange [", bottom, ":0]\n", plot, '\n'));
}

}  // namespace examples
