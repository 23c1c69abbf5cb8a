#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <leftinv/io/safetensors.hpp>
#include <leftinv/kernels.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/weights.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using BlockNames = std::vector<std::string>;

struct HalvedFlow : Bijective<Context<1>, Coupling<4, Affine, Mlp<64, 64>>, Permute<>,
                              Autoregressive<4, Affine, Mlp<64>>, ActNorm> {};
struct HalvedLine : Chain<Linear<16, 16>> {};

template <class F, class T = float>
Model<F, T> to_be_halved() {
  Model<F, T> model{Seed{1}};
  perturb(model, 0.05);
  return model;
}

BlockNames stored_as_f16(const auto& model) {
  const Scratch scratch;
  save(model, scratch.path("model"));
  BlockNames names;
  for (const auto& [name, tensor] : detail::read_safetensors(scratch.path("model")).tensors) {
    if (tensor.dtype == "F16") names.push_back(name);
  }
  return names;
}

TEST_CASE("every half converts both ways, and a float goes to the nearest, or to the even one") {
  using detail::from_half;
  using detail::to_half;
  constexpr float infinity = std::numeric_limits<float>::infinity();
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const int e = bits / 1024;
    const float x =
        std::ldexp(static_cast<float>(bits % 1024 + (e > 0 ? 1024 : 0)), std::max(e, 1) - 25);
    const float tie = x + std::ldexp(1.0F, std::max(e, 1) - 26);
    const bool is_right =
        from_half(bits) == x && from_half(bits | 0x8000) == -x && to_half(x) == bits &&
        to_half(-x) == (bits | 0x8000) && to_half(std::nextafter(tie, 0.0F)) == bits &&
        to_half(tie) == bits + bits % 2 && to_half(std::nextafter(tie, infinity)) == bits + 1;
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
  static_assert(from_half(to_half(-infinity)) == -infinity);
  CHECK(std::isnan(from_half(to_half(std::numeric_limits<float>::quiet_NaN()))));
}

TEST_CASE("only the large matrices of products are rounded, and the error is that of log_prob") {
  const auto flow = to_be_halved<HalvedFlow>();
  const Batch<float> y = normal<float>(50, 4);
  const Batch<float> context = normal<float>(50, 1, 1);
  const auto half = in_half_precision(flow, Dataset(y).given(context));
  // The coupling's first matrix has 192 entries.
  CHECK(half.rounded == BlockNames{"1.2.weight", "1.4.weight", "3.0.weight", "3.1.weight"});
  CHECK(half.kept.empty());
  for (const std::string& name : flow.block_names()) {
    const Batch<float> nearest = flow.block(name).unaryExpr(&detail::nearest_half<float>);
    const bool is_rounded = std::ranges::count(half.rounded, name) > 0;
    CHECK_MESSAGE(half.model.block(name) == (is_rounded ? nearest : flow.block(name)), name);
  }
  const Eigen::ArrayXd errors =
      (widened(half.model.given(context).log_prob(y)) - widened(flow.given(context).log_prob(y)))
          .cwiseAbs();
  CHECK(half.is_in_nats);
  CHECK(half.mean_error / errors.mean() == doctest::Approx(1));
  CHECK(half.largest_error == errors.maxCoeff());
  CHECK(half.largest_error < 0.01);
  CHECK(std::isnan(in_half_precision(flow).mean_error));

  const AnyModel<float> any = flow;
  const auto erased = in_half_precision(any.given(context), y);
  CHECK(erased.largest_error == half.largest_error);
  CHECK(std::ranges::equal(erased.model.parameters(), half.model.parameters()));
  CHECK(std::ranges::equal(any.parameters(), flow.parameters()));

  Batch<float, 1> weights = Batch<float, 1>::Zero(50);
  weights[7] = 3;
  const auto at_one_row = in_half_precision(flow, Dataset(y).given(context).weighted(weights));
  CHECK(at_one_row.largest_error == errors[7]);
  CHECK(at_one_row.mean_error / errors[7] == doctest::Approx(1));

  const Model<HalvedFlow, double> wide(flow);
  CHECK(std::ranges::equal(in_half_precision(wide).model.parameters(), half.model.parameters()));
  CHECK_ERROR(in_half_precision(flow, y), "context: expected 1 numbers in each row, found 0");
  CHECK_ERROR(in_half_precision(flow, Dataset(context).given(context)),
              "in_half_precision, data: expected 4 numbers in each row, found 1");
}

TEST_CASE("a model without a density has the error of its outputs") {
  const auto line = to_be_halved<HalvedLine>();
  const Batch<float> x = normal<float>(20, 16);
  const auto half = in_half_precision(line, x);
  CHECK_FALSE(half.is_in_nats);
  CHECK(half.largest_error > 0);
  CHECK(half.largest_error == largest_gap(widened(half.model(x)), widened(line(x))));
}

TEST_CASE("a matrix in units that half precision cannot hold stays as it is, and is named") {
  auto line = to_be_halved<HalvedLine>();
  const Batch<float> usual = line.block("0.weight");
  const auto reason_with = [&](float all, float row, float column) {
    Batch<float> W = all * usual;
    W.row(3) *= row;
    W.col(5) *= column;
    line.set_block("0.weight", W);
    const auto half = in_half_precision(line);
    REQUIRE(half.rounded.size() + half.kept.size() == 1);
    CHECK((half.model.block("0.weight") == W) == half.rounded.empty());
    return half.kept.empty() ? "" : half.kept[0].name + ": " + half.kept[0].reason;
  };
  CHECK(reason_with(1e4, 1, 1) == "");
  CHECK(reason_with(1e-2, 1, 1) == "");
  CHECK(reason_with(1, 0, 1e3) == "");
  CHECK(reason_with(1, 1e-3, 1) == "");
  CHECK(reason_with(1, 1e6, 1) == "0.weight: it has entries beyond 65504");
  CHECK(reason_with(1e-6, 1, 1).ends_with("are too small"));
  CHECK(reason_with(1, 1e-6, 1).find("row 3") != std::string::npos);
  CHECK(reason_with(1, 1, 1e-6).find("column 5") != std::string::npos);
  CHECK(reason_with(1, 1e-3, 1e-3) == "0.weight: the entries in row 3 or column 5 are too small");
}

TEST_CASE("rounding leaves alone the matrices that proofs rest on, and frozen ones") {
  struct Proved : Injective<Linear<16, 32>, Residual<32, 16>, Linear<32, 80>, ReLU> {};
  const auto proved = to_be_halved<Proved, double>();
  const auto half = in_half_precision(proved);
  CHECK(half.rounded == BlockNames{"2.extra_weight"});  // the pairs alone are injective
  const Batch<double> x = normal(10, 16);
  CHECK(difference(half.model.inverse(half.model(x)), x) < 1e-9);
  CHECK(difference(half.model(x), proved(x)) > 1e-6);

  struct Bounded : Conditioned<100, Linear<16, 16>, Coupling<16, Additive, Mlp<32>>> {};
  CHECK(in_half_precision(to_be_halved<Bounded, double>()).rounded.empty());
  CHECK(in_half_precision(Model<Chain<RandomLinear<16, 16>>, double>()).rounded.empty());

  const auto flow = in_half_precision(to_be_halved<HalvedFlow, double>()).model;
  const auto at = flow.given(Point<double, 1>(0.5));
  const Batch<double> z = normal(10, 4);
  const auto [y, log_det] = at.forward_with_log_det(z);
  CHECK(difference(at.inverse(y), z) < 1e-12);
  CHECK(difference(at.log_volume(z), log_det) < 1e-10);
}

TEST_CASE("a file stores the rounded matrices as F16 until they change, and no others") {
  const Scratch scratch;
  const auto flow = to_be_halved<HalvedFlow>();
  auto half = in_half_precision(flow);
  CHECK(stored_as_f16(Model<HalvedFlow>()).empty());  // though its zeros are halves
  CHECK(stored_as_f16(half.model) == half.rounded);
  CHECK(stored_as_f16(Model<HalvedFlow, double>(half.model)) == half.rounded);

  save(half.model, scratch.path("half"));
  const auto typed = load<HalvedFlow>(scratch.path("half"));
  const auto any = load_any<double>(scratch.path("half"));
  CHECK(std::ranges::equal(typed.parameters(), half.model.parameters()));
  CHECK(std::ranges::equal(any.parameters(), half.model.parameters()));
  CHECK(stored_as_f16(typed) == half.rounded);
  CHECK(stored_as_f16(any) == half.rounded);

  const Batch<float> y = normal<float>(64, 4);
  fit(half.model, Dataset(y).given(normal<float>(64, 1, 1)), Likelihood{},
      {.steps = 2, .frozen = {"3"}, .progress = false});
  CHECK(stored_as_f16(half.model) == BlockNames{"3.0.weight", "3.1.weight"});
  save(half.model, scratch.path("trained"));
  CHECK(std::ranges::equal(load<HalvedFlow>(scratch.path("trained")).parameters(),
                           half.model.parameters()));
}

}  // namespace
