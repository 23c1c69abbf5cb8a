// A flow cannot tie a knot: in R^3 it maps the circle to the trefoil only by tearing it across a
// crossing. With more dimensions, one strand can pass around another.
#include <cmath>
#include <leftinv/leftinv.hpp>
#include <leftinv/manifold/model_spaces.hpp>
#include <numbers>
#include <string>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

template <int M>
struct Net : Injective<Embed<2, M>, Repeat<8, Orthogonal<M>, Coupling<M>>, Orthogonal<M>> {};

struct Curve {
  Eigen::VectorXd angles;
  Batch<float, 2> circle;
  Batch<float> knot;
};

Curve trefoil(int points, int dimension) {
  Curve curve{Eigen::VectorXd(points), Batch<float, 2>(points, 2),
              Batch<float>::Zero(points, dimension)};
  for (int i = 0; i < points; ++i) {
    const double t = curve.angles[i] = 2 * std::numbers::pi * (i + 0.5) / points;
    curve.circle.row(i) = latent::Circle::at(t).cast<float>();
    curve.knot(i, 0) = static_cast<float>(std::sin(t) + 2 * std::sin(2 * t));
    curve.knot(i, 1) = static_cast<float>(std::cos(t) - 2 * std::cos(2 * t));
    curve.knot(i, 2) = static_cast<float>(-std::sin(3 * t));
  }
  return curve;
}

// Trains from three seeds and keeps the fit of least error, since some seeds misplace whole arcs.
template <int M>
Batch<float> fitted(const Curve& test, FitOptions recipe, int first_seed) {
  const Curve train = trefoil(4096, M);
  Batch<float> best;
  float least = 0;
  for (int start = 0; start < 3; ++start) {
    recipe.seed = Seed{first_seed + start};
    Model<Net<M>> net{recipe.seed};
    fit(net, train.circle, train.knot, SquaredError{}, recipe);
    const float error = (net(train.circle) - train.knot).squaredNorm();
    if (start > 0 && error >= least) continue;
    least = error;
    best = net(test.circle);
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("trefoil", "Fits a circle to a knot in 3, 4 and 7 dimensions.");
  int steps = 8000;
  int seed = 1;
  example.option("--steps", steps, "Training steps of each start");
  example.option("--seed", seed, "Of the first start's weights and batches");

  return example.run(argc, argv, [&] {
    const FitOptions recipe{.steps = example.quick() ? std::min(steps, 200) : steps,
                            .batch = 128,
                            .learning_rate = 3e-3,
                            .threads = 1,
                            .warmup = 100,
                            .clip = 1};
    examples::Figure figure({.columns = 2});
    const auto report = [&](int m, const auto& fit_in) {
      const Curve test = trefoil(example.quick() ? 2000 : 100000, m);
      const Batch<float> curve = fit_in(test, recipe, seed);
      const Eigen::VectorXf errors = (curve - test.knot).rowwise().norm();
      const std::string name = std::to_string(m);
      example.metric("rms_error_" + name, std::sqrt(errors.array().square().mean()));
      example.metric("max_error_" + name, errors.maxCoeff());
      example.expect("rms_error_" + name, {.most = 1});  // above 2 untrained

      Eigen::VectorXf torn = curve.col(0);
      for (Eigen::Index i = 0; i < torn.size(); ++i) torn[i] = errors[i] > 0.2 ? torn[i] : NAN;
      const Batch<float> knot = trefoil(2000, m).knot;
      figure.panel("In R^" + name + ", from above", {"x"}, {"y"})
          .equal_scales()
          .line(knot.col(0), knot.col(1), {"trefoil", examples::colors::grey, 7, 0.5})
          .line(curve.col(0), curve.col(1), {"fit", examples::colors::blue})
          .scatter(torn, curve.col(1), {"error above 0.2", examples::colors::red});
      figure.panel("Error in R^" + name, {"angle"}, {"distance", true, {{1e-4, 10}}})
          .line(test.angles, errors, {.size = 1});
    };
    report(3, fitted<3>);
    report(4, fitted<4>);
    report(7, fitted<7>);
    figure.save(example.output("trefoil.png"));
  });
}
