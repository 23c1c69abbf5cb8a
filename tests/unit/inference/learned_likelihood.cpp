#include <algorithm>
#include <cmath>
#include <leftinv/kernels.hpp>
#include <vector>

#include "support/laws.hpp"
#include "targets.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// Its context has been standardised, from columns in other units.
struct Trained {
  Model<Embedded, double> model = shaken<Embedded>();
  Matrix y = normal(37, 2, 1);
  Matrix context = normal(37, 3, 2);

  Trained() {
    for (int i = 0; i < context.rows(); ++i) {
      context(i, 0) = 50 + 10 * context(i, 0);
      context(i, 1) *= 0.1;
    }
    fit(model, Dataset(y).given(context), Likelihood{}, {.steps = 1, .progress = false});
  }
};

TEST_CASE_FIXTURE(Trained, "the gradient for the context is that of finite differences") {
  const Gradient<double> found = score(model)(Dataset(y).given(context));
  for (int k = 0; k < 3; ++k) {
    Matrix step = Matrix::Zero(37, 3);
    step.col(k).setConstant(1e-6);
    const Matrix above = model.given(Matrix(context + step)).log_prob(y);
    const Matrix below = model.given(Matrix(context - step)).log_prob(y);
    CHECK(difference(found.context.col(k), (above - below) / 2e-6) < 1e-6);
  }
  CHECK(found.context.cwiseAbs().minCoeff() > 0);
  CHECK(difference(score(model.given(context))(y).context, found.context) == 0);
  const AnyModel<double> any = model;
  CHECK(difference(score(any.given(context))(y).context, found.context) == 0);
  CHECK(difference(gradient(model.given(context), y, Likelihood{}).context, -found.context) <
        1e-12);
  const Model<Embedded, float> narrow(model);
  CHECK(difference(score(narrow.given(context))(y).context, found.context) < 1e-4);

  // The expression and its single context are gone by the time of the call.
  auto at_first = score(model.given(context.topRows(1)));
  CHECK(difference(at_first(y).context.topRows(1), found.context.topRows(1)) < 1e-12);
  CHECK(score(shaken<Plain>())(y).context.cols() == 0);

  Vector weights = Vector::Constant(37, 3);
  weights[0] = 0;
  const Matrix weighted = score(model)(Dataset(y).given(context).weighted(weights)).context;
  CHECK(difference(weighted.bottomRows(36), 3 * found.context.bottomRows(36)) < 1e-12);
  CHECK(weighted.row(0).isZero(0));
}

TEST_CASE_FIXTURE(Trained, "emitted C gives both gradients, from one copy of the weights") {
  check_emitted<Embedded, double>(model, y, 1e-12, context);
  const Model<Embedded, float> narrow(model);
  check_emitted<Embedded, float>(narrow, y.cast<float>(), 1e-4, context.cast<float>());
  const std::string header = emit_c(model, "net");
  const std::size_t weights = std::stoul(header.substr(header.find("define NET_WEIGHTS") + 18));
  CHECK(weights < model.parameters().size() + 40);  // constants and padding
}

TEST_CASE("the emitted score passes through a sparse embedding") {
  using Wired = RandomLinear<3, 11, Sparse<Binomial{0.6}>, GaussianBias<0.5>>;
  using Flow = Bijective<Context<3, Chain<Wired, Tanh>>, PlaneStep>;
  check_emitted<Flow, double>(shaken<Flow>(), normal(5, 2), 1e-12, normal(5, 3, 1));
}

TEST_CASE_FIXTURE(Trained, "a learned likelihood sums over its observations") {
  const Matrix theta = normal(150, 3, 4);  // with 37 observations, more pairs than go at once
  Matrix gradients;
  const Vector values = log_likelihood(model, y)(theta, gradients);
  for (const int row : {0, 110, 149}) {
    const Gradient<double> each = score(model.given(theta.middleRows(row, 1)))(y);
    CHECK(values[row] == doctest::Approx(each.losses.sum()));
    CHECK(difference(gradients.row(row), each.context.colwise().sum()) < 1e-10);
  }
  const Vector one = y.row(0);
  CHECK(difference(log_likelihood(model, one)(theta), log_likelihood(model, y.topRows(1))(theta)) ==
        0);

  CHECK_ERROR(log_likelihood(model, context), "observations: expected 2 numbers in each row");
  CHECK_ERROR(log_likelihood(shaken<Plain>(), y), "expected a model with a Context");
  CHECK_ERROR(log_likelihood(model, Matrix(0, 2)), "at least one row");
  y(3, 1) = NAN;
  CHECK_ERROR(log_likelihood(model, y), "observations, row 3, column 1");
}

TEST_CASE_FIXTURE(Trained, "draws of the parameters have the moments of a quadrature") {
  const std::vector<double> low{30, -0.2, -2};
  const std::vector<double> high{70, 0.2, 2};
  constexpr int side = 20;
  Matrix nodes(side * side * side, 3);
  for (int i = 0; i < nodes.rows(); ++i) {
    for (int k = 0, rest = i; k < 3; ++k, rest /= side)
      nodes(i, k) = low[k] + (high[k] - low[k]) * (rest % side + 0.5) / side;
  }
  const Matrix observed = model.given(Matrix{{65, 0.1, 1}}).sample(30, Seed{1});
  Vector weights = Vector::Zero(nodes.rows());
  for (int i = 0; i < observed.rows(); ++i)
    weights += model.given(nodes).log_prob(Matrix(observed.row(i).replicate(nodes.rows(), 1)));
  weights = (weights.array() - weights.maxCoeff()).exp();
  weights /= weights.sum();

  const AnyModel<float> any = Model<Embedded, float>(model);
  const Chains chains = sample_parameters(any, observed, LogDensity::uniform(low, high),
                                          {.draws = 250, .particles = 256});
  double moved = 0;
  for (int k = 0; k < 3; ++k) {
    const double mean = weights.dot(nodes.col(k));
    const double deviation = std::sqrt(weights.dot(nodes.col(k).cwiseAbs2()) - mean * mean);
    check_moments(chains.draws, k, mean, deviation);
    moved = std::max(moved, std::abs(mean - (low[k] + high[k]) / 2) / deviation);
    CHECK(chains.draws.col(k).minCoeff() > low[k]);
    CHECK(chains.draws.col(k).maxCoeff() < high[k]);
  }
  CHECK(moved > 0.2);  // so the prior alone would fail
}

}  // namespace
