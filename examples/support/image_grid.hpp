// Labelled rows of small images.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/color.hpp"
#include "support/values.hpp"

namespace examples {

struct ImageFormat {
  int height = 0;
  int width = 0;
  int channels = 1;  // 1, or 3 for a red, a green and a blue plane.
  int zoom = 2;
  Range range = {0, 1};
  Ramp ramp = Ramp::grey;
};

class ImageGrid {
 public:
  explicit ImageGrid(ImageFormat format);

  // Each row of `images` is one image, flattened in the order channel, row, column.
  ImageGrid& row(std::string label, Table images);
  ImageGrid& headings(std::vector<std::string> of_columns);
  void save(const std::filesystem::path& path) const;

 private:
  struct Row {
    std::string label;
    Table images;
  };

  ImageFormat format_;
  std::vector<Row> rows_;
  std::vector<std::string> headings_;
};

}  // namespace examples
