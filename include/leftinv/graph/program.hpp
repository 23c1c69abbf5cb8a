// Instructions with their addresses decided, ready to run.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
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
  int samples = 1;  // the lanes in use; the other lanes repeat the last of them

  template <class T>
  Memory(const T* stored, const T* derived, T* scratch = nullptr, T* totals = nullptr)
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
  // Copied here from `function`, since following that pointer would cost a miss of the cache.
  double slope = 0;          // of the rectifier that is its function
  void (*loop)() = nullptr;  // the VectorLoop of its function, if it runs one that was compiled
};

struct Rows;
class Arguments;
class Builder;
class Pullback;
class Pushforward;
class CText;

using Run = void (*)(const Call&, const Memory&);

// The functions of one kind of instruction, in one precision. Those that it lacks are null.
struct Primitive {
  std::string_view name;
  // Checks the arguments of a statement, and records it. A script may name only primitives that
  // have this.
  Rows (*call)(Builder&, const Arguments&) = nullptr;
  // Chooses the loop that evaluates it. It is asked once, when a program is planned.
  Run (*runner)(Call&) = nullptr;
  void (*pull)(Pullback&) = nullptr;            // records its reverse-mode derivative
  void (*push)(Pushforward&) = nullptr;         // records its forward-mode derivative
  void (*emit)(const Call&, CText&) = nullptr;  // writes it as C
  // Shifts the inputs so that the output begins at row `first`; see transforms/bands.hpp.
  void (*narrow)(Call&, int first) = nullptr;
};

// Every primitive, for numbers of this size.
struct Primitives {
  std::span<const Primitive> all;
  std::size_t number_bytes;
  int vector_size;  // on this processor
};

struct Step {
  Run run = nullptr;
  Call call;
  const Primitive* primitive = nullptr;
  int layer = nothing;
};

// An estimate in cycles, which serves only to choose among the widths of one task.
struct Cost {
  double first = 0;    // with one sample
  double further = 0;  // for each further sample in the same run
};

struct Band;

struct Program {
  std::vector<Step> steps;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::size_t scratch = 0;
  std::vector<Band> bands;  // if there are any, they follow the steps and give the one output
  // Up to this many single samples may run together, step by step, each in its own scratch.
  int abreast = 1;
  Cost cost = {};

  [[nodiscard]] int lanes() const { return inputs[0].lanes; }

  [[nodiscard]] int most_samples() const { return lanes() * abreast; }
  [[nodiscard]] std::size_t all_scratch() const { return scratch * abreast; }

  void run(const Memory& memory) const {
    for (const Step& step : steps) step.run(step.call, memory);
  }
};

// A program that computes the output's rows from `first` on; see transforms/bands.hpp.
struct Band {
  int first = 0;
  Program program;
};

}  // namespace leftinv::detail
