// Gaussian processes.
#include <cmath>
#include <leftinv/gaussian_processes.hpp>
#include <string>
#include <vector>

#include "common.hpp"
#include "networks.hpp"
#include "support/scratch.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

AnyKernel kernel_named(const std::string& kind, const Lengths& lengths) {
  if (kind == "rbf") return RbfKernel(lengths);
  return MaternKernel(kind == "matern32" ? 1.5 : 2.5, lengths);
}

Eigen::RowVectorXd values_in(const GaussianProcessRegression& process) {
  const std::vector<double> values = detail::values_of(process.hyperparameters());
  return Eigen::Map<const Eigen::RowVectorXd>(values.data(), std::ssize(values));
}

// Two outputs of the first of two inputs, with noise of variance 0.01.
struct Wave {
  RowMatrix x;
  RowMatrix y;
  RowMatrix probes = normal(6, 2, 7);

  explicit Wave(int rows) : x(normal(rows, 2)), y(truth(x) + 0.1 * normal(rows, 2, 1)) {}

  static RowMatrix truth(const RowMatrix& at) {
    RowMatrix values(at.rows(), 2);
    values << (2 * at.col(0)).array().sin(), at.col(0).array().cos();
    return values;
  }
};

void check_gradient(const AnyKernel& kernel, const Wave& data,
                    const GaussianProcessOptions& options) {
  CAPTURE(kernel.name());
  const LogEvidence found = log_evidence(kernel, data.x, data.y, options);
  for (Eigen::Index i = 0; i < found.gradient.size(); ++i) {
    const Hyperparameter& moved = found.hyperparameters[i];
    const auto evidence = [&](double factor) {
      GaussianProcessOptions changed = options;
      AnyKernel other = kernel;
      if (moved.name == "scale" || moved.name == "noise") {
        (i == 0 ? changed.scale : changed.noise) *= factor;
      } else {
        other = with_hyperparameters(kernel, {{moved.name, factor * moved.value}});
      }
      return gaussian_process(other, data.x, data.y, changed).log_evidence;
    };
    CAPTURE(moved.name);
    const double expected = (evidence(std::exp(3e-4)) - evidence(std::exp(-3e-4))) / 6e-4;
    CHECK(found.gradient[i] == doctest::Approx(expected).epsilon(1e-5));
  }
}

using Net = Chain<Dense<2, 16>, ReLU, Output<16>>;

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("Gaussian processes with three kernels and three kinds of noise") {
    const RowMatrix x = learning_key("gp_X");
    const RowMatrix y = learning_key("gp_targets");
    const RowMatrix probes = learning_key("gp_Y");
    const RowMatrix start = learning_key("gp_start");
    std::vector<GaussianProcessOptions> noises(3,
                                               {.scale = start(0), .noise = start(4), .mean = 0});
    noises[1].weights = learning_key("gp_weights");
    noises[2].known_noise = learning_key("gp_known_noise");
    for (const std::string kind : {"rbf", "matern32", "matern52"}) {
      const AnyKernel kernel = kernel_named(kind, {start(1), start(2), start(3)});
      const std::string stem = "gp_" + kind + "_";
      RowMatrix mean(3, 8);
      RowMatrix variance(3, 8);
      RowMatrix evidence(3, 1);
      RowMatrix gradient(3, 5);
      RowMatrix optimum(3, 5);
      RowMatrix best(3, 1);
      for (int i = 0; i < 3; ++i) {
        const GaussianProcessRegression process = gaussian_process(kernel, x, y, noises[i]);
        mean.row(i) = process(probes).col(0);
        variance.row(i) = process.variance(probes);
        evidence(i) = process.log_evidence;
        gradient.row(i) = log_evidence(kernel, x, y, noises[i]).gradient;
        if (i == 1) check_learning_key(stem + "covariance", process.covariance(probes), 1e-10);
        const auto fitted = fit_gaussian_process(kernel, x, y, noises[i], {.restarts = 0});
        CHECK(fitted.converged);
        optimum.row(i) = values_in(fitted);
        best(i) = fitted.log_evidence;
      }
      check_learning_key(stem + "YY", gram(start(0) * kernel, probes), 1e-12);
      check_learning_key(stem + "mean", mean, 1e-10);
      check_learning_key(stem + "variance", variance, 1e-10);
      check_learning_key(stem + "evidence", evidence, 1e-10);
      check_learning_key(stem + "gradient", gradient, 1e-9);
      check_learning_key(stem + "best_evidence", best, 1e-7);
      CHECK(largest_gap(optimum.cwiseQuotient(learning_key(stem + "optimum")),
                        RowMatrix::Ones(3, 5)) < 1e-3);
    }
  }
}

TEST_CASE("the gradient of the evidence is that of its value, for every kind of kernel") {
  const Wave data(25);
  GaussianProcessOptions options{.scale = 0.7,
                                 .noise = 0.05,
                                 .weights = data.x.col(1).cwiseMax(-0.9).array() + 0.9,
                                 .known_noise = 0.01 * data.x.col(0).cwiseAbs()};
  const auto doubled = [](const RowMatrix& x) { return RowMatrix(2 * x); };
  const std::vector<AnyKernel> kernels{
      MaternKernel(0.5, Sigma{2}) + 0.3 * pow(MaternKernel(1.2, Lengths{1, 3}), 2) + 0.2,
      after(doubled, RbfKernel(Lengths{2, 3})) * PolynomialKernel(2, Gamma{0.1}, 1),
      with_lengths(tangent_kernel<Net>(), {1, 2})};
  for (const AnyKernel& kernel : kernels) {
    options.inducing_points = RowMatrix();
    check_gradient(kernel, data, options);
    options.inducing_points = data.probes;
    check_gradient(kernel, data, options);
  }
}

TEST_CASE("a Matern kernel of any smoothness lies next to its closed form") {
  const RowMatrix x = normal(8, 2);
  for (const double v : {0.5, 1.5, 2.5}) {
    CHECK(largest_gap(gram(MaternKernel(v + 1e-12, Sigma{1}), x),
                      gram(MaternKernel(v, Sigma{1}), x)) < 1e-6);
  }
  CHECK_ERROR(MaternKernel(0, Sigma{1}), "smoothness");
  CHECK_ERROR(gram(MaternKernel(1.5, Lengths{1, 2, 3}), x), "each of 3 lengths, found 2");
  CHECK_ERROR(Lengths({1, 0}), "length > 0");
}

TEST_CASE("a network's kernel with other hyperparameters is that of another type") {
  const RowMatrix x = normal(5, 6);
  const auto check = [&](const LimitingKernel& from, const std::vector<Hyperparameter>& changes,
                         const LimitingKernel& to) {
    const LimitingKernel changed = with_hyperparameters(from, changes);
    CHECK(relative_gap(gram(changed, x), gram(to, x)) < 1e-14);
    CHECK(changed.name() != from.name());
  };
  using Other = Chain<RandomLinear<6, 16, Gaussian<per_input(3)>>, Erf, Dense<16, 1>>;
  check(tangent_kernel<Chain<Dense<6, 16>, Erf, Output<16>>>(),
        {{"weight_variance_0", 3},
         {"bias_variance_0", 0},
         {"weight_variance_1", 2},
         {"bias_variance_1", 0.1}},
        tangent_kernel<Other>());
  check(limiting_kernel<Layer<Sparse<2, Unit>, CosineAndSine>>(), {{"weight_scale_0", 0.25}},
        limiting_kernel<Layer<Sparse<2, Narrow>, CosineAndSine>>());
  check(limiting_kernel<Layer<BandPass<1, 2>, Erf>>(), {{"weight_scale_0", 2}},
        limiting_kernel<Layer<BandPass<1, 2, 2>, Erf>>());
  CHECK_ERROR(with_hyperparameters(tangent_kernel<Other>(), {{"length", 1}}),
              "(weight_variance_0, bias_variance_0, ");
  CHECK_ERROR(with_hyperparameters(tangent_kernel<Other>(), {{"weight_variance_0", -1}}),
              "> 0, found -1");
}

TEST_CASE("a fit finds the noise and the input that matters, in any units") {
  const Wave data(60);
  const MaternKernel kernel(2.5, Lengths{1, 1});
  const auto plain = fit_gaussian_process(kernel, data.x, data.y, {}, {.restarts = 1});
  CHECK(plain.noise == doctest::Approx(0.01).epsilon(0.3).scale(0));
  CHECK(values_in(plain)[2] > 10 * values_in(plain)[1]);
  CHECK(largest_gap(plain(data.probes), Wave::truth(data.probes)) < 0.2);

  const auto converted = [](RowMatrix x) {
    x.col(0) = 1e9 + 3e4 * x.col(0).array();
    x.col(1) *= 1e-7;
    return x;
  };
  const auto other = fit_gaussian_process(kernel, converted(data.x), 300 + 1e-5 * data.y.array(),
                                          {}, {.restarts = 1});
  CHECK(largest_gap(1e5 * (other(converted(data.probes)).array() - 300), plain(data.probes)) <
        1e-3);
  CHECK(relative_gap(1e10 * other.variance(converted(data.probes)), plain.variance(data.probes)) <
        1e-2);

  const auto held =
      fit_gaussian_process(kernel, data.x, data.y, {.noise = 0.2},
                           {.fixed = {"noise"}, .bounds = {{"length_1", 0.5, 2}}, .restarts = 0});
  CHECK(held.noise == 0.2);
  CHECK(values_in(held)[2] == doctest::Approx(1.999).epsilon(4e-4));
  CHECK_FALSE(fit_gaussian_process(kernel, data.x, data.y, {}, {.restarts = 0, .evaluations = 2})
                  .converged);
  CHECK_ERROR(fit_gaussian_process(kernel, data.x, data.y, {}, {.fixed = {"length"}}),
              "found \"length\"");
}

TEST_CASE("samples have the mean and the covariance, also where that is singular") {
  Wave data(20);
  data.probes.row(5) = data.probes.row(0);
  const auto process = gaussian_process(RbfKernel(Sigma{0.5}), data.x, data.y, {.noise = 0.1});
  const RowMatrix draws = process.sample(data.probes, 20000, Seed{1}, 1);
  const RowMatrix centred = draws.colwise() - process(data.probes).col(1);
  CHECK(relative_gap(detail::inner_products(centred, centred) / 20000,
                     process.covariance(data.probes)) < 0.03);
  CHECK(largest_gap(draws.row(5), draws.row(0)) < 1e-9);
  CHECK_ERROR(process.sample(data.probes, 1, Seed{}, 2), "an output from 0 to 1");
  // Two points have a covariance of 32 bytes, but 320 bytes of kernel values with the centres.
  const RowMatrix two = data.probes.topRows(2);
  CHECK(process.covariance(two, {.max_bytes = 320}).rows() == 2);
  CHECK_ERROR(process.covariance(two, {.max_bytes = 319}), "found 2 x 20");
  CHECK_ERROR(process.sample(two, 1, Seed{}, 0, {.max_bytes = 319}), "found 2 x 20");
}

TEST_CASE("inducing points that span the kernel give the exact process, and fewer a lower bound") {
  const Wave data(150);
  const Model<Chain<RandomLinear<2, 12, Unit, UniformPhase>, Cosine>, double> net;
  const AnyKernel kernel = feature_kernel(net);
  const auto exact = gaussian_process(kernel, data.x, data.y, {.noise = 0.02});
  const GramOptions little{.threads = 2, .max_bytes = 8000};
  const auto sparse =
      gaussian_process(kernel, data.x, data.y, {.noise = 0.02, .inducing = 30, .gram = little});
  CHECK(sparse.centres.rows() == 12);
  CHECK(largest_gap(sparse(data.probes), exact(data.probes)) < 1e-5);
  CHECK(relative_gap(sparse.covariance(data.probes), exact.covariance(data.probes)) < 1e-4);
  CHECK(relative_gap(sparse.variance(data.probes), exact.variance(data.probes)) < 1e-4);
  CHECK(sparse.log_evidence == doctest::Approx(exact.log_evidence).epsilon(1e-5));
  CHECK(gaussian_process(kernel, data.x, data.y, {.noise = 0.02, .inducing = 8}).log_evidence <
        exact.log_evidence - 1);
  CHECK_ERROR(gaussian_process(kernel, data.x, data.y, {.noise = 0.02, .gram = little}),
              "Use inducing points");
  CHECK_ERROR(gaussian_process(kernel, data.x, data.y, {.inducing = 5}), "noise above 0");
}

TEST_CASE("a fit through inducing points finds the noise") {
  const Wave data(700);
  const auto fitted = fit_gaussian_process(RbfKernel(Lengths{1, 5}), data.x, data.y,
                                           {.inducing = 20}, {.restarts = 0});
  CHECK(fitted.noise == doctest::Approx(0.01).epsilon(0.1).scale(0));
  CHECK(largest_gap(fitted(data.probes), Wave::truth(data.probes)) < 0.05);
}

TEST_CASE("restarts rescue a sparse fit from a start in other units") {
  const Wave data(80);
  const auto fitted = [&](int restarts) {
    return fit_gaussian_process(RbfKernel(Sigma{1e6}), data.x.col(0), data.y, {.inducing = 20},
                                {.restarts = restarts});
  };
  CHECK(fitted(0).noise > 0.1);
  CHECK(fitted(1).noise < 0.015);
}

TEST_CASE("a process survives a file, with its hyperparameters") {
  const Scratch scratch;
  const auto path = scratch.path("process.safetensors");
  const Wave data(20);
  const AnyKernel kernel = tangent_kernel<Net>() + RbfKernel(Gamma{0.3});
  const AnyKernel changed =
      with_hyperparameters(kernel, {{"length", 0.77}, {"weight_variance_0", 1 / 3.0}});
  for (const int inducing : {0, 9}) {
    const auto process =
        gaussian_process(changed, data.x, data.y, {.scale = 3, .noise = 0.1, .inducing = inducing});
    save(process, path);
    for (const AnyKernel& given : {kernel, process.kernel}) {
      const GaussianProcessRegression again = load_gaussian_process(path, given);
      CHECK(largest_gap(again(data.probes), process(data.probes)) < 1e-12);
      CHECK(largest_gap(again.covariance(data.probes), process.covariance(data.probes)) < 1e-12);
      CHECK(values_in(again) == values_in(process));
      CHECK(again.log_evidence == process.log_evidence);
    }
  }
  CHECK_ERROR(load_gaussian_process(path, RbfKernel(Sigma{1})), "expected the kernel");
  CHECK_ERROR(load_gaussian_process(path, tangent_kernel<Net>() + MaternKernel(1.5, Sigma{1})),
              "expected the kernel");
  CHECK_ERROR(load_expansion(path, kernel), "expected the format");
}

TEST_CASE("bad input to a process is refused") {
  Wave data(5);
  const RbfKernel rbf(Sigma{1});
  data.x.row(1) = data.x.row(0);
  CHECK_ERROR(gaussian_process(rbf, data.x, data.y), "Raise the noise");
  RowMatrix spoiled = data.x;
  spoiled(3, 1) = std::nan("");
  CHECK_ERROR(gaussian_process(rbf, spoiled, data.y),
              "finite inputs, found nan in row 3, column 1");
  CHECK_ERROR(gaussian_process(rbf, data.x, spoiled * data.y.topRows(2)),
              "finite targets, found nan in row 3");
  CHECK_ERROR(gaussian_process(rbf, data.x, data.probes), "for each of 5 samples");
  CHECK_ERROR(gaussian_process(rbf, data.x, data.y, {.noise = -1}), "noise >= 0");
  CHECK_ERROR(gaussian_process(rbf, data.x, data.y, {.known_noise = data.probes.col(0)}),
              "known noise for 5 samples");
  CHECK_ERROR(gaussian_process(rbf, data.x, data.y, {.inducing_points = normal(2, 3)}),
              "points with 2 columns");
  CHECK_ERROR(gaussian_process(rbf, RowMatrix::Zero(4'000'000'000, 2), data.y),
              "Use inducing points");
}
