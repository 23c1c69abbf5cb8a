// What is noted while a network's layers are recorded, whichever the interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/recomputation.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/language/outline.hpp"

namespace leftinv::detail {

enum class Direction : std::uint8_t { forward, inverse };

inline int sites_of(const Space& space, const Grid& grid) {
  return space.kind == Space::Kind::field ? grid.size() : space.size() / space.channels;
}

inline Shape shape_of(const Space& space, const Grid& grid, int lanes = 1) {
  return {space.channels, sites_of(space, grid), lanes};
}

// The terms of ln |det| of one pass through a network.
struct LogDetTerms {
  std::vector<Rows> added;
  std::vector<Rows> subtracted;
};

// The values with which a pass entered a layer.
struct Visit {
  std::size_t layer;
  Direction direction;
  Rows values;
};

// A matrix that a layer computes from its blocks, for users to read.
struct Exposed {
  std::string name;
  Rows matrix;
};

class Recording : public Builder {
 public:
  // `frozen` has a flag for each block, or is empty.
  Recording(const Toolkit& tools, const Outline& outline, const Grid& grid,
            std::vector<bool> frozen = {})
      : Builder(tools), outline_(outline), grid_(grid), frozen_(std::move(frozen)) {
    frozen_.resize(outline.blocks.size());
  }

  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Rows& context() const { return context_; }
  void set_context(const Rows& context) { context_ = context; }
  [[nodiscard]] const LayerOutline& layer() const { return outline_.layers[place_.layer]; }
  [[nodiscard]] const std::vector<Visit>& visits() const { return visits_; }
  [[nodiscard]] const std::vector<Exposed>& exposed() const { return exposed_; }

  LEFTINV_SETUP Rows input(const Shape& shape) { return whole(graph().input(shape)); }

  // While `undo` is set, each outermost layer of a pass is noted as a segment.
  using Undo = Rows (*)(Recording&, std::size_t position, Direction, const Rows&);
  Undo undo = nullptr;
  std::vector<Segment> segments;

  LEFTINV_SETUP int block(std::size_t index) {
    const NamedBlock& block = outline_.blocks[index];
    return graph().stored({block.rows, block.columns}, block.offset,
                          block.trainable && !frozen_[index] ? Phase::prepared : Phase::fixed);
  }

  struct Place {
    std::size_t layer = 0;
    Direction direction = Direction::forward;
  };
  // Returns the place to go back to.
  LEFTINV_SETUP Place visit(std::size_t layer, Direction direction, const Rows& values) {
    visits_.push_back({layer, direction, values});
    return go_to({layer, direction});
  }
  Place go_to(const Place& place) {
    enter(static_cast<int>(place.layer));
    return std::exchange(place_, place);
  }

  // Later terms go to `terms`, or nowhere if it is null. Returns where they went before.
  LogDetTerms* collect_into(LogDetTerms* terms) { return std::exchange(terms_, terms); }

  // A term of the forward map's log-det counts against an inverse.
  LEFTINV_SETUP void add_log_det(Rows term, int copies) {
    if (terms_ == nullptr) return;
    if (term.phase != Phase::sample) {
      term = affine(scalar(copies), sum({&term, 1}, {1}));
    }
    (place_.direction == Direction::forward ? terms_->added : terms_->subtracted).push_back(term);
  }

  // Adds up the terms so far, so that they need not be kept.
  LEFTINV_SETUP void fold_terms(const Rows& like) {
    if (terms_ != nullptr) *terms_ = {{total(*terms_, like)}, {}};
  }

  // One number for each sample of `like`.
  LEFTINV_SETUP Rows total(const LogDetTerms& terms, const Rows& like) {
    enter(nothing);
    const Rows one{{1, 1, like.lanes}, Phase::sample};
    const auto side = [&](std::vector<Rows> parts) {
      if (parts.empty()) return scalar(0);
      for (Rows& part : parts) {
        if (part.phase != Phase::sample) part = broadcast(part, one);
      }
      return sum(parts, one);
    };
    const Rows added = side(terms.added);
    return broadcast(terms.subtracted.empty() ? added : subtract(added, side(terms.subtracted)),
                     one);
  }

  LEFTINV_SETUP void expose(const char* name, const Rows& matrix) {
    const std::string full = layer().path + "." + name;
    for (const Exposed& old : exposed_) {
      if (old.name == full) return;
    }
    exposed_.push_back({full, matrix});
  }

 private:
  const Outline& outline_;
  const Grid& grid_;
  std::vector<bool> frozen_;
  Place place_;
  Rows context_;
  LogDetTerms* terms_ = nullptr;
  std::vector<Visit> visits_;
  std::vector<Exposed> exposed_;
};

}  // namespace leftinv::detail
