// Maps of several variables from the literature: those that are injective, and those that only
// look it.
#pragma once

#include <leftinv/dsl.hpp>
#include <numbers>

namespace leftinv::testing::known_systems {

using symbols::between;
using symbols::parameter;
using symbols::positive;

inline constexpr double pi = std::numbers::pi;
inline constexpr Interval line{};
inline constexpr auto x = symbols::x_<0>;
inline constexpr auto y = symbols::x_<1>;
inline constexpr auto z = symbols::x_<2>;
inline constexpr auto u = symbols::x_<3>;
inline constexpr auto v = symbols::x_<4>;
inline constexpr auto w = symbols::x_<5>;

template <class TheSystem, Interval... Domains>
using OnBox = Chain<On<VecOf<Domains...>>, TheSystem>;

struct Banana : System<y + parameter<"m"> * x * x, x> {};
struct Funnel : System<y * exp(1.5 * x), 3 * x> {};
struct Rising : System<x, x + exp(y), x + exp(y) + exp(z)> {};

inline constexpr auto stick0 = sigmoid(x);
inline constexpr auto stick1 = (1 - stick0) * sigmoid(y);
inline constexpr auto stick2 = (1 - stick0 - stick1) * sigmoid(z);
struct Sticks : System<stick0, stick1, stick2, (1 - stick0 - stick1 - stick2) * sigmoid(u)> {};

struct Shares : OnBox<System<x + y, x / (x + y)>, positive, positive> {};

inline constexpr auto l21 = tanh(z) * sqrt(1 - square(tanh(y)));
inline constexpr auto l31 = tanh(v) * sqrt(1 - square(tanh(u)));
struct Correlation : System<tanh(x), tanh(y), l21, tanh(u), l31,
                            tanh(w) * sqrt(1 - square(tanh(u)) - square(l31))> {};

struct Covariance : System<exp(x) * exp(x), y * exp(x), y * y + exp(z) * exp(z), u * exp(x),
                           u * y + v * exp(z), u * u + v * v + exp(w) * exp(w)> {};

inline constexpr auto henon = 1 - 1.4 * x * x + y;
struct HenonTwice : System<1 - 1.4 * henon * henon + 0.3 * x, 0.3 * henon> {};

inline constexpr auto kicked = y + 0.971635 * sin(x);
struct StandardMap : System<x + kicked, kicked> {};

inline constexpr auto p1 = y - 0.05 * sin(x);
inline constexpr auto q1 = x + 0.1 * p1;
inline constexpr auto p2 = p1 - 0.05 * sin(q1) - 0.05 * sin(q1);
inline constexpr auto q2 = q1 + 0.1 * p2;
inline constexpr auto p3 = p2 - 0.05 * sin(q2) - 0.05 * sin(q2);
inline constexpr auto q3 = q2 + 0.1 * p3;
struct Pendulum : System<q3, p3 - 0.05 * sin(q3)> {};

struct Mixed : System<exp(x + y), tanh(x - y)> {};
struct Butterfly : System<pow(x, 3) + sinh(y), pow(x, 3) - sinh(y)> {};
struct YCbCr
    : System<0.299 * x + 0.587 * y + 0.114 * z, 128 - 0.168736 * x - 0.331264 * y + 0.5 * z,
             128 + 0.5 * x - 0.418688 * y - 0.081312 * z> {};
struct Twist : System<x * cos(z) - y * sin(z), x * sin(z) + y * cos(z), z> {};
struct Polar : OnBox<System<x * cos(y), x * sin(y)>, positive, between(-pi, pi)> {};
struct Spherical : OnBox<System<x * sin(y) * cos(z), x * sin(z) * sin(y), x * cos(y)>, positive,
                         between(0, pi), between(0, 2 * pi)> {};
struct BoxMuller
    : OnBox<System<sqrt(-2 * log(x)) * cos(2 * pi * y), sqrt(-2 * log(x)) * sin(2 * pi * y)>,
            between(0, 1), between(0, 1)> {};

inline constexpr auto momentum = sqrt((x * x - 0.64 * 0.64) * (x * x - 0.36 * 0.36)) / (2 * x);
struct TwoBody : OnBox<System<momentum * sqrt(1 - y * y) * cos(z),
                              momentum * sqrt(1 - y * y) * sin(z), momentum * y>,
                       between(0.65, Interval::infinity), between(-1, 1), between(-pi, pi)> {};

inline constexpr auto total = 1 + exp(x) + exp(y) + exp(z);
struct Softmax : System<exp(x) / total, exp(y) / total, exp(z) / total> {};
struct Entwined : System<x + tanh(y) / 2, y + sin(x)> {};
struct Hyperbolic : OnBox<System<x * y, x / y>, positive, positive> {};
struct ComplexSquare : OnBox<System<x * x - y * y, 2 * x * y>, positive, line> {};

#define LEFTINV_INJECTIVE_SYSTEMS(X) \
  X(Banana);                         \
  X(Funnel);                         \
  X(Rising);                         \
  X(Sticks);                         \
  X(Shares);                         \
  X(Correlation);                    \
  X(Covariance);                     \
  X(HenonTwice);                     \
  X(StandardMap);                    \
  X(Pendulum);                       \
  X(Mixed);                          \
  X(Butterfly);                      \
  X(YCbCr);                          \
  X(Twist);                          \
  X(Polar);                          \
  X(Spherical);                      \
  X(BoxMuller);                      \
  X(TwoBody);                        \
  X(Softmax);                        \
  X(Entwined);                       \
  X(Hyperbolic);                     \
  X(ComplexSquare)

struct ComplexExp : System<exp(x) * cos(y), exp(x) * sin(y)> {};
struct ComplexCube
    : OnBox<System<pow(x, 3) - 3 * x * y * y, 3 * x * x * y - pow(y, 3)>, positive, line> {};
struct LeadingMinors : System<exp(2 * x) - y * y + 3, 4 * y * exp(2 * x) - pow(y, 3)> {};
struct PositiveDiagonal : System<x + 2 * tanh(y), y + 2 * tanh(x)> {};
struct AlmostLeapfrog : System<x + y, y + 2 * sin(x)> {};
struct SingularInDecimals : System<0.1 * x + 0.3 * y, 0.3 * x + 0.9 * y> {};
struct Fan : System<x, x * y> {};
struct OverOneTurn : OnBox<System<x * cos(y), x * sin(y)>, positive, between(0, 6.3)> {};
struct FreeDiagonal : System<x * x, x * y, y * y + z * z> {};

#define LEFTINV_TEMPTING_SYSTEMS(X) \
  X(ComplexExp);                    \
  X(ComplexCube);                   \
  X(LeadingMinors);                 \
  X(PositiveDiagonal);              \
  X(AlmostLeapfrog);                \
  X(SingularInDecimals);            \
  X(Fan);                           \
  X(OverOneTurn);                   \
  X(FreeDiagonal)

}  // namespace leftinv::testing::known_systems
