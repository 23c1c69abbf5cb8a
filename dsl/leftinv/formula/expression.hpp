// Formulas: expression templates that can be template arguments, as in
// Elementwise<x + 0.5 * tanh(x)>. They only hold the text; all reasoning happens on a tape.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/symbolic.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/text.hpp"

namespace leftinv {
namespace detail {

enum class Source : std::uint8_t { argument, trained, conditioned };

struct Symbol {
  const char* name = "x";
  Source source = Source::argument;
  Interval range;
};

inline constexpr Table<const char*, 16> variable_names{"x0",  "x1",  "x2",  "x3", "x4",  "x5",
                                                       "x6",  "x7",  "x8",  "x9", "x10", "x11",
                                                       "x12", "x13", "x14", "x15"};

// What makes a formula meaningless, wherever it is used.
enum class Flaw : std::uint8_t { none, constant, range, two_meanings, size, jump, variable };

// The symbols of a formula in order of appearance, after x, and its first flaw.
struct Symbols {
  static constexpr int most_variables = 16;  // of a system
  static constexpr int most_others = 16;
  static constexpr int capacity = most_variables + most_others;
  Table<Symbol, capacity> symbol;
  int count = 1;
  int variables = 1;  // they come first
  int highest = 0;    // the largest index of a variable that occurs
  int mentions = 0;   // how many times variables occur
  Flaw flaw = Flaw::none;
  Note flawed;             // the constant, or the name of the symbol
  double wide_factor = 0;  // a constant factor or divisor outside the range of float, if any

  [[nodiscard]] constexpr int find(const char* name) const {
    int index = 0;
    while (index < count && !same_text(symbol[index].name, name)) ++index;
    return index;
  }

  constexpr void add(const Symbol& next) {
    const int index = find(next.name);
    if (index == variables + most_others) return report(Flaw::size, "more than 16 symbols");
    if (index == count) symbol[count++] = next;
    if (!next.range.is_proper()) report(Flaw::range, next.name);
    if (symbol[index].source != next.source || symbol[index].range != next.range) {
      report(Flaw::two_meanings, next.name);
    }
  }

  constexpr void add_variable(int index) {
    ++mentions;
    if (index > highest) highest = index;
    if (index >= variables) report(Flaw::variable, variable_names[index]);
  }

  constexpr void add_constant(double value) {
    if (intervals::is_finite(value)) return;
    Note text;
    append_number(text, value);
    report(Flaw::constant, text.chars);
  }

  constexpr void add_factor(double value) {
    using Limits = std::numeric_limits<float>;
    const double size = value < 0 ? -value : value;
    if (size > Limits::max() || (size > 0 && size < Limits::min())) wide_factor = value;
  }

  constexpr void report(Flaw found, const char* part) {
    if (flaw != Flaw::none) return;
    flaw = found;
    flawed += part;
  }

  [[nodiscard]] constexpr int count_of(Source source) const {
    int total = 0;
    for (int index = 0; index < count; ++index) total += symbol[index].source == source ? 1 : 0;
    return total;
  }
};

}  // namespace detail

namespace symbolic {

struct Number;
template <Op op, class A, class B>
struct Call;

template <class Derived>
struct Expression : Symbolic<Derived> {
  template <Op op, class A, class B = int>
  static constexpr auto make(const A& a, const B& b = 0) {
    using First = std::conditional_t<IsSymbolic<A>, A, std::enable_if_t<op != Op::input, Number>>;
    using Second = std::conditional_t<IsSymbolic<B>, B, std::enable_if_t<op != Op::input, Number>>;
    return Call<op, First, Second>{{}, First(a), Second(b)};
  }
};

template <class E>
concept IsExpression = std::is_base_of_v<Expression<E>, E>;

// Every expression has `collect`, which lists its symbols, and `trace`, which evaluates it on
// values[i] for symbol i.
struct Number {
  double value;

  template <class Arithmetic>
    requires std::is_arithmetic_v<Arithmetic>
  constexpr explicit Number(Arithmetic number) : value(static_cast<double>(number)) {}
  constexpr void collect(detail::Symbols& symbols) const { symbols.add_constant(value); }
  constexpr detail::Scalar trace(const detail::Symbols& /*symbols*/,
                                 const detail::Scalar* values) const {
    return values[0].constant(value);
  }
};

template <int Index>
struct Variable : Expression<Variable<Index>> {
  static constexpr void collect(detail::Symbols& symbols) { symbols.add_variable(Index); }
  static constexpr detail::Scalar trace(const detail::Symbols& symbols,
                                        const detail::Scalar* values) {
    return values[Index < symbols.variables ? Index : 0];
  }
};

template <Text Name, detail::Source From, Interval Range>
struct Named : Expression<Named<Name, From, Range>> {
  static constexpr Text name = Name;
  static constexpr void collect(detail::Symbols& symbols) {
    symbols.add({name.chars, From, Range});
  }
  static constexpr detail::Scalar trace(const detail::Symbols& symbols,
                                        const detail::Scalar* values) {
    return values[symbols.find(name.chars)];
  }
};

template <Op op, class A, class B>
struct Call : Expression<Call<op, A, B>> {
  A a;
  B b;

  constexpr void collect(detail::Symbols& symbols) const {
    a.collect(symbols);
    b.collect(symbols);
    if constexpr (op == Op::multiply || op == Op::divide) {
      if constexpr (std::is_same_v<A, Number>) symbols.add_factor(a.value);
      if constexpr (std::is_same_v<B, Number>) symbols.add_factor(b.value);
    }
  }
  constexpr detail::Scalar trace(const detail::Symbols& symbols,
                                 const detail::Scalar* values) const {
    const detail::Scalar first = a.trace(symbols, values);
    const int second = detail::arity(op) == 2 ? b.trace(symbols, values).index : 0;
    return {*first.tape, first.tape->apply(op, first.index, second)};
  }
};

// Each piece sees the variable clamped to its own side of the joint. So it is never evaluated where
// it may be undefined, and no NaN reaches a gradient.
template <int Index, class Joint, class Below, class Above>
struct Piecewise : Expression<Piecewise<Index, Joint, Below, Above>> {
  Joint joint;
  Below below;
  Above above;

  constexpr void collect(detail::Symbols& symbols) const {
    symbols.add_variable(Index);
    joint.collect(symbols);
    below.collect(symbols);
    above.collect(symbols);
  }
  constexpr detail::Scalar trace(const detail::Symbols& symbols,
                                 const detail::Scalar* values) const {
    const int position = Index < symbols.variables ? Index : 0;
    const detail::Scalar v = values[position];
    const detail::Scalar at = joint.trace(symbols, values);
    detail::Table<detail::Scalar, detail::Symbols::capacity> clamped;
    for (int i = 0; i < symbols.count; ++i) clamped[i] = values[i];
    clamped[position] = if_less(v, at, v, at);
    const detail::Scalar left = below.trace(symbols, clamped);
    clamped[position] = if_less(v, at, at, v);
    return if_less(v, at, left, above.trace(symbols, clamped));
  }
};

template <class Part>
using AsExpression = std::conditional_t<IsSymbolic<Part>, Part, Number>;

// A formula in two pieces, which must meet at the joint.
template <int Index, class Joint, class Below, class Above>
constexpr auto if_less(const Variable<Index>& /*variable*/, const Joint& joint, const Below& below,
                       const Above& above) {
  using J = AsExpression<Joint>;
  using B = AsExpression<Below>;
  using A = AsExpression<Above>;
  return Piecewise<Index, J, B, A>{{}, J(joint), B(below), A(above)};
}

}  // namespace symbolic

namespace symbols {

inline constexpr symbolic::Variable<0> x{};

// The variables of a system. The first is x.
template <int Index>
  requires(Index >= 0 && Index < detail::Symbols::most_variables)
inline constexpr symbolic::Variable<Index> x_{};  // NOLINT(readability-identifier-naming)

// The ranges that a parameter or a conditioner output can be held to. The default is the line.
inline constexpr Interval positive = detail::ranges::positive;
constexpr Interval between(double low, double high) { return Interval::open(low, high); }

// A trainable number for each channel.
template <Text Name, Interval Range = Interval{}>
inline constexpr symbolic::Named<Name, detail::Source::trained, Range> parameter{};

// A number for each changed channel that a coupling's conditioner supplies.
template <Text Name, Interval Range = Interval{}>
inline constexpr symbolic::Named<Name, detail::Source::conditioned, Range> conditioned{};

}  // namespace symbols

namespace detail {

constexpr Symbols symbols_of(const auto& formula) {
  Symbols symbols;
  formula.collect(symbols);
  return symbols;
}

// Of formulas in x0, x1 and so on.
constexpr Symbols symbols_of_system(const auto&... formulas) {
  Symbols mentioned;
  (formulas.collect(mentioned), ...);
  Symbols symbols;
  symbols.count = symbols.variables = mentioned.highest + 1;
  for (int i = 0; i < symbols.count; ++i) symbols.symbol[i].name = variable_names[i];
  (formulas.collect(symbols), ...);
  return symbols;
}

// Maps the line into the range, sending 0 to 1 above a single end and to the middle of two.
// The raw value is clipped first: a bare exp would underflow to the excluded end.
constexpr Scalar constrained(const Scalar& raw, const Interval& range) {
  const bool has_low = intervals::is_finite(range.low);
  const bool has_high = intervals::is_finite(range.high);
  if (!has_low && !has_high) return raw;
  const Scalar clipped = soft_clip(raw, 7);
  if (!has_high) return range.low + exp(clipped);
  if (!has_low) return range.high - exp(clipped);
  const Scalar lower = range.low * sigmoid(-clipped);
  return lower + range.high * sigmoid(clipped);
}

}  // namespace detail
}  // namespace leftinv
