// A network as a list of instructions, each of which applies a primitive to earlier values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "leftinv/base/linkage.hpp"

namespace leftinv::detail {

// When a value is computed. They are in the order of time, so a result has the greatest phase of
// its inputs.
enum class Phase : std::uint8_t {
  fixed,     // once, from constants, buffers and frozen parameters
  prepared,  // whenever the parameters change
  sample,    // for each tile of samples
  finish,    // after the last tile, from totals
};

constexpr bool depends_on_samples(Phase phase) {
  return phase == Phase::sample || phase == Phase::finish;
}

// The array in which a value lies.
enum class Arena : std::uint8_t {
  stored,   // the model's parameters and buffers
  derived,  // constants, and shared values that are computed from others
  scratch,  // the values of the present tile
  totals,   // sums over all samples, such as the gradient of a parameter
};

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

// In place of the number of a value, an instruction or a layer.
inline constexpr int nothing = -1;

// The rows first, first + step, ... of a value. If the value is `nothing`, they are zeros.
struct View {
  int value = nothing;
  int first = 0;
  int step = 0;
  int rows = 0;
  friend bool operator==(const View&, const View&) = default;
};

using SharedTable = std::shared_ptr<const std::vector<double>>;

struct Value {
  Shape shape;
  Phase phase = Phase::fixed;
  Arena arena = Arena::derived;
  int producer = nothing;  // the instruction that computes it
  std::size_t offset = 0;  // of a stored value
  SharedTable constant;    // the entries of a constant
};

struct Primitive;
class TapeFunction;

// What an instruction holds beside its inputs. Each primitive says what they mean.
struct Attributes {
  std::array<int, 4> options = {};
  std::shared_ptr<const TapeFunction> function = {};
  SharedTable table = {};
  friend bool operator==(const Attributes&, const Attributes&) = default;
};

struct Instruction {
  const Primitive* primitive = nullptr;
  std::vector<View> inputs;
  Attributes attributes;
  Phase phase = Phase::fixed;
  int first_output = 0;  // outputs are consecutive values of one shape
  int outputs = 1;
  int layer = nothing;  // its position in the outline
};

// An instruction comes after those whose outputs it reads. Equal instructions are recorded once, so
// both directions and all widths of a network share their prepared weights.
class Graph {
 public:
  [[nodiscard]] int value_count() const { return static_cast<int>(values_.size()); }
  [[nodiscard]] int instruction_count() const { return static_cast<int>(instructions_.size()); }
  [[nodiscard]] const Value& value(int index) const { return values_[index]; }
  [[nodiscard]] const Instruction& instruction(int index) const { return instructions_[index]; }

  LEFTINV_SETUP int input(const Shape& shape) { return add(shape, Phase::sample, Arena::scratch); }

  LEFTINV_SETUP int stored(const Shape& shape, std::size_t offset, Phase phase) {
    const int index = source(shape, nullptr, offset, phase, Arena::stored);
    values_[index].offset = offset;
    return index;
  }

  LEFTINV_SETUP int constant(const Shape& shape, const SharedTable& entries) {
    const int index = source(shape, entries.get(), 0, Phase::fixed, Arena::derived);
    values_[index].constant = entries;
    return index;
  }

  // Returns the first output. With `is_total`, every tile adds to it.
  LEFTINV_SETUP int record(Instruction instruction, const Shape& shape, bool is_total) {
    Arena arena = instruction.phase == Phase::sample ? Arena::scratch : Arena::derived;
    if (is_total) arena = Arena::totals;
    const std::size_t key = hash_of(instruction, shape);
    for (auto [same, end] = by_hash_.equal_range(key); same != end; ++same) {
      const Instruction& old = instructions_[same->second];
      const Value& output = values_[old.first_output];
      if (old.primitive == instruction.primitive && old.inputs == instruction.inputs &&
          old.attributes == instruction.attributes && old.phase == instruction.phase &&
          output.shape == shape && output.arena == arena) {
        return old.first_output;
      }
    }
    by_hash_.emplace(key, instruction_count());
    instruction.first_output = value_count();
    for (int i = 0; i < instruction.outputs; ++i) {
      add(shape, is_total ? Phase::finish : instruction.phase, arena);
      values_.back().producer = instruction_count();
    }
    return instructions_.emplace_back(std::move(instruction)).first_output;
  }

  // After this, per-sample instructions are recorded anew instead of being merged with equal
  // earlier ones. That lets a transform put them in another order.
  LEFTINV_SETUP void forget_sample_work() {
    std::erase_if(by_hash_, [&](const auto& entry) {
      return depends_on_samples(instructions_[entry.second].phase);
    });
  }

 private:
  static std::size_t hash_of(const Instruction& instruction, const Shape& shape) {
    std::size_t hash = 0;
    constexpr std::size_t fnv_prime = 0x100000001b3;
    const auto mix = [&](const auto&... parts) {
      ((hash = hash * fnv_prime + std::hash<std::decay_t<decltype(parts)>>{}(parts)), ...);
    };
    const auto& [options, function, table] = instruction.attributes;
    mix(instruction.primitive, function, table, shape.rows, shape.sites);
    for (const int option : options) mix(option);
    for (const View& input : instruction.inputs)
      mix(input.value, input.first, input.step, input.rows);
    return hash;
  }

  int source(const Shape& shape, const void* table, std::size_t offset, Phase phase, Arena arena) {
    const auto [place, is_new] =
        sources_.try_emplace({table, offset, shape.rows, shape.sites}, value_count());
    return is_new ? add(shape, phase, arena) : place->second;
  }

  int add(const Shape& shape, Phase phase, Arena arena) {
    Value& value = values_.emplace_back();
    value.shape = shape;
    value.phase = phase;
    value.arena = arena;
    return value_count() - 1;
  }

  std::vector<Value> values_;
  std::vector<Instruction> instructions_;
  std::unordered_multimap<std::size_t, int> by_hash_;
  std::map<std::tuple<const void*, std::size_t, int, int>, int> sources_;  // stored or constant
};

}  // namespace leftinv::detail
