// What every example shares: --help, --quick, --out DIR, metrics.json and one-line errors.
//
//   int main(int argc, char** argv) {
//     examples::Example example("moons", "Fits a flow to two moons.");
//     int steps = 3000;
//     example.option("--steps", steps, "Training steps");
//     return example.run(argc, argv, [&] {
//       example.metric("loss", train(example.quick() ? 200 : steps));
//       example.expect("loss", {.most = 1.4});  // 0.8, and 2.5 untrained
//     });
//   }
//
// The comment beside a bound gives what a quick run finds, and then what a broken model would.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace examples {

struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
};

class Example {
 public:
  Example(std::string name, std::string description);

  // The variable's present value is the default. A bool is a flag, and a name that has no leading
  // dashes is a positional argument. A vector takes a list between commas, and may be given again.
  template <class Value>
  void option(std::string name, Value& variable, std::string help) {
    options_.push_back({std::move(name), &variable, std::move(help)});
  }

  // Reads the command line, makes the output directory, calls `body` and writes metrics.json.
  // Returns the exit code: 1 after an exception, and 2 for a wrong command line. A picture that
  // cannot be drawn is only reported.
  int run(int argc, const char* const* argv, const std::function<void()>& body);

  [[nodiscard]] bool quick() const { return quick_; }
  // A checked run is a quick one with none of the example's own options, so its figures are known.
  [[nodiscard]] bool is_checked() const { return is_checked_; }

  // A file in the output directory.
  [[nodiscard]] std::filesystem::path output(const std::filesystem::path& file) const {
    return directory_ / file;
  }

  // Prints the value and keeps it for metrics.json. One that is not finite is an error.
  void metric(const std::string& name, double value);

  // Fails a checked run unless the metric, which must be recorded already, is within the bounds.
  // Every example states some bounds that a broken model would miss.
  void expect(const std::string& name, const Bounds& bounds);

 private:
  struct Option {
    std::string name;
    std::variant<bool*, int*, float*, double*, std::string*, std::filesystem::path*,
                 std::vector<std::string>*>
        variable;
    std::string help;
  };

  void write_metrics() const;

  std::string name_;
  std::string description_;
  std::filesystem::path directory_;
  bool quick_ = false;
  bool is_checked_ = false;
  bool has_bounds_ = false;
  std::vector<Option> options_;
  std::vector<std::pair<std::string, double>> metrics_;
};

}  // namespace examples
