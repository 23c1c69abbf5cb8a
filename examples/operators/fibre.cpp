// Learns how a signal changes along an optical fibre, u_t = i (0.05 u_xx - |u|^2 u), from examples
// of the forward map alone. The generated inverse then recovers what was sent.
#include <algorithm>
#include <filesystem>
#include <leftinv/operators.hpp>
#include <numbers>

#include "operators/fibre.hpp"
#include "operators/relative_error.hpp"
#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using examples::relative_error;
using examples::Signals;

namespace {

// The channels are the real and imaginary parts. Free multipliers would fit as well, but could damp
// some modes so much that the inverse is of no use.
using Dispersion = IntegralOp<Field<2>, UnitaryFourier<16>>;
using Shear = Chain<Coupling<2, Additive, Mlp<24, 24>>, Reverse>;
struct Fibre : Bijective<Repeat<8, Dispersion, Shear, Shear>> {};

Grid circle(int nodes) { return Grid::periodic(nodes, 0, 2 * std::numbers::pi); }

void draw(const Model<Fibre>& model, const Signals& test, const std::filesystem::path& path) {
  const int n = model.grid().size();
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(n, 0, model.grid().node(n - 1));
  examples::Figure figure({.columns = 2, .panel_width = 560});
  const auto panel = [&](const char* title, const Batch<float>& truth, const Batch<float>& found) {
    figure.panel(title, {"x"}, {"u"})
        .line(x, truth.row(0).head(n), {.label = "real part"})
        .line(x, truth.row(0).tail(n), {.label = "imaginary part"})
        .scatter(x, found.row(0).head(n), {.label = "model", .color = examples::colors::black})
        .scatter(x, found.row(0).tail(n), {.color = examples::colors::black});
  };
  panel("Received: the learned map", test.received, model(test.sent));
  panel("Sent: its generated inverse", test.sent, model.inverse(test.received));
  figure.save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("fibre", "Learns propagation in an optical fibre, and undoes it.");
  int steps = 1000;
  example.option("--steps", steps, "Training steps");

  return example.run(argc, argv, [&] {
    describe<Fibre>();
    example.metric("solver_error", examples::plane_wave_error(64));
    const int tests = example.quick() ? 4 : 200;
    const Signals train = examples::fibre_signals(example.quick() ? 128 : 1000, 64, Seed{1});
    Model<Fibre> model(circle(64), Seed{1});
    fit(model, train.sent, train.received, RelativeError{},
        {.steps = example.quick() ? std::min(steps, 150) : steps,
         .batch = 32,
         .learning_rate = 1e-2,
         .warmup = 100,
         .clip = 1});
    save(model, example.output("model.safetensors"));

    const Signals test = examples::fibre_signals(tests, 64, Seed{2});
    example.metric("forward_error", relative_error(model(test.sent), test.received));
    example.metric("inverse_error", relative_error(model.inverse(test.received), test.sent));
    example.metric("round_trip", relative_error(model.inverse(model(test.sent)), test.sent));

    // The same signals at twice the resolution, with no more training.
    const Signals fine = examples::fibre_signals(tests, 128, Seed{2});
    example.metric("inverse_error_128",
                   relative_error(model.on(circle(128)).inverse(fine.received), fine.sent));
    example.expect("solver_error", {.most = 1e-10});
    example.expect("forward_error", {.most = 0.5});  // 1.23 untrained
    example.expect("inverse_error_128", {.most = 0.5});
    example.expect("round_trip", {.most = 1e-4});
    draw(model, test, example.output("fibre.png"));
  });
}
