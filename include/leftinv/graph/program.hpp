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
  int samples = 1;  // the first lanes of the tile, which the others repeat the last of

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
  // These two are kept here since each further address would be another miss of the cache.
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

// All that is known of one kind of instruction, in one precision. What it cannot do is null.
struct Primitive {
  std::string_view name;
  // Checks the arguments of a statement, and records it. Only these may stand in a script.
  Rows (*call)(Builder&, const Arguments&) = nullptr;
  Run (*runner)(Call&) = nullptr;  // asked once, when a program is planned
  void (*pull)(Pullback&) = nullptr;
  void (*push)(Pushforward&) = nullptr;
  void (*emit)(const Call&, CText&) = nullptr;
  void (*narrow)(Call&, int first) = nullptr;  // moves the inputs on to those of output row `first`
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

// Roughly in cycles. It only serves to compare the widths of one job.
struct Cost {
  double first = 0;    // with one sample
  double further = 0;  // for each other one that takes the steps with it
};

struct Band;

struct Program {
  std::vector<Step> steps;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::size_t scratch = 0;
  std::vector<Band> bands;  // if there are any, they follow the steps and give the one output
  int abreast = 1;  // so many single samples may take each step in turn, each in its own scratch
  Cost cost = {};

  [[nodiscard]] int lanes() const { return inputs[0].lanes; }

  [[nodiscard]] int most_samples() const { return lanes() * abreast; }
  [[nodiscard]] std::size_t all_scratch() const { return scratch * abreast; }

  void run(const Memory& memory) const {
    for (const Step& step : steps) step.run(step.call, memory);
  }
};

// Its program's output is the rows from `first` of the whole one.
struct Band {
  int first = 0;
  Program program;
};

}  // namespace leftinv::detail
