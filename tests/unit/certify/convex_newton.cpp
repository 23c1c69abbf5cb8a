// The one method behind certificates' inverses, FixedReLU's inverse and its C.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "leftinv/cpu/convex_newton.hpp"
#include "leftinv/runtime/primitives/preimage.hpp"

namespace {

namespace preimages = leftinv::detail::primitives::preimages;
using Doubles = std::vector<double>;

Doubles preimage_of(const Doubles& rows, const Doubles& y) {
  const auto m = static_cast<int>(y.size());
  const int n = static_cast<int>(rows.size()) / m - 1;
  preimages::check(rows, m, n);
  Doubles x(n);
  preimages::evaluate<double>(rows, m, n, 1, {y.data(), 1}, {x.data(), 1});
  return x;
}

bool all_nan(const Doubles& x) {
  return std::ranges::all_of(x, [](double entry) { return std::isnan(entry); });
}

TEST_CASE("weights that cannot be trusted give NaN") {
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(preimage_of({1, 0, -1, 0, 0, 5}, {0, 2, 5}) == Doubles{-2});
  CHECK(all_nan(preimage_of({0, 0, 0, 0}, {1, 1})));
  CHECK(all_nan(preimage_of({1, 1, 0, -1, -1, 0}, {1, 0})));  // rank 1
  CHECK(all_nan(preimage_of({1, -1, -1, -1}, {0, 0})));       // 0 on all of [-1, 1]
  for (const double bad : {std::nan(""), infinity, -infinity}) {
    CHECK(all_nan(preimage_of({1, 0, -1, 0, bad, 0}, {2, 0, 0})));
    CHECK(all_nan(preimage_of({1, 0, -1, 0, 1, bad}, {2, 0, 0})));
    CHECK(all_nan(preimage_of({1, 0, -1, 0}, {bad, 0})));
  }
}

TEST_CASE("sizes beyond the room on the stack are refused") {
  CHECK_NOTHROW(preimages::check(Doubles(600UL * 65), 600, 64));
  CHECK_THROWS_AS(preimages::check(Doubles(700UL * 65), 700, 64), leftinv::Error);
  CHECK_THROWS_AS(preimages::check(Doubles(3), 2, 1), leftinv::Error);
  CHECK_THROWS_AS(preimages::check({}, 0, 1), leftinv::Error);
  CHECK_THROWS_AS(preimages::check({}, 1, std::numeric_limits<int>::max()), leftinv::Error);
}

TEST_CASE("the method copes with inputs and columns of any size") {
  for (const double size : {1e-200, 1.0, 1e200}) {
    const Doubles x =
        preimage_of({1, 0, -1, 0, 1, -size, 1, -2 * size}, {3 * size, 0, 2 * size, size});
    CHECK(x[0] / size == doctest::Approx(3).epsilon(1e-14));
  }
  const double w = 1e-200;
  const Doubles x = preimage_of({1, w, 0, -1, -w, 0, 1, -w, 0, -1, w, 0}, {3, 0, 0, 1});
  CHECK(x[0] == doctest::Approx(1).epsilon(1e-14));
  CHECK(x[1] * w == doctest::Approx(2).epsilon(1e-14));
}

TEST_CASE("the method settles where many planes meet, from any start") {
  using leftinv::detail::newton::Method;
  const Doubles rows{2, 0, 1, -1, -2, 0, -1, 1, 0, -1, -2, -1, -2, 0, -1, 1,
                     1, 1, 0, 0,  0,  2, 4,  2, 1, -2, 1,  2,  -1, 2, -1, 1};
  const Doubles y{0, 0.5, 0, 0.5, 0, 4, 2.5, 0.5};  // at (0, 0, 1/2)
  Doubles room(Method::room_for(8, 3));
  int unsettled = 0;
  for (int start = 0; start < 9 * 9 * 9; ++start) {
    Method method{8, 3, rows.data(), room.data()};
    std::fill_n(method.scale, 8, 1.0);
    std::ranges::copy(y, method.goal);
    for (int i = 0, rest = start; i < 3; ++i, rest /= 9) method.at[i] = (rest % 9 - 4) / 4.0;
    method.minimise();
    unsettled += method.settled < 2 ? 1 : 0;
  }
  CHECK(unsettled == 0);
}

}  // namespace
