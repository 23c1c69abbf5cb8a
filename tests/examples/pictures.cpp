// The examples' front to gnuplot: text stays text, any data can be drawn, and a failure loses
// nothing else.
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <leftinv/io/png.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/example.hpp"
#include "support/gnuplot.hpp"
#include "support/image_grid.hpp"
#include "support/plot.hpp"
#include "support/scratch.hpp"

namespace {

namespace fs = std::filesystem;
using leftinv::testing::Scratch;

const std::string awkward = "'it''s' \"0\" `echo 1` @look #a_b^c; \\n \\140 $1 %s é温度\nend\\";

// How many pixels have the colour.
int count_of(examples::Color color, const fs::path& file) {
  const leftinv::Picture picture = leftinv::read_png(file);
  int count = 0;
  for (std::size_t i = 0; i < picture.pixels.size(); i += picture.channels) {
    const auto* pixel = &picture.pixels[i];
    if (static_cast<examples::Color>(pixel[0] << 16 | pixel[1] << 8 | pixel[2]) == color) ++count;
  }
  return count;
}

TEST_CASE("gnuplot reads a text as it was given") {
  const Scratch scratch;
  const std::string print = "set print '-'; print " + examples::gnuplot::literal(awkward) + '\n';
  examples::gnuplot::draw(scratch.path("printed"), 10, 10, print);
  std::ifstream file(scratch.path("printed"));
  CHECK(std::string(std::istreambuf_iterator<char>(file), {}) == awkward + '\n');
}

TEST_CASE("any text can be a label or a path") {
  const Scratch scratch;
  const fs::path before = fs::current_path();
  fs::current_path(scratch.path());
  examples::Figure figure;
  figure.panel(awkward, {awkward}, {"Latin-1: \xe9"}).line({0, 1}, {0, 1}, {.label = awkward});
  for (const std::string name : {"|", "<", "-"}) {
    figure.save(name + awkward + ".png");
    CHECK(fs::exists(name + awkward + ".gp"));
    CHECK(count_of(examples::colors::blue, name + awkward + ".png") > 0);
  }
  fs::current_path(before);
}

TEST_CASE("data may be empty, constant or not finite") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double inf = std::numeric_limits<double>::infinity();
  const Scratch scratch;
  examples::Figure figure({.columns = 4, .panel_width = 200, .panel_height = 200});
  for (const examples::Values& values : std::vector<examples::Values>{
           {}, {nan, inf, -inf}, {0, 0}, {1, 1}, {1e30, 1e30}, {1, nan, 2, inf, 3, 4}}) {
    for (const bool log : {false, true}) {
      figure.panel("", {.log = log}, {.log = log})
          .line(values, values, {.label = "line"})
          .scatter(values, values)
          .polygon(values, values)
          .histogram(values, 3, {}, {1, 1});
    }
  }
  figure.panel("").heat_map(Eigen::Matrix2d::Zero(), {0, 1}, {0, 1});
  figure.panel("").heat_map(Eigen::Matrix2d{{nan, inf}, {0, 1}}, {0, 1}, {0, 1});
  // This point shows only if the panel inherits neither a range nor a logarithmic scale.
  figure.panel("").scatter({nan, -50}, {1, -50}, {.color = examples::colors::purple, .size = 5});
  figure.save(scratch.path("odd.png"));
  CHECK(count_of(examples::colors::purple, scratch.path("odd.png")) > 0);
}

TEST_CASE("each value of an image becomes a sharp square") {
  const Scratch scratch;
  const Eigen::Matrix<double, 2, 4> images{{0, 1, 1, 1}, {9, 0, 0, NAN}};
  for (const int height : {1, 2, 4}) {
    examples::ImageGrid({.height = height, .width = 4 / height, .zoom = 3, .range = {0, 5}})
        .row("", images)
        .save(scratch.path("grid.png"));
    CHECK(count_of(0x000000, scratch.path("grid.png")) == 3 * 9);
    CHECK(count_of(0x333333, scratch.path("grid.png")) == 3 * 9);
  }
}

TEST_CASE("without gnuplot an example keeps its other results") {
  const Scratch scratch;
  const std::string folder = scratch.path();
  const std::string programs = std::getenv("PATH");
  setenv("PATH", folder.c_str(), 1);
  for (const int quick : {0, 1}) {
    std::ofstream(scratch.path("fit.png")) << "from an earlier run";
    const std::vector<const char*> arguments{"example", "--out", folder.c_str(), "--quick"};
    examples::Example example("example", "");
    CHECK(0 == example.run(3 + quick, arguments.data(), [&] {
      examples::Figure figure;
      figure.panel("").line({0, 1}, {0, 1});
      figure.save(example.output("fit.png"));
      example.metric("loss", 1);
      example.expect("loss", {1, 1});
    }));
    CHECK(fs::exists(scratch.path("metrics.json")));
    CHECK(fs::exists(scratch.path("fit.gp")));
    CHECK_FALSE(fs::exists(scratch.path("fit.png")));
  }
  setenv("PATH", programs.c_str(), 1);
}

}  // namespace
