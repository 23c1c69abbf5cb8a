// Expand, then project. A plane curve that crosses itself is not injective, but it is a limit of
// injective ReLU networks into R^3: fit any g, keep t beside g(t), and project to g(t) + eps A t.
#include <iostream>
#include <leftinv/certify/model.hpp>
#include <leftinv/leftinv.hpp>
#include <numbers>

#include "support/example.hpp"
#include "support/plot.hpp"

namespace {

using namespace leftinv;
namespace colors = examples::colors;

constexpr int hinges = 62;
constexpr float start = -1;
constexpr float length = 2 * std::numbers::pi_v<float>;
constexpr float middle = start + length / 2;

struct Plane : Chain<Linear<1, hinges>, ReLU, Linear<hinges, 2>> {};
struct Lifted : Chain<Linear<1, hinges + 2>, ReLU, Linear<hinges + 2, 3>> {};

Batch<float, 1> times(int count) {
  return Batch<float, 1>::LinSpaced(count, start, start + length);
}

Batch<float, 3> figure_eight(const Batch<float, 1>& t) {
  Batch<float, 3> curve = Batch<float, 3>::Zero(t.rows(), 3);
  curve.col(0) = t.array().sin();
  curve.col(1) = (2 * t).array().sin();
  return curve;
}

// Only the last layer is trained. The kinks of the ReLU units stay evenly spaced in t, and each
// unit is active between its kink and the nearer end of the interval.
Model<Plane> fit_plane_curve(int steps) {
  Batch<float, 1> side(hinges);
  Batch<float, 1> bias(hinges);
  for (int k = 0; k < hinges; ++k) {
    side[k] = k < hinges / 2 ? -1 : 1;
    const int knot = k < hinges / 2 ? k + 1 : k;
    bias[k] = -side[k] * (start + length * static_cast<float>(knot) / hinges);
  }
  Model<Plane> g;
  g.set_block("0.weight", side);
  g.set_block("0.bias", bias);
  g.set_block("2.weight", Batch<float>::Zero(2, hinges));
  const Batch<float, 1> t = times(256);
  const Batch<float, 2> target = figure_eight(t).leftCols(2);
  fit(g, t, target, SquaredError{},
      {.steps = steps, .learning_rate = 0.02, .threads = 1, .beta1 = 0.99, .frozen = {"0"}});
  return g;
}

// Two more units carry s = t - middle as relu(s) - relu(-s).
Model<Lifted> project(const Model<Plane>& g, const Point<float, 3>& tilt) {
  Batch<float, 1> side(hinges + 2);
  Batch<float, 1> bias(hinges + 2);
  side << g.block("0.weight"), 1, -1;
  bias << g.block("0.bias"), -middle, middle;
  Batch<float> out = Batch<float>::Zero(3, hinges + 2);
  out.topLeftCorner(2, hinges) = g.block("2.weight");
  out.col(hinges) = tilt;
  out.col(hinges + 1) = -tilt;

  Model<Lifted> net;
  net.set_block("0.weight", side);
  net.set_block("0.bias", bias);
  net.set_block("2.weight", out);
  net.set_block("2.bias", Point<float, 3>(g.block("2.bias")(0), g.block("2.bias")(1), 0));
  return net;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("universal", "Approximates a figure-eight by an injective network.");
  int steps = 10000;
  float epsilon = 0.003F;
  example.option("--steps", steps, "Training steps");
  example.option("--epsilon", epsilon, "The length of the projection's tilt");

  return example.run(argc, argv, [&] {
    const Model<Plane> g = fit_plane_curve(steps);
    const Box interval{Eigen::VectorXd::Constant(1, start),
                       Eigen::VectorXd::Constant(1, start + length)};
    const auto flat = certify(project(g, Point<float, 3>::Zero()), {.domain = interval});
    std::cout << "in the plane, " << to_string(flat.verdict()) << ": " << flat.reason() << '\n';

    // Almost every direction gives an injective map, but this one might not. So the saved weights
    // are loaded again and certified.
    const Point<float, 3> direction = Point<float, 3>(0.2F, -0.3F, 1).normalized();
    save(project(g, epsilon * direction), example.output("universal.safetensors"));
    const auto net = load<Lifted>(example.output("universal.safetensors"));
    const auto answer = certify(net);
    std::cout << "tilted, on all of R, " << to_string(answer.verdict()) << ": " << answer.reason()
              << '\n';

    const Batch<float, 1> t = times(20001);
    const Batch<float, 3> y = net(t);
    const Batch<float, 3> target = figure_eight(t);
    const Batch<float, 1> error = (y - target).rowwise().norm();
    example.metric("max_error", error.maxCoeff());
    example.metric("proved", answer.proved() ? 1 : 0);
    if (answer.proved()) {
      const Batch<float, 1> few = times(201);
      const Batch<float, 1> back = answer.certified().inverse(net(few));
      example.metric("round_trip", (back - few).cwiseAbs().maxCoeff());
    }
    example.expect("max_error", {.most = 0.03});  // 0.01, and above 1 untrained
    example.expect("proved", {1, 1});
    example.expect("round_trip", {.most = 1e-3});

    examples::Figure figure;
    auto& above = figure.panel("From above", {"y1"}, {"y2"})
                      .line(target.col(0), target.col(1),
                            {.label = "target", .color = colors::orange, .size = 6})
                      .line(y.col(0), y.col(1), {.label = "network", .color = colors::blue});
    auto& side = figure.panel("From the side", {"y1"}, {"y3"}).line(y.col(0), y.col(2));
    if (const auto& collision = flat.collision()) {
      const Eigen::Vector2d both(collision->first.approximate()[0],
                                 collision->second.approximate()[0]);
      std::cout << "without the tilt, t = " << both[0] << " and " << both[1] << " collide\n";
      const Batch<float, 3> parted = net(both);
      const examples::Style style{
          .label = "collision before the tilt", .color = colors::red, .size = 4};
      above.scatter(parted.col(0), parted.col(1), {.color = colors::red, .size = 4});
      side.scatter(parted.col(0), parted.col(2), style);
    }
    figure.panel("Distance from the target", {"t"}, {.label = "error", .limits = {{0, 0.02}}})
        .line(t, error, {.size = 1});
    figure.save(example.output("universal.png"));
  });
}
