// A file may call any primitive on tensors of any shape. What its checks let through must be sound.
#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <leftinv/graph/recording.hpp>
#include <leftinv/io/safetensors.hpp>
#include <leftinv/runtime/primitives.hpp>
#include <memory>
#include <string>
#include <vector>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using detail::Scalar;

constexpr int width = 4;
struct Host : Chain<Linear<width, width>> {};

// A contraction in each input, so that iterations settle.
detail::SharedFunction gentle_function(int inputs) {
  return detail::TapeFunction::of(inputs, 1, [inputs](const Scalar* in, Scalar* out) {
    *out = 0.01 * in[inputs > 1 ? 1 : 0];
    for (int i = 2; i < inputs; ++i) *out = *out * cos(in[i]);
  });
}

// x + the sum of what the primitive gives for random arguments: parts of x, of the bias, or zeros.
detail::Script script_around(const std::string& primitive, Random& random,
                             const std::vector<detail::SharedFunction>& functions) {
  const auto below = [&](int count) { return static_cast<int>(random.below(count)); };
  const int a = 1 + below(3);
  const int b = 1 + below(3);
  const auto size = [&] { return std::array{1, 1, a, a, b, a * b, a * a}[below(7)]; };
  detail::Script script;
  const auto add = [&](const detail::Statement& statement) {
    script.statements.push_back(statement);
    return static_cast<int>(script.statements.size());
  };
  const int bias = add({"block", {}, {1}});
  detail::Statement called{primitive};
  for (int left = 1 + below(4); left > 0; --left) {
    const int rows = size();
    const int sites = size();
    const bool is_sample = below(called.inputs.empty() ? 2 : 3) == 0;
    detail::Statement entries{"pick", {is_sample ? 0 : bias}};
    for (int i = 0; i < rows * sites; ++i) entries.integers.push_back(below(width + 1) - 1);
    int tensor = add({"reshape", {add(entries)}, {rows, sites}});
    if (const int step = below(6) - 1; step < 1)
      tensor = add({"stride", {tensor}, {rows - 1, step, rows, 0}});
    called.inputs.push_back(tensor);
  }
  for (int i = 0; i < 4; ++i) called.integers.push_back(below(3) == 0 ? below(3) - 1 : size());
  called.function = functions[below(2) == 0 ? 0 : called.inputs.size() - 1];
  std::vector<double> table(static_cast<std::size_t>(size()) * size());
  for (double& entry : table) entry = random.normal();
  called.table = std::make_shared<const std::vector<double>>(table);
  const int total = add({"sum", {add(called)}});
  script.result = add({.name = "map",
                       .inputs = {0, total},
                       .function = detail::tape_function<detail::Operation<detail::Op::add>>()});
  return script;
}

bool is_accepted(const detail::Definition& definition) {
  detail::Recording recording(detail::all_primitives<double>(), definition, 2);
  return goes_through([&] { recording.run(definition.forward[0], recording.input(width)); });
}

TEST_CASE("any statement that passes its checks gives each sample the same alone as in a tile") {
  const Scratch scratch;
  const Model<Host, double> host{Seed{1}};
  detail::Definition definition = detail::network_of(host).definition();
  std::vector<detail::SharedFunction> functions;
  for (int inputs = 1; inputs <= 4; ++inputs) functions.push_back(gentle_function(inputs));
  const Batch<double> x = normal(37, width);
  const char* const asked = std::getenv("LEFTINV_ALTERATIONS");
  Random random(Seed{1});

  for (const detail::Primitive& primitive : detail::all_primitives<double>().all) {
    if (primitive.call == nullptr) continue;
    const std::string name(primitive.name);
    INFO(name);
    int accepted = 0;
    const int wanted = asked != nullptr ? std::stoi(asked) : 3;
    for (int left = 3000 * wanted; accepted < wanted && left > 0; --left) {
      definition.forward[0] = script_around(name, random, functions);
      if (!is_accepted(definition)) continue;
      ++accepted;
      const auto path = scratch.path("model");
      detail::write_safetensors(
          path, detail::model_file(definition, detail::network_of(host).stored().data()));
      CHECK(use_in_every_way<float>(path));
      const AnyModel<double> model = load_any<double>(path);
      const Batch<double> together = model(x);
      for (const int row : {0, 17, 36}) {
        const Batch<double> alone = model(x.row(row));
        if (alone.allFinite()) CHECK(difference(together.row(row), alone) < 1e-6);
      }
    }
    CHECK(accepted > 0);
  }
}

}  // namespace
