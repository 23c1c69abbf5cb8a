#include "own_rules.hpp"

#include <doctest/doctest.h>

#include <string_view>

namespace {

using namespace leftinv;
using own_rules::Window;

template <int M>
using Windowed = Chain<On<Vec<3>>, Window<M>>;

static_assert(BijectiveMap<Windowed<3>> && !violation_of<Windowed<2>>);
static_assert(!CanBeInjective<Windowed<2>>);
static_assert(violation_of<Windowed<0>>.rule == window_must_not_be_empty);
static_assert(violation_of<Windowed<4>>.rule != window_must_not_be_empty);
static_assert(violation_of<Windowed<4>>.rule != Rule::layer_refuses);
static_assert(AnyRule(Rule::layer_refuses) != window_must_not_be_empty);
static_assert(violation_of<Windowed<4>>.first == 4 && violation_of<Windowed<4>>.second == 3);
static_assert(std::string_view(to_string(violation_of<Windowed<0>>.rule)) ==
              "window_must_not_be_empty");
static_assert(std::string_view(to_string(violation_of<Windowed<3>>.rule)) == "none");

TEST_CASE("a description names a rule of the user's own") {
  CHECK(description_of<Windowed<0>>() == "layer 1 breaks a rule: window_must_not_be_empty\n");
}

}  // namespace
