// A primitive is a struct with a `name`, and any of the functions that Primitive in
// graph/program.hpp lists. To evaluate, it has either `template <class T> run`, or a `template
// <class T> runner` that picks one of the processor's loops. This header includes all that
// primitives need.
#pragma once

#include "leftinv/base/error.hpp"
#include "leftinv/cpu/choose_loop.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/emit/c_routine.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/arguments.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/transforms/pushforward.hpp"

namespace leftinv::detail {

template <class P, class T>
constexpr Primitive primitive_of() {
  Primitive table{P::name};
  if constexpr (requires { &P::call; }) table.call = &P::call;
  if constexpr (requires { &P::template runner<T>; }) {
    table.runner = [](Call& call) { return P::template runner<T>(call); };
  } else if constexpr (requires { &P::template run<T>; }) {
    table.runner = [](Call& /*call*/) -> Run { return &P::template run<T>; };
  }
  if constexpr (requires { &P::pull; }) table.pull = &P::pull;
  if constexpr (requires { &P::push; }) table.push = &P::push;
  if constexpr (requires { &P::emit; }) table.emit = &P::emit;
  if constexpr (requires { &P::narrow; }) table.narrow = &P::narrow;
  return table;
}

}  // namespace leftinv::detail
