// The check that a model's numbers must pass whenever they are set.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/language/outline.hpp"

namespace leftinv::detail {

template <class T>
void check_block(const NamedBlock& block, std::span<const T> numbers, const std::string& place) {
  const auto refuse = [&](std::size_t i, const auto&... expected) {
    fail(place, ", block ", block.name, ", entry ", i, ": expected ", expected..., ", found ",
         numbers[i]);
  };
  const bool permutes = block.holds == Holds::a_permutation;
  const int limit = permutes ? block.size() : block.limit;
  std::vector<bool> seen(permutes ? limit : 0);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const T number = numbers[i];
    if (!is_finite(number)) refuse(i, "a finite number");
    if (block.holds == Holds::positive_numbers && number <= 0) refuse(i, "a positive number");
    const std::size_t half = numbers.size() / 2;
    if (block.holds == Holds::lows_then_highs && i >= half && !(numbers[i - half] < number))
      refuse(i, "an upper bound above ", numbers[i - half]);
    if (!permutes && block.holds != Holds::indices) continue;
    if (number < 0 || number >= static_cast<T>(limit) || number != std::floor(number))
      refuse(i, "a whole number from 0 to ", limit - 1);
    if (!permutes) continue;
    if (seen[static_cast<std::size_t>(number)]) refuse(i, "each index once");
    seen[static_cast<std::size_t>(number)] = true;
  }
}

}  // namespace leftinv::detail
