// Forward-mode differentiation. Each primitive records the instructions of its tangent in the same
// graph, so Jacobian-vector products are planned and run like any other program.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/engine/interpreters.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/runtime/primitives/reorder.hpp"
#include "leftinv/runtime/primitives/root.hpp"

namespace leftinv::detail {

class Pushforward {
 public:
  // The value `source` moves along `direction`.
  LEFTINV_SETUP Pushforward(Builder& builder, int source, const Rows& direction)
      : builder_(builder), tangents_(builder.graph().value_count()) {
    tangents_[source] = direction;
    const int count = builder.graph().instruction_count();
    for (int index = 0; index < count; ++index) {
      current_ = builder.graph().instruction(index);
      bool reached = false;
      for (int i = 0; i < inputs(); ++i) reached |= moves(i);
      if (reached) current_.primitive->push(*this);
    }
  }

  // Rows that stand still have rows of zeros.
  LEFTINV_SETUP Rows tangent_of(const Rows& x) {
    std::vector<Row> rows;
    for (int i = 0; i < x.rows; ++i) {
      const Row row = builder_.row(x, i);
      rows.push_back(has_tangent(row.value) ? builder_.row(tangents_[row.value], row.index)
                                            : Row{});
    }
    return builder_.listing(rows, x);
  }

  // The rest serves `push`, and speaks of the instruction at hand.
  Builder& op() { return builder_; }
  [[nodiscard]] int option() const { return current_.option; }
  [[nodiscard]] int inputs() const { return static_cast<int>(current_.inputs.size()); }
  [[nodiscard]] bool moves(int i) const { return has_tangent(current_.inputs[i].value); }
  Rows in(int i) { return builder_.rows_of(current_.inputs[i]); }
  Rows out(int i = 0) { return builder_.whole(current_.first_output + i); }
  Rows tangent(int i) { return tangent_of(in(i)); }

  // Adds to the tangent of output i.
  LEFTINV_SETUP void add(const Rows& term, int i = 0) {
    Rows& sum = tangents_[current_.first_output + i];
    sum = sum.rows == 0 ? builder_.broadcast(term, out(i)) : builder_.add(sum, term);
  }

  // For an instruction that is linear in the inputs that move, once those from `kept` on are left
  // out: the same instruction on their tangents.
  LEFTINV_SETUP void repeat_on_tangents(int kept) {
    std::vector<View> views(current_.inputs.begin(), current_.inputs.begin() + kept);
    for (int i = 0; i < kept; ++i) {
      if (moves(i)) views[i] = builder_.view(tangent(i), views[i].step == 1);
    }
    const int first =
        builder_.record(current_.primitive, std::move(views), out(), option(), current_.outputs);
    for (int i = 0; i < current_.outputs; ++i) add(builder_.whole(first + i), i);
  }

 private:
  [[nodiscard]] bool has_tangent(int value) const {
    return value != nothing && tangents_[value].rows > 0;
  }

  Builder& builder_;
  std::vector<Rows> tangents_;  // of each value; without rows if it stands still
  Instruction current_;
};

namespace primitives {
struct AlongAxis;
struct BlockProduct;
struct ByFft;
struct SparseAffine;
struct Winners;
template <int N, int Hidden, class Function>
struct Contraction;
}  // namespace primitives

// The rule of a primitive is its member `push<Interpreter>`, or is given here.
namespace tangents {

// For a primitive that is linear in each sample, the inputs before its bias.
template <class P>
inline constexpr int linear_inputs = 0;
template <>
inline constexpr int linear_inputs<primitives::Affine<>> = 2;
template <>
inline constexpr int linear_inputs<primitives::AlongAxis> = 3;
template <>
inline constexpr int linear_inputs<primitives::BlockProduct> = 2;
template <>
inline constexpr int linear_inputs<primitives::Broadcast> = 1;
template <>
inline constexpr int linear_inputs<primitives::ByFft> = 2;
template <>
inline constexpr int linear_inputs<primitives::Reorder> = 2;
template <>
inline constexpr int linear_inputs<primitives::SparseAffine> = 3;
template <>
inline constexpr int linear_inputs<primitives::Transpose> = 1;

template <class Interpreter, class P>
void push(Pushforward& at, P* /*primitive*/) {
  if constexpr (requires { P::template push<Interpreter>(at); }) {
    P::template push<Interpreter>(at);
  } else if constexpr (linear_inputs<P> > 0) {
    at.repeat_on_tangents(linear_inputs<P>);
  } else {
    fail("forward mode: expected layers that have a rule for tangents, found one without");
  }
}

// As in reverse mode, nothing passes through these two.
template <class Interpreter>
void push(Pushforward& /*at*/, primitives::Winners* /*primitive*/) {}
template <class Interpreter, int N, int Hidden, class Function>
void push(Pushforward& /*at*/, primitives::Contraction<N, Hidden, Function>* /*primitive*/) {}

template <class Interpreter>
LEFTINV_SETUP void push(Pushforward& at, primitives::Gather* /*primitive*/) {
  std::vector<Row> rows;
  Rows like;
  for (int i = 0; i < at.inputs(); ++i) {
    const Rows part = at.tangent(i);
    if (at.moves(i)) like = part;
    for (int k = 0; k < part.rows; ++k) rows.push_back(at.op().row(part, k));
  }
  at.add(at.op().reshape(at.op().listing(rows, like), at.out().rows, at.out().sites));
}

template <class Interpreter>
LEFTINV_SETUP void push(Pushforward& at, primitives::Sum* /*primitive*/) {
  std::vector<Rows> terms;
  for (int i = 0; i < at.inputs(); ++i) {
    if (at.moves(i)) terms.push_back(at.tangent(i));
  }
  at.add(at.op().sum(terms, at.out()));
}

// An adjoint at a seed of 1 holds the partial derivatives of one output, from the value `first` on.
template <class Interpreter>
LEFTINV_SETUP void add_partials(Pushforward& at, int first, int output) {
  using Product = primitives::Map<Operation<Op::multiply>>;
  for (int i = 0; i < at.inputs(); ++i) {
    if (!at.moves(i)) continue;
    const std::array factors{at.op().whole(first + i), at.tangent(i)};
    at.add(at.op().whole(Product::record<Interpreter>(at.op(), factors)), output);
  }
}

template <class Interpreter, class F>
LEFTINV_SETUP void push(Pushforward& at, primitives::Map<F>* /*primitive*/) {
  for (int output = 0; output < F::outputs; ++output) {
    std::array<Rows, F::inputs + F::outputs> in;
    for (int i = 0; i < F::inputs + F::outputs; ++i) {
      in[i] = i < F::inputs ? at.in(i) : at.op().scalar(i == F::inputs + output ? 1 : 0);
    }
    add_partials<Interpreter>(
        at, primitives::Map<Adjoint<F>>::template record<Interpreter>(at.op(), in), output);
  }
}

template <class Interpreter, class Equation>
LEFTINV_SETUP void push(Pushforward& at, primitives::Root<Equation>* /*primitive*/) {
  std::array<Rows, Equation::inputs + 1> in;
  for (int i = 0; i < Equation::inputs; ++i) in[i] = i == 0 ? at.out() : at.in(i);
  in.back() = at.op().scalar(1);
  using Partials = primitives::Map<ImplicitAdjoint<Equation>>;
  add_partials<Interpreter>(at, Partials::template record<Interpreter>(at.op(), in), 0);
}

template <class Interpreter, class P>
void rule_of(Pushforward& at) {
  push<Interpreter>(at, static_cast<P*>(nullptr));
}

}  // namespace tangents

// Tangents are recorded for evaluation only.
template <class T>
struct Linearisation {
  template <class P>
  static constexpr Primitive primitive{.run = &P::template run<T>,
                                       .push = &tangents::rule_of<Evaluation<T>, P>};
};

}  // namespace leftinv::detail
