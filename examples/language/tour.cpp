// A network is a type: the compiler checks it, and generates its inverse.
#include <cstdio>
#include <leftinv/leftinv.hpp>

#include "support/example.hpp"

using namespace leftinv;

struct Net : Injective<Linear<2, 4>, ReLU, Coupling<4>, Embed<4, 16>, Coupling<16>> {};

#ifdef BREAK_A_RULE
struct Bad : Injective<Linear<2, 3>, ReLU> {};
#endif

int main(int argc, char** argv) {
  examples::Example example("tour", "Declares a network, runs it and inverts it.");
  return example.run(argc, argv, [&] {
    describe<Net>();
    const Model<Net> net{Seed{1}};
    const Point<float, 2> x{1, 2};
    const Point<float, 16> y = net(x);
    const Point<float, 2> back = net.inverse(y);

    std::printf("\nx = (%g, %g)\ny = net(x) = (%g, %g, %g, %g, ...)\nnet.inverse(y) = (%g, %g)\n",
                x[0], x[1], y[0], y[1], y[2], y[3], back[0], back[1]);
    example.metric("round_trip", (back - x).cwiseAbs().maxCoeff());
    example.expect("round_trip", {.most = 1e-5});
    std::puts(
        "\nA ReLU layer from n to m numbers can be injective only if m >= 2n. To see the compiler\n"
        "refuse Linear<2, 3>, ReLU, run this in the repository:\n\n"
        "  g++ -std=c++20 -Iinclude -Idsl -Iexamples -I/usr/include/eigen3 -fsyntax-only \\\n"
        "      -DBREAK_A_RULE examples/language/tour.cpp");
  });
}
