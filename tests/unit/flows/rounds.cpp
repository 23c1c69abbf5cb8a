// Autoregressive layers with many stages or wide conditioners.
#include <doctest/doctest.h>

#include <cstddef>
#include <leftinv/layers/autoregressive.hpp>
#include <leftinv/layers/context.hpp>
#include <leftinv/layers/inverse.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/runtime/compiled.hpp>
#include <string>

#include "support/numbers.hpp"

namespace rounds_tests {
namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using Table = Batch<double>;

template <int N>
using ManyStages = Autoregressive<N, Additive, Mlp<N + N / 3, N + N / 3>>;

TEST_CASE("a wide conditioner in rounds gives what its masked matrices give") {
  constexpr int n = 11;
  using Layer = Autoregressive<n, Additive, Mlp<520, 513>, LastToFirst>;
  Model<Bijective<Context<2>, Layer>, double> flow{Seed{1}};
  testing::perturb(flow, 0.05);
  const Table y = normal(37, n, 1);
  const Table context = normal(37, 2, 2);

  const detail::Degrees degrees(detail::ranks_of<LastToFirst>(n), 1, 2, Mlp<520, 513>::hidden, 1);
  Table v(y.rows(), n + 2);
  v << y, context;
  for (int k = 0; k < 3; ++k) {
    const std::string map = "1." + std::to_string(k);
    Table w = flow.block(map + ".weight");
    for (int i = 0; i < w.rows(); ++i) {
      for (int j = 0; j < w.cols(); ++j)
        w(i, j) *= degrees.degree(k, j) <= degrees.degree(k + 1, i) ? 1 : 0;
    }
    v = Table(v.lazyProduct(w.transpose())) +
        flow.block(map + ".bias").transpose().replicate(37, 1);
    if (k < 2) v = v.cwiseMax(0);
  }
  CHECK(difference(flow.given(context).inverse(y), Table(y - v)) < 1e-12);
  CHECK(difference(flow.given(context)(Table(y - v)), y) < 1e-12);

  std::size_t weights_read = 0;
  const auto& tasks = detail::Access::network(flow).compiled().tasks;
  for (const detail::Step& step :
       tasks[static_cast<std::size_t>(detail::Task::inverse)].back().steps) {
    for (const detail::Operand& in : step.call.in)
      weights_read += in.arena == detail::Arena::scratch ? 0 : in.size();
  }
  CHECK(weights_read < flow.parameters().size() * 3 / 4);
}

TEST_CASE("the programs of an autoregressive layer grow in proportion to its stages") {
  const auto operands = [](const auto& flow) {
    const detail::Compiled& compiled = detail::Access::network(flow).compiled();
    std::size_t count = 0;
    for (const detail::Program* program :
         {&compiled.tasks[0].front(), &compiled.tasks[0].back(), &compiled.preparation.prepared}) {
      for (const detail::Step& step : program->steps) count += step.call.in.size();
    }
    return count;
  };
  const Model<Bijective<ManyStages<30>>, double> few;
  const Model<Bijective<ManyStages<120>>, double> many;
  CHECK(operands(many) < operands(few) * 9 / 2);
  // Masked matrices, and the half that the stages read, each for tiles and for single samples.
  CHECK(detail::Access::network(many).compiled().preparation.derived <
        many.parameters().size() * 9 / 2);
}

TEST_CASE("training through the stages keeps each unit once") {
  const auto kept = [](const auto& flow, int n) {
    Objective<double> objective(flow, Likelihood{}, {.threads = 1});
    objective(normal(1, n));
    return objective.activation_size();
  };
  CHECK(kept(Model<Bijective<Inverse<ManyStages<120>>>, double>{}, 120) <
        5 * kept(Model<Bijective<Inverse<ManyStages<30>>>, double>{}, 30));
}

}  // namespace
}  // namespace rounds_tests
