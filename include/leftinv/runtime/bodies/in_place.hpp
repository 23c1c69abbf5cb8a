// The bodies of runtime/in_place.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "leftinv/cpu/loops.hpp"
#include "leftinv/graph/tape_function.hpp"
#include "leftinv/runtime/in_place.hpp"

namespace leftinv::detail {

LEFTINV_BODY SharedFunction function_from(const FunctionText& text) {
  return std::make_shared<const TapeFunction>(*text.trace, text.loops);
}

LEFTINV_BODY void apply_in_place(const TapeFunction& function, std::span<double> numbers) {
  const Loops<double>& set = cpu_for<double>(function.loops(), numbers.size());
  const std::span<double> rest = numbers.last(numbers.size() % padding);
  set.map_in_place(function, numbers.data(), numbers.size() - rest.size());
  std::array<double, padding> padded{};
  std::ranges::copy(rest, padded.begin());
  set.map_in_place(function, padded.data(), rest.size());
  std::copy_n(padded.begin(), rest.size(), rest.begin());
}

}  // namespace leftinv::detail
