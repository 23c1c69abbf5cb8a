// Patches of edges and lines form a Klein bottle in R^9 (Carlsson, Ishkhanov, de Silva and
// Zomorodian 2008). An injective flow maps its model space there, and then learns a density from
// samples alone.
#include <algorithm>
#include <cmath>
#include <leftinv/leftinv.hpp>
#include <leftinv/manifold/model_spaces.hpp>
#include <leftinv/manifold/wasserstein.hpp>
#include <numbers>
#include <vector>

#include "support/example.hpp"
#include "support/image_grid.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using latent::KleinBottle;

namespace {

template <int N>
using Step = Chain<Orthogonal<N>, Coupling<N, Affine, MlpWith<SiLU, 64, 64>>>;
struct Net : Injective<Repeat<4, Step<4>>, Embed<4, 9>, Repeat<6, Step<9>>, Orthogonal<9>> {};

using Patch = Point<double, 9>;
using Patches = Batch<float, 9>;
constexpr double turn = 2 * std::numbers::pi;

// cos p u^2 + sin p u, centred, where u is the height along the direction t / 2.
Patch pattern(double t, double p) {
  Patch patch;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      const double u = x * std::cos(t / 2) + y * std::sin(t / 2);
      patch[3 * y + x + 4] = std::cos(p) * u * u + std::sin(p) * u;
    }
  }
  return patch.array() - patch.mean();
}

// With density proportional to exp(cos 2t - cos 2p): level and upright edges are the commonest.
Patches target(Eigen::Index count, Seed seed) {
  Random random(seed);
  Patches patches(count, 9);
  for (Eigen::Index i = 0; i < count;) {
    const double t = turn * random.uniform();
    const double p = turn * random.uniform();
    if (random.uniform() > std::exp(std::cos(2 * t) - std::cos(2 * p) - 2)) continue;
    patches.row(i++) = pattern(t, p).normalized().cast<float>();
  }
  return patches;
}

Dataset<float> paired(const BatchRequest& request) {
  Random random(request.seed);
  Batch<float, 4> points(request.rows, 4);
  Patches patches(request.rows, 9);
  for (int i = 0; i < request.rows; ++i) {
    const double t = turn * random.uniform();
    const double p = turn * random.uniform();
    points.row(i) = KleinBottle::at(t, p).cast<float>();
    patches.row(i) = pattern(t, p).normalized().cast<float>();
  }
  return {std::move(points), std::move(patches)};
}

// The angles of the nearest point of the true bottle to each patch, and the distance from it.
struct Nearest {
  std::vector<double> t;
  std::vector<double> p;
  Eigen::VectorXd distance;
};

// At a fixed t, the bottle is the unit circle in the plane of two orthogonal patches, a line and an
// edge. So the nearest p comes from a projection, and only t needs a search.
Nearest nearest_to(const Patches& patches) {
  const auto count = static_cast<std::size_t>(patches.rows());
  Nearest nearest{std::vector<double>(count), std::vector<double>(count),
                  Eigen::VectorXd::Constant(patches.rows(), INFINITY)};
  constexpr int directions = 4000;
  for (int k = 0; k < directions; ++k) {
    const double t = turn * k / directions;
    const Patch line = pattern(t, 0);
    const Patch edge = pattern(t, turn / 4);
    for (Eigen::Index i = 0; i < patches.rows(); ++i) {
      const Patch x = patches.row(i).cast<double>();
      const double a = x.dot(line) / line.squaredNorm();
      const double b = x.dot(edge) / edge.squaredNorm();
      const double distance = (x - (a * line + b * edge).normalized()).norm();
      if (distance >= nearest.distance[i]) continue;
      nearest.t[i] = t;
      nearest.p[i] = std::atan2(b, a);
      nearest.distance[i] = distance;
    }
  }
  return nearest;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("klein", "Learns a density on the Klein bottle of image patches.");
  int steps = 3000;
  example.option("--steps", steps, "Training steps on the Wasserstein loss");

  return example.run(argc, argv, [&] {
    const int points = example.quick() ? 100 : 1000;
    Model<Net> net{Seed{1}};
    const auto generated = [&](int count, Seed seed) {
      return net(KleinBottle::sample(count, seed));
    };
    const auto w2 = [&](const auto& source) {
      double total = 0;
      for (int draw = 0; draw < 5; ++draw) {
        total +=
            wasserstein(source(points, Seed{10 + draw}), target(points, Seed{20 + draw})).value;
      }
      return total / 5;
    };
    examples::Figure figure({.columns = 2});
    const auto show = [&](const char* title, const Patches& patches) {
      const Nearest nearest = nearest_to(patches);
      figure.panel(title, {"t"}, {"p"})
          .scatter(nearest.t, nearest.p, {.size = 1.5, .opacity = 0.5});
      return std::sqrt(nearest.distance.array().square().mean());
    };
    const double floor = w2(target);
    example.metric("w2_floor", floor);
    example.metric("w2_untrained", w2(generated));
    show("Target", target(3L * points, Seed{2}));

    fit(net, paired, SquaredError{},
        {.steps = example.quick() ? 20 : 2000, .learning_rate = 3e-3, .threads = 1});
    std::vector<double> seen{0};
    std::vector<double> distances{w2(generated)};
    example.metric("w2_paired", distances.back());
    example.metric("manifold_distance_paired",
                   show("After paired points", generated(3 * points, Seed{3})));

    steps = example.quick() ? std::min(steps, 20) : steps;
    const auto watch = [&](const FitReport& report) {
      if (report.steps() % std::max(steps / 6, 1) != 0) return true;
      seen.push_back(report.steps());
      distances.push_back(w2(generated));
      return true;
    };
    fit(net, Wasserstein{KleinBottle{}, target},
        {.steps = steps, .learning_rate = 2e-3, .threads = 1, .on_step = watch});
    example.metric("w2", w2(generated));
    example.metric("manifold_distance",
                   show("After the Wasserstein loss", generated(3 * points, Seed{3})));
    example.expect("w2_paired", {.most = 1.2});  // 0.72, and 2.2 untrained
    example.expect("w2", {.most = 0.68});        // 0.56, and 0.45 between samples of the target

    figure.panel("W2 from the target", {"step"}, {"distance"})
        .line(seen, distances, {"model"})
        .line({0, seen.back()}, {floor, floor}, {"another target sample"});
    figure.save(example.output("klein.png"));
    examples::ImageGrid({.height = 3, .width = 3, .zoom = 12, .range = {-0.6, 0.6}})
        .row("target", target(16, Seed{4}))
        .row("model", generated(16, Seed{4}))
        .save(example.output("patches.png"));
  });
}
