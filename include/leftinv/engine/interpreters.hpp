// An interpreter decides what is compiled for each primitive that a network's text uses.
#pragma once

#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/runtime/primitives/affine.hpp"
#include "leftinv/runtime/primitives/broadcast.hpp"
#include "leftinv/runtime/primitives/gather.hpp"
#include "leftinv/runtime/primitives/map.hpp"
#include "leftinv/runtime/primitives/sum.hpp"
#include "leftinv/runtime/primitives/transpose.hpp"

namespace leftinv::detail {

// `table`, with what is needed to join an affine map and its activation, and to cut them in bands.
template <class Interpreter, class P>
constexpr Primitive fusible(Primitive table) {
  if constexpr (requires { P::is_affine; }) table.is_affine = P::is_affine;
  if constexpr (requires { &P::narrow; }) table.narrow = &P::narrow;
  table.is_entrywise = requires { typename P::Function; };
  if constexpr (requires { requires P::is_cheap; }) {
    table.after_affine = &Interpreter::template primitive<primitives::Affine<P>>;
  }
  return table;
}

template <class T>
struct Evaluation {
  template <class P>
  static constexpr Primitive primitive = fusible<Evaluation, P>({.run = &P::template run<T>});
};

// Adjoints are recorded for evaluation only.
template <class T>
struct Differentiation {
  template <class P>
  static constexpr Primitive primitive{.run = &P::template run<T>,
                                       .pull = &P::template pull<Evaluation<T>>};
};

template <class Interpreter>
inline constexpr Toolkit toolkit_of{
    &Interpreter::template primitive<primitives::Affine<>>,
    &Interpreter::template primitive<primitives::Gather>,
    &Interpreter::template primitive<primitives::Broadcast>,
    &Interpreter::template primitive<primitives::Sum>,
    &Interpreter::template primitive<primitives::Transpose>,
    &Interpreter::template primitive<primitives::Map<Operation<Op::add>>>,
    &Interpreter::template primitive<primitives::Map<Operation<Op::subtract>>>};

}  // namespace leftinv::detail
