// A network as a list of primitive instructions, recorded once from the layers' text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// For code that runs once, while a model is made. Inlining it would only cost compile time.
#define LEFTINV_SETUP [[gnu::cold, gnu::noinline]]

namespace leftinv::detail {

// When a value is computed: once from buffers, whenever parameters change, for each tile of
// samples, or after the last tile from totals over all of them.
enum class Phase : std::uint8_t { fixed, prepared, sample, finish };

enum class Arena : std::uint8_t { stored, derived, scratch, totals };

// Numbers lie as [row][site][lane], with a lane for each sample of a tile. A matrix that all
// samples share has one lane, and its columns are the sites.
struct Shape {
  int rows = 0;
  int sites = 1;
  int lanes = 1;

  [[nodiscard]] int width() const { return sites * lanes; }
  [[nodiscard]] std::size_t size() const {
    return static_cast<std::size_t>(rows) * static_cast<std::size_t>(width());
  }
  friend bool operator==(const Shape&, const Shape&) = default;
};

inline constexpr int nothing = -1;

// Evenly spaced rows of a value. Rows of `nothing` are zero.
struct View {
  int value = nothing;
  int first = 0;
  int step = 0;
  int rows = 0;
  friend bool operator==(const View&, const View&) = default;
};

struct Value {
  Shape shape;
  Phase phase = Phase::fixed;
  Arena arena = Arena::derived;
  int producer = nothing;
  std::size_t offset = 0;        // of a stored value
  std::vector<double> constant;  // the entries of a constant
  std::vector<int> readers;      // instructions whose first input it is
};

struct Primitive;

struct Instruction {
  const Primitive* primitive = nullptr;
  std::vector<View> inputs;
  int option = 0;
  Phase phase = Phase::fixed;
  int first_output = 0;  // outputs are consecutive values of one shape
  int outputs = 1;
  int layer = nothing;  // its position in the outline
};

// Instructions follow those whose outputs they read. Equal ones are recorded once, so both
// directions and both shapes of evaluation share their prepared weights.
class Graph {
 public:
  [[nodiscard]] int value_count() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] int instruction_count() const { return static_cast<int>(instructions_.size()); }
  [[nodiscard]] const Value& value(int index) const { return values_[index]; }
  [[nodiscard]] const Instruction& instruction(int index) const { return instructions_[index]; }

  LEFTINV_SETUP int input(const Shape& shape) { return add(shape, Phase::sample, Arena::scratch); }

  LEFTINV_SETUP int stored(const Shape& shape, std::size_t offset, Phase phase) {
    for (const int index : sources_) {
      const Value& old = values_[index];
      if (old.arena == Arena::stored && old.offset == offset && old.shape == shape) return index;
    }
    sources_.push_back(add(shape, phase, Arena::stored));
    values_.back().offset = offset;
    return sources_.back();
  }

  LEFTINV_SETUP int constant(const Shape& shape, std::vector<double> entries) {
    for (const int index : sources_) {
      const Value& old = values_[index];
      if (old.arena == Arena::derived && old.shape == shape && old.constant == entries)
        return index;
    }
    sources_.push_back(add(shape, Phase::fixed, Arena::derived));
    values_.back().constant = std::move(entries);
    return sources_.back();
  }

  // Returns the first output. A total is added to by every tile.
  LEFTINV_SETUP int record(Instruction instruction, const Shape& shape, bool is_total) {
    const int key = instruction.inputs[0].value;
    Arena arena = instruction.phase == Phase::sample ? Arena::scratch : Arena::derived;
    if (is_total) arena = Arena::totals;
    if (key != nothing) {
      for (const int reader : values_[key].readers) {
        const Instruction& old = instructions_[reader];
        const Value& output = values_[old.first_output];
        if (old.primitive == instruction.primitive && old.inputs == instruction.inputs &&
            old.option == instruction.option && output.shape == shape && output.arena == arena) {
          return old.first_output;
        }
      }
      values_[key].readers.push_back(instruction_count());
    }
    instruction.first_output = value_count();
    for (int i = 0; i < instruction.outputs; ++i) {
      add(shape, is_total ? Phase::finish : instruction.phase, arena);
      values_.back().producer = instruction_count();
    }
    return instructions_.emplace_back(std::move(instruction)).first_output;
  }

 private:
  int add(const Shape& shape, Phase phase, Arena arena) {
    Value& value = values_.emplace_back();
    value.shape = shape;
    value.phase = phase;
    value.arena = arena;
    return value_count() - 1;
  }

  std::vector<Value> values_;
  std::vector<Instruction> instructions_;
  std::vector<int> sources_;  // stored values and constants
};

}  // namespace leftinv::detail
