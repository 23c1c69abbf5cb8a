// A formula is a layer: the compiler proves it monotone, and derives its inverse and its log-det.
#include <cstdio>
#include <leftinv/leftinv.hpp>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using namespace leftinv::symbols;

// The sinh-arcsinh family of Jones and Pewsey (2009): a sets the tails, and b the skew.
constexpr auto a = parameter<"a", positive>;
constexpr auto skew = sinh(a * asinh(x) + parameter<"b">);
struct Flow : Bijective<On<Vec<1>>, Elementwise<skew>> {};

int main(int argc, char** argv) {
  examples::Example example("formula", "Makes an invertible layer of a formula, and trains it.");
  return example.run(argc, argv, [&] {
    std::printf("y = %s\nx = %s\ndy/dx = %s\n", to_string(skew).c_str(), inverse_text(skew).c_str(),
                derivative_text(skew).c_str());

    Model<Flow> flow;
    Batch<float, 1> data = flow.sample_base(20000, Seed{1});
    for (float& value : data) value = std::sinh(1.4F * std::asinh(value) + 0.6F);
    fit(flow, data, Likelihood{}, {.steps = 1000, .learning_rate = 2e-2, .progress = false});
    example.metric("a_error", std::abs(flow.matrix("1.a")(0, 0) - 1.4));
    example.metric("b_error", std::abs(flow.matrix("1.b")(0, 0) - 0.6));
    example.expect("a_error", {.most = 0.05});  // 0.002, and 0.4 untrained
    example.expect("b_error", {.most = 0.05});

    const Batch<float, 1> y = Batch<float, 1>::LinSpaced(300, -4, 10);
    const Batch<float, 1> density = flow.log_prob(y).array().exp();
    examples::Figure figure({.columns = 1});
    figure.panel("sinh(a asinh(x) + b)", {"y"}, {"density"})
        .histogram(data, 56, {.label = "data"}, examples::Range{-4, 10})
        .line(y, density, {.label = "model"});
    figure.save(example.output("formula.png"));
  });
}
