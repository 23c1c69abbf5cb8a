#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <leftinv/io/safetensors.hpp>
#include <leftinv/runtime/model_file.hpp>
#include <string>

#include "support/scratch.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

struct Conditional : Bijective<Context<1>, Coupling<2, Affine, Mlp<8>>, Reverse, ActNorm> {};

const FitOptions few_steps{
    .steps = 20, .batch = 32, .learning_rate = 0.01, .threads = 1, .progress = false};

TEST_CASE("a model without its type trains as the typed one does, and leaves its copies alone") {
  const Scratch scratch;
  Model<Conditional, double> typed{Seed{1}};
  save(typed, scratch.path("new"));
  AnyModel<double> any = load_any<double>(scratch.path("new"));
  const AnyModel<double> before = any;
  const Batch<double> context = 100 + 5 * normal(200, 1, 2).array();
  const Batch<double> y = (3 * normal(200, 2)).colwise() + context.col(0);
  const auto data = Dataset(y).given(context);
  CHECK(fit(any, data, Likelihood{}, few_steps).losses.back() ==
        doctest::Approx(fit(typed, data, Likelihood{}, few_steps).losses.back()).epsilon(1e-9));
  CHECK(difference(any.given(context).log_prob(y), typed.given(context).log_prob(y)) < 1e-9);
  CHECK(difference(score(any.given(context))(y).inputs, score(typed)(data).inputs) < 1e-9);
  const auto at = any.given(context).with(Threads{2});
  const auto [z, log_det] = at.inverse_with_log_det(y);
  CHECK(difference(at.base_log_prob(z) + log_det, typed.given(context).log_prob(y)) < 1e-9);
  CHECK(difference(at.forward_with_log_det(z).values, y) < 1e-9);
  CHECK(difference(at.log_volume(z), -log_det) < 1e-9);
  CHECK(before.parameters() != any.parameters());

  save(any, scratch.path("fitted"));
  CHECK(difference(load<Conditional, double>(scratch.path("fitted")).given(context)(y),
                   any.given(context)(y)) < 1e-9);
}

TEST_CASE("a model without its type takes any loss that its facts allow") {
  const Scratch scratch;
  save(Model<SmallFlow>{Seed{1}}, scratch.path("flow"));
  AnyModel<float> flow = load_any(scratch.path("flow"));
  const ReverseKl towards_three{[](const auto& y) { return -0.5 * sum(square(y - 3)); }};
  fit(flow, towards_three, {.steps = 300, .learning_rate = 0.05, .progress = false});
  CHECK(flow.sample(2000, Seed{1}).mean() == doctest::Approx(3).epsilon(0.03));

  save(Model<Line>{Seed{1}}, scratch.path("line"));
  AnyModel<float> line = load_any(scratch.path("line"));
  const Batch<float> x = normal<float>(64, 2);
  const Batch<float> y = 2 * x.col(0) - x.col(1);
  fit(line, x, y, SquaredError{}, {.steps = 500, .learning_rate = 0.1, .progress = false});
  CHECK(difference(line(x), y) < 1e-3);
  CHECK(line.injectivity().refuted());
  CHECK_ERROR(line.inverse(y), "at layer 0: injective_linear_needs_m_at_least_n");
  CHECK_ERROR(fit(line, y, Likelihood{}), "the loss: expected a model that has it");
  CHECK_ERROR(score(line)(y), "the loss: expected a model that has it");
}

TEST_CASE("a checkpoint opens without its type, and a file of version 1 says how to upgrade it") {
  const Scratch scratch;
  Model<SmallFlow> flow{Seed{1}};
  const Batch<float> y = normal<float>(64, 4);
  FitOptions options = few_steps;
  options.checkpoint = checkpoint(scratch.path("checkpoint"));
  fit(flow, y, Likelihood{}, options);
  CHECK(difference(load_any(scratch.path("checkpoint")).log_prob(y), flow.log_prob(y)) < 1e-5);

  save(Model<Line>{Seed{1}}, scratch.path("old"));
  detail::TensorFile file = detail::read_safetensors(scratch.path("old"));
  file.metadata["format_version"] = "1";
  file.tensors.erase("graph");
  detail::write_safetensors(scratch.path("old"), file);
  CHECK_ERROR(load_any(scratch.path("old")), "save(load<F, T>(path), new_path)");
  save(load<Line>(scratch.path("old")), scratch.path("new"));
  CHECK(load_any(scratch.path("new")).inputs() == 2);
}

TEST_CASE("a graph that is wrong, or too large, is refused with the place and the reason") {
  const Scratch scratch;
  const auto with = [&](const std::function<void(detail::Definition&)>& edit) {
    save(Model<Line>(), scratch.path("line"));
    detail::TensorFile file = detail::read_safetensors(scratch.path("line"));
    detail::Definition definition = detail::read_graph(file.tensors["graph"].bytes);
    edit(definition);
    const std::string bytes = detail::graph_bytes(definition);
    file.tensors["graph"] = {"U8", {bytes.size()}, bytes};
    detail::write_safetensors(scratch.path("line"), file);
    return load_any(scratch.path("line"));
  };
  const auto adding = [&](const detail::Statement& statement) {
    return with([&](auto& all) { all.forward[0].statements.push_back(statement); });
  };
  CHECK(adding({"sum", {0}}).outputs() == 1);
  CHECK_ERROR(adding({"sum", {99}}), "sum: expected an earlier tensor, found 99");
  CHECK_ERROR(adding({"warp", {0}}), "a newer file needs a newer leftinv");
  CHECK_ERROR(adding({"gather", {0}}), "expected a primitive that layers call");
  CHECK_ERROR(adding({"block", {}, {2}}), "block: expected an integer from 0 to 1, found 2");
  CHECK_ERROR(adding({"pick", {0}, {2}}), "expected a channel below 2, found 2");
  CHECK_ERROR(adding({"affine", {0, 0}}), "expected a matrix that all samples share");
  CHECK_ERROR(adding({"pick_sites", {0, 0}, {1}}), "expected a matrix that all samples share");
  CHECK_ERROR(adding({"map", {0}}), "expected a scalar function, found none");
  CHECK_ERROR(adding({"stride", {0}, {0, 0, 1 << 29, 0}}), "load_any(path, {.memory = BYTES})");
  CHECK_ERROR(with([](auto& all) { all.forward[0].result = 0; }), "expected it to give 1 channels");
  CHECK_ERROR(with([](auto& all) { all.outline.top[0] = 1; }), "expected a layer below 1, found 1");
  CHECK_ERROR(with([](auto& all) { all.outline.blocks[0].rows = 1 << 28; }), "expected the shape");
  CHECK_ERROR(with([](auto& all) { all.claims.no_bijection = ""; }), "facts that agree");
  save(Model<SmallFlow>(), scratch.path("flow"));
  CHECK_ERROR(load_any(scratch.path("flow"), {.memory = 1000}), "at most 1000 bytes");
}

}  // namespace
