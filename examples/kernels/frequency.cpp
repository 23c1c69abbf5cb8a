// Detecting a 50 Hz tone in noise with random ReLU units. Band-pass tuning curves need far fewer
// units than white weights, and are blind to a tone outside their band, except that a loud one
// leaves less power for the noise.
#include <algorithm>
#include <cmath>
#include <complex>
#include <leftinv/kernels.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "kernels/trials.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using examples::Labelled;

namespace {

constexpr int samples = 200;                                 // at 2 kHz
constexpr double tone = 2 * std::numbers::pi * 5 / samples;  // radians a sample

// One layer is cut into independent layers of these widths.
const std::vector<int> widths{10, 25, 100, 500};

template <class Weights>
using Units = Model<Chain<RandomLinear<samples, 635, Weights>, ReLU>, double>;

// Every other signal holds the tone. All have unit power.
Labelled signals(double amplitude, Random& random) {
  constexpr int count = 2000;
  Labelled set{examples::normal_matrix(count, samples, random), RowMatrix::Constant(count, 1, -1)};
  for (int i = 0; i < count; i += 2) {
    const double phase = 2 * std::numbers::pi * random.uniform();
    for (int t = 0; t < samples; ++t) {
      set.inputs(i, t) = amplitude * std::numbers::sqrt2 * std::cos(tone * t + phase) +
                         std::sqrt(1 - amplitude * amplitude) * set.inputs(i, t);
    }
    set.targets(i) = 1;
  }
  return set;
}

RowMatrix tone_power(const RowMatrix& x) {
  RowMatrix power(x.rows(), 1);
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    std::complex<double> sum;
    for (int t = 0; t < samples; ++t) sum += x(i, t) * std::polar(1.0, tone * t);
    power(i) = std::norm(sum);
  }
  return power;
}

struct Task {
  Labelled train;
  Labelled test;

  // The test error of a detector that thresholds the power at the tone's frequency. The threshold
  // is the best one on the training set.
  [[nodiscard]] double power_detector_error() const {
    const RowMatrix power = tone_power(train.inputs);
    std::pair best{100.0, 0.0};
    for (Eigen::Index i = 0; i < power.size(); ++i) {
      const double error = examples::percent_wrong(power.array() - power(i), train.targets);
      best = std::min(best, {error, power(i)});
    }
    return examples::percent_wrong(tone_power(test.inputs).array() - best.second, test.targets);
  }
};

struct Family {
  std::string name;
  std::string label;
  Task (*respond)(const Task&, Seed);
  RowMatrix weights;
};

template <class Weights>
Family family(std::string name, std::string label) {
  const auto respond = [](const Task& task, Seed seed) {
    const Units<Weights> units(seed);
    return Task{through(units, task.train), through(units, task.test)};
  };
  return {std::move(name), std::move(label), respond, Units<Weights>().block("0.weight")};
}

void compare(examples::Example& example, examples::Panel& panel, const std::string& prefix,
             const Family& weights, const std::vector<Task>& tasks) {
  std::vector<std::vector<double>> errors(widths.size());
  int seed = 0;
  for (const Task& task : tasks) {
    const Task responses = weights.respond(task, Seed{seed++});
    int first = 0;
    for (std::size_t i = 0; i < widths.size(); first += widths[i++]) {
      errors[i].push_back(ridge_error(responses.train, responses.test, first, widths[i]));
    }
  }
  std::vector<double> means;
  for (const int m : widths) {
    means.push_back(
        report(example, prefix + weights.name + "_m" + std::to_string(m), errors[means.size()]));
  }
  panel.line(widths, means, {.label = weights.label});
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("frequency", "Band-pass tuning curves detect a tone with few units.");
  int draws = 10;
  example.option("--draws", draws, "Independent signals and layers");

  return example.run(argc, argv, [&] {
    const std::vector families{family<Gaussian<per_input(1)>>("white", "white"),
                               family<BandPass<1, 6>>("band", "10 to 60 Hz"),
                               family<Mechanosensory<1, 6, 100>>("decaying", "the same, decaying"),
                               family<BandPass<20, 25>>("wrong_band", "200 to 250 Hz")};
    examples::Figure figure;
    auto& curves = figure.panel("One unit of each kind", {"time, ms"}, {"weight, offset"});
    double offset = 0;
    for (const Family& each : families) {
      const Eigen::ArrayXd curve = each.weights.row(0);
      curves.line(Eigen::ArrayXd::LinSpaced(samples, 0, 99.5), curve - offset, {.size = 1.5});
      offset += 0.45;
    }

    Random random(Seed{1}, 1);
    for (const int percent : {80, 30}) {
      std::vector<Task> tasks;
      std::vector<double> detector;
      for (int draw = 0; draw < draws_for(example, draws); ++draw) {
        tasks.push_back({signals(percent / 100.0, random), signals(percent / 100.0, random)});
        detector.push_back(tasks.back().power_detector_error());
      }
      const std::string prefix = "amplitude" + std::to_string(percent) + "_";
      auto& panel = figure.panel("Tone of amplitude 0." + std::to_string(percent / 10),
                                 {.label = "units", .log = true},
                                 {.label = "test error, %", .limits = examples::Range{-2, 80}});
      for (const Family& each : families) compare(example, panel, prefix, each, tasks);
      const double least = report(example, prefix + "power_detector", detector);
      panel.line({10, 500}, {least, least}, {"power at 50 Hz", examples::colors::grey, 1});
    }
    figure.save(example.output("frequency.png"));
    example.expect("amplitude30_band_m100", {.most = 12});  // 4%, where chance is 50%
    example.expect("amplitude30_decaying_m100", {.most = 15});
    example.expect("amplitude30_wrong_band_m100", {.least = 40});
  });
}
