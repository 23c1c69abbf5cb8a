// Instructions with their addresses decided, ready to run.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "leftinv/graph/graph.hpp"

namespace leftinv::detail {

struct Operand : Shape {
  Arena arena = Arena::scratch;
  bool absent = false;  // rows of zeros, or an input that is never read
  std::ptrdiff_t offset = 0;
  std::ptrdiff_t stride = 0;  // between rows
  friend bool operator==(const Operand&, const Operand&) = default;
};

// Where each Arena begins.
struct Memory {
  std::array<void*, 4> base{};

  template <class T>
  Memory(const T* stored, const T* derived, T* scratch, T* totals = nullptr)
      // NOLINTNEXTLINE(*-const-cast): a per-sample program writes only to scratch and totals
      : base{const_cast<T*>(stored), const_cast<T*>(derived), scratch, totals} {}

  template <class T>
  [[nodiscard]] T* at(const Operand& operand) const {
    return static_cast<T*>(base[static_cast<std::size_t>(operand.arena)]) + operand.offset;
  }
};

// The operands of one instruction.
struct Call {
  std::vector<Operand> in;
  std::vector<Operand> out;
  int option = 0;
};

class Pullback;
class Pushforward;
class CText;

// What an interpreter knows of a primitive. It leaves out what it does not need.
struct Primitive {
  void (*run)(const Call&, const Memory&) = nullptr;
  void (*pull)(Pullback&) = nullptr;
  void (*push)(Pushforward&) = nullptr;
  void (*emit)(const Call&, CText&) = nullptr;
  bool is_affine = false;
  const Primitive* after_affine = nullptr;  // of a cheap map: the affine primitive that ends in it
  bool is_entrywise = false;
  void (*narrow)(Call&, int first) = nullptr;  // moves the inputs on to those of output row `first`
};

struct Step {
  const Primitive* primitive = nullptr;
  Call call;
  int layer = nothing;
};

struct Program {
  std::vector<Step> steps;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::size_t scratch = 0;

  void run(const Memory& memory) const {
    for (const Step& step : steps) step.primitive->run(step.call, memory);
  }
};

// Kernels may read and write this many numbers past the end of a value.
inline constexpr std::size_t padding = 16;

}  // namespace leftinv::detail
