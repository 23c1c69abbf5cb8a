// The decay K* -> K pi, written forwards: from the parent's mass and two angles to the kaon's
// momentum. The compiler inverts it, and a flow learns the density of the momenta through it.
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <leftinv/leftinv.hpp>
#include <numbers>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using namespace leftinv::symbols;

namespace {

// The sum and the difference of the daughters' masses, in GeV.
constexpr double threshold = 0.634;
constexpr double gap = 0.354;
constexpr Interval masses = between(0.64, 1.4);

constexpr auto mass = x_<0>;
constexpr auto cosine = x_<1>;
constexpr auto azimuth = x_<2>;
constexpr auto p =
    sqrt((mass * mass - threshold * threshold) * (mass * mass - gap * gap)) / (2 * mass);
constexpr auto across = p * sqrt(1 - cosine * cosine);

using PhaseSpace = VecOf<masses, between(-1, 1), angles>;
struct Decay
    : Injective<On<PhaseSpace>, System<across * cos(azimuth), across * sin(azimuth), p * cosine>> {
};

// Two real coordinates and an angle, each changed in turn by a spline of its own kind.
using Net = Mlp<32, 32>;
using Wide =
    Spline<24, OnLine<14>>;  // events near an end of their interval lie far out on the line
struct Flow
    : Injective<Base<Independent<Normal, Normal, Uniform<angles>>>,
                Repeat<2, Coupling<3, Wide, Net, Keep<1, 2>>, Coupling<3, Wide, Net, Keep<0, 2>>,
                       Coupling<3, Spline<6, OnCircle>, Net, Keep<0, 1>>>,
                Onto<PhaseSpace>, Decay> {};

constexpr double pi = std::numbers::pi;
constexpr double peak = 0.892;
constexpr double half_width = 0.025;

double phase_at(double m) { return std::atan((m - peak) / half_width); }

// A Breit-Wigner line, times the angular distribution of a polarised vector meson.
double true_density(double m, double c, double phi) {
  const double line = half_width / (std::pow(m - peak, 2) + half_width * half_width) /
                      (phase_at(masses.high) - phase_at(masses.low));
  return line * 3 / (4 * pi) * (0.7 * c * c + 0.15 * (1 - c * c) * (1 + 0.8 * std::cos(2 * phi)));
}

struct Events {
  Batch<double, 3> causes;  // mass, cosine and azimuth
  Batch<double, 3> momenta;
  double nll = 0;  // of the momenta, under the true density
};

// By hand, from the kaon's energy, so that it checks the generated code.
Events simulate(int count, Seed seed) {
  Events events{Batch<double, 3>(count, 3), Batch<double, 3>(count, 3)};
  Random random(seed);
  for (int row = 0; row < count;) {
    const double m =
        peak + half_width * std::tan(std::lerp(phase_at(masses.low), phase_at(masses.high),
                                               random.uniform()));
    const double c = 2 * random.uniform() - 1;
    const double phi = pi * (2 * random.uniform() - 1);
    if (random.uniform() * true_density(m, 1, 0) > true_density(m, c, phi)) continue;
    const double energy = (m * m + threshold * gap) / (2 * m);
    const double size = std::sqrt(energy * energy - std::pow((threshold + gap) / 2, 2));
    const double sine = std::sqrt(1 - c * c);
    events.causes.row(row) << m, c, phi;
    events.momenta.row(row++) << size * sine * std::cos(phi), size * sine * std::sin(phi), size * c;
    const double volume = size * energy * (m - energy) / m;  // p^2 dp/dm
    events.nll -= std::log(true_density(m, c, phi) / volume) / count;
  }
  return events;
}

void draw(const Events& events, const Batch<double, 3>& samples, const Model<Decay, double>& decay,
          const std::filesystem::path& path) {
  examples::Figure figure;
  const auto show = [&](const char* title, const Batch<double, 3>& momenta, int colour) {
    const examples::Range range{-0.55, 0.55};
    figure
        .panel(title, {.label = "px / GeV", .limits = range},
               {.label = "pz / GeV", .limits = range})
        .scatter(momenta.col(0).head(4000), momenta.col(2).head(4000),
                 {.color = examples::colors::series(colour), .size = 1.1, .opacity = 0.6})
        .equal_scales();
  };
  show("Simulated momenta", events.momenta, 0);
  show("Samples of the flow", samples, 1);
  const examples::Range range{0.7, 1.1};
  const Batch<double, 3> of_events = decay.inverse(events.momenta);
  const Batch<double, 3> of_samples = decay.inverse(samples);
  figure.panel("Masses, by the generated inverse", {.label = "m / GeV"})
      .histogram(of_events.col(0), 60, {.label = "simulated", .opacity = 0.6}, range)
      .histogram(of_samples.col(0), 60, {.label = "flow", .opacity = 0.6}, range);
  figure.save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("systems", "Inverts a two-body decay, and learns a flow through it.");
  int steps = 3000;
  int seed = 1;
  example.option("--steps", steps, "Training steps");
  example.option("--seed", seed, "Of the events, the first weights and the batches");

  return example.run(argc, argv, [&] {
    std::printf("The inverse, from the momentum y to the mass and the angles x:\n%s",
                inverse_text<Decay>().c_str());
    const Model<Decay, double> decay;
    const Events train = simulate(50000, Seed{2 * seed});
    const Events test = simulate(20000, Seed{2 * seed + 1});
    example.metric("inverse_error",
                   (decay.inverse(test.momenta) - test.causes).cwiseAbs().maxCoeff());
    example.expect("inverse_error", {.most = 1e-10});

    // Lines of a momentum and its causes, for systems.sh to compare the C with.
    emit_c(decay, "decay", example.output("decay.h"));
    std::ofstream expected(example.output("expected.txt"));
    expected.precision(17);
    for (int row = 0; row < 100; ++row) {
      for (int i = 0; i < 6; ++i)
        expected << (i < 3 ? test.momenta : test.causes)(row, i % 3) << (i < 5 ? " " : "\n");
    }

    Model<Flow, double> flow{Seed{seed}};
    fit(flow, train.momenta, Likelihood{},
        {.steps = example.quick() ? 300 : steps, .learning_rate = 3e-3, .seed = Seed{seed}});
    example.metric("true_nll", test.nll);
    example.metric("excess_nll", -flow.log_prob(test.momenta).mean() - test.nll);
    example.expect("excess_nll", {-0.01, 0.1});  // 0.02, and over 1 untrained
    draw(test, flow.sample(20000, Seed{seed}), decay, example.output("systems.png"));
  });
}
