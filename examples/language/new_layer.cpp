// A new bijection, written with public headers alone. Its gradients, saving and C output are
// derived from its code, and the library's checks of the laws apply to it.
#include <cstdio>
#include <leftinv/laws.hpp>
#include <leftinv/leftinv.hpp>
#include <string>

#include "support/example.hpp"

using namespace leftinv;

// (a, b) -> (a, b exp(tanh(s)) + k a^2) for the two halves of the channels: a bent valley.
struct Bend {
  static std::string name() { return "Bend"; }

  static constexpr Description describe(const Setting& setting) {
    if (setting.input.channels % 2 != 0)
      return refusal({Rule::layer_refuses, "Bend needs an even size"});
    return bijection(setting, "a is kept, and b has a positive scale");
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, k), (B, s));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {{output.channels / 2}, {output.channels / 2}};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    const int n = x.rows() / 2;
    const auto a = x.slice(0, n);
    op.add_log_det(tanh(p.s), x.sites());
    return op.concat(a, x.slice(n, n) * exp(tanh(p.s)) + p.k * a * a);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const int n = y.rows() / 2;
    const auto a = y.slice(0, n);
    op.add_log_det(tanh(p.s), y.sites());
    return op.concat(a, (y.slice(n, n) - p.k * a * a) / exp(tanh(p.s)));
  }
};

struct Flow : Bijective<On<Vec<2>>, Bend> {};

int main(int argc, char** argv) {
  examples::Example example("new_layer", "Adds a bijection, tests its laws and trains it.");
  return example.run(argc, argv, [&] {
    const LawReport report = test_laws<Flow>();
    std::fputs(to_string(report).c_str(), stdout);
    if (!report.ok()) throw Error("Bend breaks a law");

    Model<Flow, double> flow;
    Batch<double, 2> banana = flow.sample_base(5000, Seed{1});
    banana.col(1) = 0.5 * banana.col(1) + 0.8 * banana.col(0).cwiseAbs2();
    fit(flow, banana, Likelihood{}, {.steps = 500, .learning_rate = 2e-2, .progress = false});
    example.metric("k_error", std::abs(flow.block("1.k")(0, 0) - 0.8));
    example.expect("k_error", {.most = 0.1});  // 0.01, and 0.8 untrained
    save(flow, example.output("bend.safetensors"));
    emit_c(flow, "bend", example.output("bend.h"));
  });
}
