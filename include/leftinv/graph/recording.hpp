// Turns the scripts of a definition into instructions, for one number of lanes at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/arguments.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/definition.hpp"

namespace leftinv::detail {

inline Shape shape_of(const Space& space, const Grid& grid, int lanes = 1) {
  return {space.channels, sites_of(space, grid), lanes};
}

// For a Recording in which no block is trained.
inline std::vector<bool> all_frozen(const Outline& outline) {
  return std::vector<bool>(outline.blocks.size(), true);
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

// The instructions [first, end) of one invertible layer. undo(output) records its inverse.
struct Segment {
  int first;
  int end;
  Rows input;
  Rows output;
  std::function<Rows(const Rows&)> undo;
};

class Recording : public Builder {
 public:
  // `frozen` has a flag for each block, or is empty.
  Recording(const Primitives& primitives, const Definition& definition, int tile_lanes,
            std::vector<bool> frozen = {})
      : Builder(primitives, definition.memory_limit),
        lanes(tile_lanes),
        definition_(definition),
        frozen_(std::move(frozen)) {
    frozen_.resize(outline().blocks.size());
  }

  int lanes;
  // While this is set, each outermost layer of a whole pass is noted as a segment.
  bool notes_segments = false;
  std::vector<Segment> segments;

  [[nodiscard]] const Definition& definition() const { return definition_; }
  [[nodiscard]] const Outline& outline() const { return definition_.outline; }
  [[nodiscard]] const Grid& grid() const { return definition_.grid; }
  // The layer that is being recorded. A loss is in no layer, and gets the first.
  [[nodiscard]] const LayerOutline& layer() const {
    return outline().layers[entered_.empty() ? 0 : entered_.back().layer];
  }
  [[nodiscard]] const std::vector<Visit>& visits() const { return visits_; }
  // The matrices that layers compute from their blocks, for users to read.
  [[nodiscard]] const std::map<std::string, Rows>& exposed() const { return exposed_; }
  [[nodiscard]] const Rows& context() const { return context_; }

  LEFTINV_SETUP Rows input(int rows, int sites = 1) {
    size_from(rows, size_from(sites, lanes));
    return whole(graph().input({rows, sites, lanes}));
  }
  Rows input(const Space& space) { return input(space.channels, sites_of(space, grid())); }

  // It has no rows if the network has no context.
  LEFTINV_SETUP Rows context_input() {
    context_ = input(outline().context_size);
    features_ = {};
    if (definition_.features) features_ = run(*definition_.features, context_);
    return context_;
  }

  // x, broadcast to that shape in every lane.
  LEFTINV_SETUP Rows for_each_sample(const Rows& x, int rows, int sites = 1) {
    return broadcast(x, {{rows, sites, lanes}, Phase::sample});
  }

  LEFTINV_SETUP int block(std::size_t index) {
    const NamedBlock& block = outline().blocks[index];
    return graph().stored({block.rows, block.columns}, block.offset,
                          block.trainable && !frozen_[index] ? Phase::prepared : Phase::fixed);
  }

  // Records one statement, and returns its tensor. `tensors` are those of the earlier statements.
  // Six names are not primitives: they read blocks and the context, or leave notes.
  LEFTINV_SETUP Rows execute(const Statement& statement, std::span<const Rows> tensors) {
    const Arguments in(statement, tensors);
    const std::string& name = statement.name;
    charge(1 + statement.inputs.size() + statement.integers.size(), 8);
    if (name == "block")
      return whole(block(in.integer(0, 0, static_cast<int>(outline().blocks.size()) - 1)));
    if (name == "context") return features_;
    if (name == "enter") {
      go_into(in.integer(0, 0, static_cast<int>(outline().layers.size()) - 1),
              static_cast<Direction>(in.integer(1, 0, 1)), in.any(0));
    } else if (name == "leave") {
      come_out();
    } else if (name == "log_det") {
      add_log_det(in.in(0), in.integer(0, -largest_value));
    } else if (name == "expose") {
      if (in.any(0).phase != Phase::sample) exposed_.try_emplace(statement.label, in.any(0));
    } else {
      const Primitive& called = primitive(name);
      if (called.call == nullptr) fail("expected a primitive that layers call, found ", name);
      return called.call(*this, in);
    }
    return {};
  }

  LEFTINV_SETUP Rows run(const Script& script, const Rows& x) {
    std::vector<Rows> tensors{x};
    for (const Statement& statement : script.statements)
      tensors.push_back(execute(statement, tensors));
    if (!entered_.empty()) fail("expected a script that leaves each layer, found one that stays");
    if (script.result < 0 || script.result >= std::ssize(tensors))
      fail("expected one of the script's tensors as its result, found ", script.result);
    return tensors[script.result];
  }

  // Through the outermost layers [first, last). The terms of the log-det go to `terms`, if given.
  LEFTINV_SETUP Rows walk(Direction way, std::size_t first, std::size_t last, Rows x,
                          LogDetTerms* terms = nullptr) {
    const bool is_whole = last - first == outline().top.size();
    for (std::size_t turn = first; turn < last; ++turn) {
      const std::size_t i = way == Direction::forward ? turn : first + last - 1 - turn;
      const int start = graph().instruction_count();
      const Rows y = through(i, way, x, terms);
      if (notes_segments && is_whole) {
        // The terms so far are added up, so that they need not be kept.
        if (terms != nullptr) *terms = {{total(*terms)}, {}};
        const Direction back = opposite(way);
        segments.push_back(
            {start, graph().instruction_count(), x, y,
             [this, i, back](const Rows& rows) { return through(i, back, rows, nullptr); }});
      }
      x = y;
    }
    return x;
  }

  // The log-det of each sample.
  LEFTINV_SETUP Rows total(const LogDetTerms& terms) {
    const Rows one{{1, 1, lanes}, Phase::sample};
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

  LEFTINV_SETUP void require_as_described(std::size_t position, Direction way,
                                          const Rows& y) const {
    const LayerOutline& described = outline().layers[position];
    const Space& space = way == Direction::forward ? described.output : described.input;
    if (y.rows != space.channels) {
      fail("layer ", described.path, ", ", described.name, ": expected it to give ", space.channels,
           " channels, as it describes, found ", y.rows);
    }
  }

 private:
  struct Entered {
    std::size_t layer;
    Direction direction;
  };

  Rows through(std::size_t turn, Direction way, const Rows& x, LogDetTerms* terms) {
    const std::vector<Script>& scripts =
        way == Direction::forward ? definition_.forward : definition_.inverse;
    if (scripts.empty()) fail("inverse: expected a network that has one, found none");
    terms_ = terms;
    const Rows y = run(scripts[turn], x);
    require_as_described(outline().top[turn], way, y);
    terms_ = nullptr;
    const LayerOutline& described = outline().layers[outline().top[turn]];
    const int sites =
        sites_of(way == Direction::forward ? described.output : described.input, grid());
    return broadcast(y, {{y.rows, sites, y.lanes}, y.phase});
  }

  void go_into(int position, Direction way, const Rows& values) {
    charge(2, sizeof(Visit) + sizeof(Entered));
    visits_.push_back({static_cast<std::size_t>(position), way, values});
    entered_.push_back({static_cast<std::size_t>(position), way});
    enter(position);
  }

  void come_out() {
    if (entered_.empty()) fail("leave: expected a layer that was entered, found none");
    entered_.pop_back();
    enter(entered_.empty() ? nothing : static_cast<int>(entered_.back().layer));
  }

  // Layers state the log-det of their forward map, so an inverse subtracts the term. A term that
  // all samples share counts `copies` times.
  void add_log_det(Rows term, int copies) {
    if (terms_ == nullptr || entered_.empty()) return;
    if (term.phase != Phase::sample) term = affine(scalar(copies), sum({&term, 1}, {1}));
    charge(2, sizeof(Rows));
    (entered_.back().direction == Direction::forward ? terms_->added : terms_->subtracted)
        .push_back(term);
  }

  const Definition& definition_;
  std::vector<bool> frozen_;
  std::vector<Entered> entered_;
  Rows context_;
  Rows features_;
  LogDetTerms* terms_ = nullptr;
  std::vector<Visit> visits_;
  std::map<std::string, Rows> exposed_;
};

}  // namespace leftinv::detail
