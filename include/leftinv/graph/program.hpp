// Instructions with their addresses decided, ready to run.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "leftinv/base/numbers.hpp"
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
struct Call : Attributes {
  std::vector<Operand> in;
  std::vector<Operand> out;
};

struct Rows;
class Arguments;
class Builder;
class Pullback;
class Pushforward;
class CText;

// All that is known of one kind of instruction. What it cannot do is null.
struct Primitive {
  std::string_view name;
  // Checks the arguments of a statement, and records it. Only these may stand in a script.
  Rows (*call)(Builder&, const Arguments&) = nullptr;
  void (*in_float)(const Call&, const Memory&) = nullptr;
  void (*in_double)(const Call&, const Memory&) = nullptr;
  void (*pull)(Pullback&) = nullptr;
  void (*push)(Pushforward&) = nullptr;
  void (*emit)(const Call&, CText&) = nullptr;
  void (*narrow)(Call&, int first) = nullptr;  // moves the inputs on to those of output row `first`
};

struct Step {
  const Primitive* primitive = nullptr;
  Call call;
  int layer = nothing;
};

struct Band;

struct Program {
  std::vector<Step> steps;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::size_t scratch = 0;
  std::vector<Band> bands;  // if there are any, they follow the steps and give the one output

  template <class T>
  void run(const Memory& memory) const {
    for (const Step& step : steps) {
      (std::is_same_v<T, float> ? step.primitive->in_float : step.primitive->in_double)(step.call,
                                                                                        memory);
    }
  }
};

// Its program's output is the rows from `first` of the whole one.
struct Band {
  int first = 0;
  Program program;
};

}  // namespace leftinv::detail
