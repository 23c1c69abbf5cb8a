// A network without its type: its outline, what was proved of it, and a script for each outermost
// layer. Every program of a model is made from this, and a model file stores it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "leftinv/base/grid.hpp"
#include "leftinv/formula/facts.hpp"
#include "leftinv/language/noise.hpp"
#include "leftinv/language/outline.hpp"

namespace leftinv::detail {

class TapeFunction;

// Model files store these numbers.
enum class Direction : std::uint8_t { forward = 0, inverse = 1 };

constexpr Direction opposite(Direction way) {
  return way == Direction::forward ? Direction::inverse : Direction::forward;
}

// One call of a primitive. It states no shape: the primitive checks its inputs and gives its own.
struct Statement {
  std::string name;
  std::vector<int> inputs = {};  // tensors
  std::vector<int> integers = {};
  std::shared_ptr<const std::vector<double>> table = {};
  std::shared_ptr<const TapeFunction> function = {};
  std::string label = {};
};

// Tensor 0 is its argument, and statement i gives tensor i + 1.
struct Script {
  std::vector<Statement> statements;
  int result = 0;
};

// What the compiler has proved. Each `no_` text names the rule that forbids that thing, and is
// empty if the network has it.
struct Claims {
  Fact injective;
  Fact surjective;
  bool fills = false;        // it is onto the box of its values
  bool has_log_det = false;  // it is a bijection onto its image
  std::string no_inverse;
  std::string no_bijection;
  std::string no_base;
  bool has_thin_base = false;  // the base lies on a manifold, and has no density around it

  [[nodiscard]] bool has_density() const {
    return no_bijection.empty() && no_base.empty() && !has_thin_base;
  }
};

struct Definition {
  Outline outline;
  Grid grid;
  Claims claims;
  Noise noise;
  std::string description;
  std::vector<Script> forward;        // of each outermost layer
  std::vector<Script> inverse;        // likewise, or empty if there is no inverse
  std::optional<Script> features;     // of the context
  std::optional<Script> log_density;  // of the base
  std::optional<Script> from_noise;   // a sample of the base, unless the noise itself is one
  // The bytes that its programs and their numbers may take.
  std::size_t memory_limit = std::numeric_limits<std::size_t>::max();
};

inline int sites_of(const Space& space, const Grid& grid) {
  if (space.kind == Space::Kind::field) return grid.size();
  return space.height > 0 ? space.height * space.width : 1;
}

}  // namespace leftinv::detail
