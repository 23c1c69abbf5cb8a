// A primitive is a struct with a `name` and those members of Primitive that it has, with
// `template <class T> run` for the two that evaluate. This header has all that they are written
// with.
#pragma once

#include "leftinv/base/error.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/emit/c_routine.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/arguments.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/transforms/pushforward.hpp"

namespace leftinv::detail {

template <class P>
constexpr Primitive primitive_of() {
  Primitive table{P::name};
  if constexpr (requires { &P::call; }) table.call = &P::call;
  if constexpr (requires { &P::template run<float>; }) {
    table.in_float = &P::template run<float>;
    table.in_double = &P::template run<double>;
  }
  if constexpr (requires { &P::pull; }) table.pull = &P::pull;
  if constexpr (requires { &P::push; }) table.push = &P::push;
  if constexpr (requires { &P::emit; }) table.emit = &P::emit;
  if constexpr (requires { &P::narrow; }) table.narrow = &P::narrow;
  return table;
}

}  // namespace leftinv::detail
