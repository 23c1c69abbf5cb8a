// A scalar function on an array of doubles, outside any model.
#pragma once

#include <memory>
#include <span>

#include "leftinv/base/linkage.hpp"
#include "leftinv/cpu/compiled_loop.hpp"

namespace leftinv::detail {

class TapeFunction;

std::shared_ptr<const TapeFunction> function_from(const FunctionText& text);
void apply_in_place(const TapeFunction& function, std::span<double> numbers);

template <class Function>
void apply_in_place(std::span<double> numbers) {
  static const auto function = function_from(LEFTINV_SET::text_of<Function, double, Use::value>());
  apply_in_place(*function, numbers);
}

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/in_place.hpp"
#endif
