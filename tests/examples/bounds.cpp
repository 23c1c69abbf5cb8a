// The bounds that the examples put on their quick runs can fail, and only on those runs.
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "support/example.hpp"
#include "support/scratch.hpp"

namespace {

int exit_code(std::vector<const char*> arguments, const char* bounded, double loss) {
  const leftinv::testing::Scratch scratch;
  const std::string folder = scratch.path("out").string();
  arguments.insert(arguments.begin(), {"example", "--out", folder.c_str()});
  examples::Example example("example", "");
  std::string file;
  int steps = 1;
  example.option("file", file, "");
  example.option("--steps", steps, "");
  return example.run(static_cast<int>(arguments.size()), arguments.data(), [&] {
    example.metric("loss", loss);
    if (bounded != nullptr) example.expect(bounded, {1, 2});
  });
}

TEST_CASE("a quick run is held to its bounds") {
  CHECK(exit_code({"--quick"}, "loss", 1.5) == 0);
  CHECK(exit_code({"--quick"}, "loss", 0.5) == 1);
  CHECK(exit_code({"--quick"}, "loss", 2.5) == 1);
  CHECK(exit_code({"--quick"}, "misspelt", 1.5) == 1);
  CHECK(exit_code({"--quick"}, nullptr, 1.5) == 1);
}

TEST_CASE("other runs are not") {
  CHECK(exit_code({}, "loss", 2.5) == 0);
  CHECK(exit_code({"--quick", "--steps", "0"}, "loss", 2.5) == 0);
  CHECK(exit_code({"--quick", "mine.csv"}, "loss", 2.5) == 0);
}

}  // namespace
