// Runs a scalar function on vectors: by its compiled loop if that fits, and otherwise node by node.
#pragma once

#include <cstddef>

#include "leftinv/cpu/lanes.hpp"
#include "leftinv/cpu/loops/elementary.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail::LEFTINV_SET {

// One pass over the code for `Block` vectors, so that a node's dispatch is paid once for all.
// The outputs are written last, so they may replace the inputs.
template <class T, int Block>
[[gnu::noinline]] void interpret(const TapeFunction& function, const T* const* in,
                                 const int* advance, T* const* out, std::ptrdiff_t first,
                                 std::ptrdiff_t end, const VectorFunction* functions) {
  using Slot = Table<Lanes<T>, Block>;
  auto* const slots = static_cast<Slot*>(
      __builtin_alloca_with_align(function.slots() * sizeof(Slot), 8 * LEFTINV_VECTOR_BYTES));
  const SlotNode* const code = function.slot_code().data();
  const SlotNode* const code_end = code + function.slot_code().size();
  for (std::ptrdiff_t turn = first; turn < end; turn += Block) {
    for (const SlotNode* node = code; node != code_end; ++node) {
      Lanes<T>* const to = slots[node->to];
      const auto apply = [&]<Op op>() __attribute__((always_inline)) {
        const Lanes<T>* const a = slots[node->operand[0]];
        const Lanes<T>* const b = slots[node->operand[1]];
        const Lanes<T>* const c = slots[node->operand[2]];
        const Lanes<T>* const d = slots[node->operand[3]];
        LEFTINV_UNROLL for (int k = 0; k < Block; ++k) to[k] =
            operate<op>(a[k], b[k], c[k], d[k], functions);
      };
      switch (node->op) {
        case Op::input: {
          const auto i = static_cast<int>(node->value);
          const std::ptrdiff_t step = advance[i];
          const T* const from = in[i] + turn * step;
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k) to[k] = load_lanes(from + k * step);
          break;
        }
        case Op::constant: {
          const Lanes<T> value = in_all_lanes(static_cast<T>(node->value));
          LEFTINV_UNROLL for (int k = 0; k < Block; ++k) to[k] = value;
          break;
        }
#define LEFTINV_CASE(name) \
  case Op::name: apply.template operator()<Op::name>(); break;
          LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
          LEFTINV_CASE(negate)
          LEFTINV_CASE(abs)
          LEFTINV_CASE(erfc)
          LEFTINV_CASE(pow)
          LEFTINV_CASE(add)
          LEFTINV_CASE(subtract)
          LEFTINV_CASE(multiply)
          LEFTINV_CASE(divide)
          LEFTINV_CASE(select)
#undef LEFTINV_CASE
        default: __builtin_unreachable();  // lowering leaves no other
      }
    }
    for (int i = 0; i < function.outputs(); ++i) {
      const Lanes<T>* const result = slots[code[function.routine_results()[i]].to];
      T* const to = out[i] + turn * vector_size<T>;
      LEFTINV_UNROLL for (int k = 0; k < Block; ++k)
          store_lanes(result[k], to + k * vector_size<T>);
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

  [[nodiscard]] bool is_compiled() const { return compiled_ != nullptr; }

  // Input i moves on by advance[i] numbers after each vector.
  void operator()(const T* const* in, const int* advance, T* const* out, int vectors) const {
    if (is_compiled()) return compiled_(in, advance, out, vectors, functions_);
    // Slots lie on the stack, so a function with very many takes one vector at a time.
    const int blocked = function_.slots() <= 256 ? vectors - vectors % interpreted_block : 0;
    if (blocked > 0)
      interpret<T, interpreted_block>(function_, in, advance, out, 0, blocked, functions_);
    if (blocked < vectors)
      interpret<T, 1>(function_, in, advance, out, blocked, vectors, functions_);
  }

 private:
  const TapeFunction& function_;
  VectorLoop<T> compiled_ = nullptr;
  const VectorFunction* functions_ = vector_functions<T>();
};

}  // namespace leftinv::detail::LEFTINV_SET
