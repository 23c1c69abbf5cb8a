// Runs a scalar function on vectors: by its compiled loop if that fits, and otherwise node by node.
#pragma once

#include <cstddef>

#include "leftinv/cpu/lanes.hpp"
#include "leftinv/cpu/loops/elementary.hpp"
#include "leftinv/cpu/operate.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <Op op, int Held, class V, int Block>
[[gnu::always_inline]] inline void run_line(const Line& line, const Table<V, Block>* slots,
                                            Table<V, Block>& held, const void* functions) {
  const V* const a = Held == 0 ? held : slots[line.operand[0]];
  const V* const b = Held == 1 ? held : slots[line.operand[1]];
  const V* const c = Held == 2 ? held : slots[line.operand[2]];
  const V* const d = Held == 3 ? held : slots[line.operand[3]];
  LEFTINV_UNROLL for (int k = 0; k < Block; ++k) held[k] =
      operate<op>(a[k], b[k], c[k], d[k], functions);
}

// One pass over the code for `Block` vectors, so that a line's dispatch is paid once for all.
template <class T, int Block>
[[gnu::noinline]] void interpret(const SlotCode& code, const T* const* in, const int* advance,
                                 T* const* out, std::ptrdiff_t first, std::ptrdiff_t end) {
  using V = Lanes<T>;
  auto* const slots = static_cast<Table<V, Block>*>(
      __builtin_alloca_with_align((code.slots + 1) * Block * sizeof(V), 8 * sizeof(V)));
  Table<V, Block> held{};
  for (std::ptrdiff_t turn = first; turn < end; turn += Block) {
    for (const Line& line : code.lines) {
      switch (line.code) {
        case Line::code_of(Op::input, Line::no_operand): {
          const std::ptrdiff_t step = advance[line.operand[Line::port]];
          const T* const from = in[line.operand[Line::port]] + turn * step;
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k) held[k] = load_lanes(from + k * step);
          // Lines wait for each other, so a miss of the cache would not be hidden.
          LEFTINV_UNROLL for (int k = 0; Block > 1 && k < Block; k += 64 / sizeof(V))
              __builtin_prefetch(from + (Block + k) * step);
          break;
        }
        case Line::code_of(Line::output, Line::no_operand):
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k) held[k] = slots[line.operand[0]][k];
          [[fallthrough]];
        case Line::code_of(Line::output, 0): {
          T* const to = out[line.operand[Line::port]] + turn * vector_size<T>;
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k)
              store_lanes(held[k], to + k * vector_size<T>);
          break;
        }
        case Line::code_of(Op::constant, Line::no_operand):
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k) held[k] =
              in_all_lanes(static_cast<T>(line.value));
          break;
#define LEFTINV_CASE(name, position)                                               \
  case Line::code_of(Op::name, position):                                          \
    run_line<Op::name, position, V, Block>(line, slots, held, &long_functions<T>); \
    break;
#define LEFTINV_UNARY(name) LEFTINV_CASE(name, Line::no_operand) LEFTINV_CASE(name, 0)
#define LEFTINV_BINARY(name) LEFTINV_UNARY(name) LEFTINV_CASE(name, 1)
          LEFTINV_MACHINE_FUNCTIONS(LEFTINV_UNARY)
          LEFTINV_UNARY(negate)
          LEFTINV_UNARY(abs)
          LEFTINV_UNARY(erfc)
          LEFTINV_BINARY(pow)
          LEFTINV_BINARY(add)
          LEFTINV_BINARY(subtract)
          LEFTINV_BINARY(multiply)
          LEFTINV_BINARY(divide)
          LEFTINV_BINARY(select)
          LEFTINV_CASE(select, 2)
          LEFTINV_CASE(select, 3)
#undef LEFTINV_BINARY
#undef LEFTINV_UNARY
#undef LEFTINV_CASE
        default: __builtin_unreachable();  // lowering leaves no other
      }
      if (line.to < 0) continue;
      V* const to = slots[line.to];
      LEFTINV_UNROLL for (int k = 0; k < Block; ++k) to[k] = held[k];
    }
  }
}

inline constexpr int interpreted_block = 4;

template <class T>
class FunctionLoop {
 public:
  explicit FunctionLoop(const TapeFunction& function) : function_(function) {
    const CompiledLoops* const loops = function.loops();
    if (loops != nullptr && loops->vector_bytes == LEFTINV_VECTOR_BYTES)
      compiled_ = loops->loop<T>();
  }

  explicit FunctionLoop(const Call& map)
      : function_(*map.function), compiled_(reinterpret_cast<VectorLoop<T>>(map.loop)) {}

  [[nodiscard]] bool is_compiled() const { return compiled_ != nullptr; }

  // Input i moves on by advance[i] numbers after each vector.
  void operator()(const T* const* in, const int* advance, T* const* out, int vectors) const {
    if (is_compiled()) return compiled_(in, advance, out, vectors, &long_functions<T>);
    const SlotCode& code = function_.slot_code();
    // Slots lie on the stack, so a function with very many takes one vector at a time.
    const int blocked = code.slots <= 256 ? vectors - vectors % interpreted_block : 0;
    if (blocked > 0) interpret<T, interpreted_block>(code, in, advance, out, 0, blocked);
    if (blocked < vectors) interpret<T, 1>(code, in, advance, out, blocked, vectors);
  }

 private:
  const TapeFunction& function_;
  VectorLoop<T> compiled_ = nullptr;
};

}  // namespace leftinv::detail::LEFTINV_SET
