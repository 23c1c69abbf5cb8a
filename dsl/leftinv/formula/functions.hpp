// The scalar functions that a formula gives rise to. Their inputs are x or y, then the symbols in
// order: a trained one as its value, a conditioned one as the conditioner's raw output.
#pragma once

#include <utility>

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/inversion.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

template <auto formula>
inline constexpr Symbols symbols_in = symbols_of(formula);

template <auto formula>
struct FormulaValue {
  static constexpr int inputs = symbols_in<formula>.count;
  static constexpr int outputs = 1;

  static constexpr void bind(const Scalar* in, Scalar* values) {
    for (int i = 0; i < inputs; ++i) {
      const Symbol& symbol = symbols_in<formula>.symbol[i];
      values[i] = symbol.source == Source::conditioned ? constrained(in[i], symbol.range) : in[i];
    }
  }

  static constexpr void trace(const Scalar* in, Scalar* out) {
    Table<Scalar, inputs> values;
    bind(in, values);
    out[0] = formula.trace(symbols_in<formula>, values);
  }
};

// ln |dy/dx|
template <auto formula>
struct FormulaLogSlope : FormulaValue<formula> {
  static constexpr void trace(const Scalar* in, Scalar* out) {
    FormulaValue<formula>::trace(in, out);
    out[0] = log_abs(derivative(out[0], in[0]));
  }
};

// The closed-form inverse on `Domain`.
template <auto formula, Interval Domain>
struct FormulaInverse : FormulaValue<formula> {
  static constexpr void trace(const Scalar* in, Scalar* out) {
    Table<Scalar, FormulaValue<formula>::inputs> values;
    FormulaValue<formula>::bind(in, values);
    out[0] = closed_inverse(formula, Domain, values);
  }
};

// A function of the formula's inputs, and then a log-slope that does not depend on the first.
template <class Function, auto formula>
struct WithLogSlope {
  static constexpr int inputs = Function::inputs;
  static constexpr int outputs = 2;
  static constexpr void trace(const Scalar* in, Scalar* out) {
    Function::trace(in, out);
    trace_of<FormulaLogSlope<formula>>(in, out + 1);
  }
};

// The equation formula(x) = y, for the solver.
template <auto formula, Interval Domain>
struct FormulaEquation : FormulaValue<formula> {
  static constexpr Course course = known_facts<formula, Domain>.course;
};

template <Interval Range>
struct Constrained {
  static constexpr int inputs = 1;
  static constexpr int outputs = 1;
  static constexpr void trace(const Scalar* in, Scalar* out) { out[0] = constrained(in[0], Range); }
};

// One operation.
template <Op op>
struct Operation {
  static constexpr int inputs = arity(op);
  static constexpr int outputs = 1;
  static constexpr void trace(const Scalar* in, Scalar* out) {
    const int second = inputs == 2 ? in[inputs - 1].index : 0;
    out[0] = {*in[0].tape, in[0].tape->apply(op, in[0].index, second)};
  }
};

// A lambda without captures that takes `Inputs` scalars and returns one, or a std::array of them.
template <class Lambda, int Inputs>
struct Traced {
 private:
  template <int... Index>
  static constexpr auto call(const Scalar* in, std::integer_sequence<int, Index...> /*indices*/) {
    return Lambda{}(in[Index]...);
  }
  using Indices = std::make_integer_sequence<int, Inputs>;
  using Result = decltype(call(nullptr, Indices{}));

 public:
  static constexpr int inputs = Inputs;
  static constexpr int outputs = sizeof(Result) / sizeof(Scalar);  // NOLINT(bugprone-sizeof-*)

  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Result result = call(in, Indices{});
    if constexpr (std::is_same_v<Result, Scalar>) {
      out[0] = result;
    } else {
      for (const Scalar& value : result) *out++ = value;
    }
  }
};

}  // namespace leftinv::detail
