// Compiles a scalar function into one vector loop, in the file that uses it. Each node of its
// routine becomes one inlined operation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "leftinv/base/linkage.hpp"
#include "leftinv/cpu/lanes.hpp"
#include "leftinv/cpu/operate.hpp"
#include "leftinv/formula/derivations.hpp"
#include "leftinv/formula/lowering.hpp"
#include "leftinv/graph/function_text.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <Op op, bool IsBounded, class T, int Ways>
[[gnu::always_inline]] inline bool set_node(Table<Lanes<T>, Ways>& to,
                                            const Table<Lanes<T>, Ways>* nodes, int a, int b, int c,
                                            int d, double value, const T* const* in,
                                            const int* advance, std::ptrdiff_t turn,
                                            const void* functions) {
  LEFTINV_UNROLL for (int way = 0; way < Ways; ++way) {
    if constexpr (op == Op::input) {
      const auto i = static_cast<int>(value);
      to[way] = load_lanes(in[i] + (turn + way) * advance[i]);
    } else if constexpr (op == Op::constant) {
      to[way] = in_all_lanes(static_cast<T>(value));
    } else if constexpr (IsBounded && std::is_same_v<T, float>) {
      to[way] = short_exp(nodes[a][way]);
    } else {
      to[way] = operate<op>(nodes[a][way], nodes[b][way], nodes[c][way], nodes[d][way], functions);
    }
  }
  return true;
}

constexpr bool is_short_exp(const Node& node) {
  return node.op == Op::exp && node.value > 0 && node.value < widest_short_exp - 1;
}

// Whether in float it is a long chain of steps without a branch.
constexpr bool is_slow_chain(const Node& node) {
  return is_short_exp(node) || node.op == Op::tanh || node.op == Op::erf;
}

// The nodes with each input just before its first reader. All at the start, they would overflow the
// registers.
template <int Outputs, int Size>
constexpr std::array<int, Size> inputs_last(const Routine<Outputs, Size>& code) {
  std::array<int, Size> order{};
  std::array<bool, Size> is_placed{};
  int count = 0;
  const auto place = [&](int index) {
    if (!std::exchange(is_placed[index], true)) order[count++] = index;
  };
  for (int index = 0; index < code.size; ++index) {
    const Node& node = code.nodes[index];
    if (node.op == Op::input) continue;
    for (int slot = 0; slot < arity(node.op); ++slot) place(node.operand[slot]);
    place(index);
  }
  for (int index = 0; index < code.size; ++index) place(index);
  return order;
}

template <class Function>
inline constexpr std::array<int, routine_of<Function>.size> order_of =
    inputs_last(routine_of<Function>);

template <class Function, int... Turn>
auto in_order(std::integer_sequence<int, Turn...> /*turns*/)
    -> std::integer_sequence<int, order_of<Function>[Turn]...>;

template <class Function, class T, class Nodes, class Outputs>
struct Unrolled;

template <class Function, class T, int... Index, int... Output>
struct Unrolled<Function, T, std::integer_sequence<int, Index...>,
                std::integer_sequence<int, Output...>> {
  static void loop(const T* const* in, const int* advance, T* const* out, int vectors,
                   const void* functions) {
    // A short chain of slow operations leaves the processor idle, so two vectors run through it
    // side by side.
    constexpr int ways =
        code.size <= 24 && std::any_of(code.nodes, code.nodes + code.size, is_slow_chain) ? 2 : 1;
    std::ptrdiff_t turn = 0;
    if constexpr (ways > 1) {
      for (; turn + ways <= vectors; turn += ways) run<ways>(in, advance, out, turn, functions);
    }
    for (; turn < vectors; ++turn) run<1>(in, advance, out, turn, functions);
  }

 private:
  static constexpr const auto& code = routine_of<Function>;

  template <int Ways>
  [[gnu::always_inline]] static void run(const T* const* in, const int* advance, T* const* out,
                                         std::ptrdiff_t turn, const void* functions) {
    Table<Table<Lanes<T>, Ways>, sizeof...(Index)> nodes;
    [[maybe_unused]] const Table<bool, sizeof...(Index)> one_by_one{
        set_node<code.nodes[Index].op, is_short_exp(code.nodes[Index]), T, Ways>(
            nodes[Index], nodes, code.nodes[Index].operand[0], code.nodes[Index].operand[1],
            code.nodes[Index].operand[2], code.nodes[Index].operand[3], code.nodes[Index].value, in,
            advance, turn, functions)...};
    LEFTINV_UNROLL for (int way = 0; way < Ways; ++way) {
      (store_lanes(nodes[code.results[Output]][way], out[Output] + (turn + way) * vector_size<T>),
       ...);
    }
  }
};

#ifdef __OPTIMIZE__
inline constexpr bool compiles_loops = true;
#else
inline constexpr bool compiles_loops = false;  // the interpreter is faster than such a loop
#endif

// On x86 the narrowest loops serve only single samples, which are rarely differentiated.
#if defined(LEFTINV_COMPILED) && defined(__SSE2__) && !defined(__AVX__)
inline constexpr bool compiles_gradients = false;
#else
inline constexpr bool compiles_gradients = true;
#endif

// Past these sizes a derived function may not fit a tape, or constant evaluation its budget.
template <class Function>
inline constexpr bool can_derive =
    nodes_of<Function>.size <= 800 && Function::inputs + Function::outputs <= most_operands;

// NOLINTBEGIN(google-readability-casting): it takes the template's argument for a cast
template <class Function, class T, Use TheUse>
inline constexpr CompiledLoops loops_of = [] {
  CompiledLoops loops{LEFTINV_VECTOR_BYTES};
  if constexpr (TheUse != Use::equation) {
    using Code = Unrolled<Function, T,
                          decltype(in_order<Function>(
                              std::make_integer_sequence<int, routine_of<Function>.size>{})),
                          std::make_integer_sequence<int, Function::outputs>>;
    if constexpr (std::is_same_v<T, float>) {
      loops.in_float = &Code::loop;
    } else {
      loops.in_double = &Code::loop;
    }
  }
  [[maybe_unused]] const auto add = [&]<Derivation Way, Use Next = Use::value> {
    loops.derived[static_cast<int>(Way)] = &loops_of<DerivedFunction<Function, Way>, T, Next>;
  };
  if constexpr (TheUse == Use::equation) {
    add.template operator()<Derivation::search_start>();
    add.template operator()<Derivation::search_step>();
    add.template operator()<Derivation::search_finish>();
  }
  if constexpr (TheUse != Use::value && compiles_gradients && can_derive<Function>) {
    add.template
    operator()<TheUse == Use::equation ? Derivation::implicit_adjoint : Derivation::adjoint>();
    if constexpr (TheUse == Use::pairs)
      add.template operator()<Derivation::second_slope, Use::map>();
  }
  return loops;
}();
// NOLINTEND(google-readability-casting)

template <class Function, class T, Use TheUse>
constexpr FunctionText text_of() {
  // The solver's stages for several equations are too long to gain from compiled loops.
  if constexpr (compiles_loops && (TheUse != Use::equation || Function::outputs == 1)) {
    return {&trace_of<Function>, &loops_of<Function, T, TheUse>};
  } else {
    return {&trace_of<Function>};
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
