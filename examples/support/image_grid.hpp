// Labelled rows of small images, which gnuplot draws.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "support/values.hpp"

namespace examples {

struct ImageFormat {
  int height = 0;
  int width = 0;
  int zoom = 2;  // Each value becomes a square with this many pixels on a side.
  Range range = {0, 1};
  Ramp ramp = Ramp::grey;
};

class ImageGrid {
 public:
  explicit ImageGrid(ImageFormat format);

  // Each row of `images` is one image, flattened row by row.
  ImageGrid& row(std::string label, ValueRows images);
  ImageGrid& headings(std::vector<std::string> of_columns);
  void save(const std::filesystem::path& path) const;

 private:
  ImageFormat format_;
  std::vector<std::pair<std::string, ValueRows>> rows_;
  std::vector<std::string> headings_;
};

}  // namespace examples
