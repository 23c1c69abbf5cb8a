// Undoes Burgers' equation, u_t + u u_x = viscosity u_xx, which loses information. The generated
// inverse of a bijective operator fails on it. A search under a prior finds the initial state with
// error bars, through a learned operator as well as through the solver. It also finds the
// viscosity.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <leftinv/inverse_problems/fields.hpp>
#include <leftinv/operators.hpp>
#include <stdexcept>
#include <string>

#include "operators/burgers_pairs.hpp"
#include "operators/relative_error.hpp"
#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using namespace examples::burgers;
using examples::relative_error;

namespace {

using Spectral = IntegralOp<Field<16>, Fourier<16>, LearnedW<>>;
template <int Channels>
struct Operator : Chain<On<Field<Channels>>, Linear<Channels, 16>, Repeat<4, Spectral, GELU>,
                        Linear<16, 16>, GELU, Linear<16, 1>> {};

using Filter = IntegralOp<Field<1>, Fourier<32>, LearnedW<>>;
struct Bijection : Bijective<Repeat<4, Filter, LeakyReLU<0.5>>, Filter> {};

struct Study {
  Pairs train;
  Pairs held_out;  // on which a learned operator's own error is measured
  Pairs test;
  Batch<double> measured;  // the test's final states, with noise
  double noise;
  FitOptions training;
};

Grid circle() { return Grid::periodic(nodes); }

template <class F>
AnyModel<float> trained(const Pairs& pairs, const auto& loss, const FitOptions& options) {
  Model<F> model(circle(), options.seed);
  fit(model, pairs.before, pairs.after, loss, options);
  return model;
}

NoiseModel with_error_of(const AnyModel<float>& model, const Pairs& held_out, double noise) {
  return {noise, make_statistics(held_out.after - measure(model, held_out.before))};
}

// Returns what the generated inverse makes of the measurements.
Batch<double> invert_plainly(examples::Example& example, const std::string& name,
                             const AnyModel<float>& model, const Study& study) {
  auto checked = model.checked_inverse(study.measured.cast<float>());
  std::ranges::sort(checked.amplification);
  example.metric(name + "_forward_error",
                 relative_error(measure(model, study.test.before), study.test.after));
  example.metric(name + "_inverse_error", relative_error(checked.values, study.test.before));
  example.metric(name + "_amplification", checked.amplification[checked.amplification.size() / 2]);
  return checked.values.cast<double>();
}

void report(examples::Example& example, const std::string& prefix, const FieldPosterior& found,
            const Batch<double>& truth) {
  const auto is_covered = (found.mean - truth).array().abs() <= 2 * found.deviation.array();
  example.metric(prefix + "inverse_error", relative_error(found.mean, truth));
  example.metric(prefix + "coverage", is_covered.cast<double>().mean());
  example.metric(prefix + "failed_rows", static_cast<double>(found.failed_rows.size()));
}

void find_viscosity(examples::Example& example, const Study& study, const FieldPrior& prior,
                    double truth, Random& random) {
  const auto record = [&](const std::string& name, double found, double deviation) {
    example.metric(name, found);
    example.metric(name + "_deviation", deviation);
    example.metric(name + "_error", std::abs(found / truth - 1));
  };
  const FieldPrior known = FieldPrior::known(study.test.before);
  const measurement::Solver solver(
      field_space(circle()), nodes, 1,
      [](const Eigen::VectorXd& u, const Eigen::VectorXd& c) { return evolved(u, c[0]); });
  const RestoredFields solved =
      restore(known.with_shared({Coefficient::positive(guessed_viscosity, 3)}), solver,
              study.measured, {.noise = study.noise});
  record("solver_viscosity", solved.coefficients(0, 0), solved.coefficient_deviations(0, 0));

  const Pairs varied = pairs_at_any_viscosity(static_cast<int>(study.train.before.rows()), random);
  const AnyModel<float> model = trained<Operator<2>>(varied, RelativeError{}, study.training);
  const Pairs held_out =
      pairs_at_any_viscosity(static_cast<int>(study.held_out.before.rows()), random);
  const NoiseModel noise = with_error_of(model, held_out, study.noise);
  const auto through_model = [&](const std::string& name, const FieldPrior& fields) {
    const RestoredFields found = restore(fields.with_shared({Coefficient::normal(0, std::log(3))}),
                                         model, study.measured, {.noise = noise});
    const double viscosity = guessed_viscosity * std::exp(found.coefficients(0, 0));
    record(name, viscosity, viscosity * found.coefficient_deviations(0, 0));
  };
  through_model("viscosity", known);
  if (!example.quick()) through_model("viscosity_without_states", prior);
}

void draw(const Study& study, const Batch<double>& plain, const FieldPosterior& learned,
          const FieldPosterior& solved, const std::filesystem::path& path) {
  using examples::colors::black;
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(nodes, 0, circle().node(nodes - 1));
  Eigen::VectorXd outline(2 * nodes);
  outline << x, x.reverse();
  examples::Figure figure({.columns = 3, .panel_width = 460, .panel_height = 340});
  for (int row = 0; row < 2; ++row) {
    const Eigen::VectorXd truth = study.test.before.row(row);
    figure.panel("Before and after", {"x"}, {"u"})
        .line(x, truth, {.label = "initial state", .color = black})
        .scatter(x, study.measured.row(row), {.label = "measured"});
    figure.panel("A generated inverse", {"x"}, {"u"})
        .line(x, plain.row(row), {.label = "inverse"})
        .line(x, truth, {.label = "initial state", .color = black});
    const Eigen::VectorXd mean = learned.mean.row(row);
    const Eigen::VectorXd reach = 2 * learned.deviation.row(row);
    Eigen::VectorXd band(2 * nodes);
    band << mean + reach, (mean - reach).reverse();
    figure.panel("Under a prior, with two deviations", {"x"}, {"u"})
        .polygon(outline, band, {.color = examples::colors::series(0), .opacity = 0.25})
        .line(x, mean, {.label = "learned operator", .color = examples::colors::series(0)})
        .scatter(x, solved.mean.row(row), {.label = "solver", .color = examples::colors::series(1)})
        .line(x, truth, {.label = "initial state", .color = black});
  }
  figure.save(path);
}

Study study_of(bool quick, double viscosity, double noise, int steps, Random& random) {
  if (!(viscosity >= least_viscosity && viscosity <= most_viscosity)) {
    throw std::runtime_error("--viscosity: expected a number from 0.005 to 0.1, found " +
                             std::to_string(viscosity));
  }
  if (!(noise > 0))
    throw std::runtime_error("--noise: expected a positive share, found " + std::to_string(noise));
  Study study{.train = pairs_at(viscosity, quick ? 200 : 1000, random),
              .held_out = pairs_at(viscosity, quick ? 40 : 200, random),
              .test = pairs_at(viscosity, quick ? 4 : 100, random),
              .measured = {},
              .noise = 0,
              .training = {.steps = quick ? std::min(steps, 400) : steps,
                           .batch = 32,
                           .learning_rate = 1e-2,
                           .threads = 1,
                           .seed = Seed{random.bits()},
                           .warmup = 100,
                           .clip = 1}};
  study.noise = noise * std::sqrt(study.train.after.array().square().mean());
  study.measured = with_noise(study.test.after, study.noise, random);
  return study;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("burgers", "Finds initial states and the viscosity from final states.");
  int seed = 1;
  int steps = 6000;
  double noise = 0.01;
  double viscosity = 0.02;
  example.option("--seed", seed, "Seed of the data, the noise and the training");
  example.option("--steps", steps, "Training steps");
  example.option("--noise", noise, "Its deviation, as a share of the final states' size");
  example.option("--viscosity", viscosity, "From 0.005 to 0.1");

  return example.run(argc, argv, [&] {
    Random random(Seed{static_cast<std::uint64_t>(seed)});
    const Study study = study_of(example.quick(), viscosity, noise, steps, random);
    const Pairs& test = study.test;
    example.metric("solver_error", cole_hopf_error(viscosity));
    example.metric("unchanged_error", relative_error(study.measured, test.before));
    const Batch<double> plain = invert_plainly(
        example, "plain", trained<Bijection>(study.train, RelativeError{}, study.training), study);
    // An inverse tolerates noise only if it is trained with noise.
    const Pairs noisy{study.train.before, with_noise(study.train.after, study.noise, random)};
    invert_plainly(example, "both_directions",
                   trained<Bijection>(noisy, BothDirections{}, study.training), study);

    const AnyModel<float> model =
        trained<Operator<1>>(study.train, RelativeError{}, study.training);
    save(model, example.output("model.safetensors"));
    example.metric("forward_error", relative_error(measure(model, test.before), test.after));
    const FieldPrior prior(make_statistics(study.train.before));
    const FieldPosterior learned = sample_posterior(
        prior, model, study.measured, {.noise = with_error_of(model, study.held_out, study.noise)});
    report(example, "", learned, test.before);

    const measurement::Solver solver(field_space(circle()), nodes, [&](const Eigen::VectorXd& u) {
      return evolved(u, viscosity);
    });
    const FieldPosterior solved =
        sample_posterior(prior, solver, study.measured, {.noise = study.noise});
    report(example, "solver_", solved, test.before);
    draw(study, plain, learned, solved, example.output("burgers.png"));
    find_viscosity(example, study, prior, viscosity, random);

    example.expect("solver_error", {.most = 1e-8});
    example.expect("plain_inverse_error", {.least = 1});
    example.expect("plain_amplification", {.least = 20});
    example.expect("forward_error", {.most = 0.05});
    example.expect("inverse_error", {.most = 0.35});
    example.expect("solver_inverse_error", {.most = 0.3});
    example.expect("solver_coverage", {.least = 0.75});
    example.expect("solver_viscosity_error", {.most = 0.05});
    example.expect("viscosity_error", {.most = 0.2});
  });
}
