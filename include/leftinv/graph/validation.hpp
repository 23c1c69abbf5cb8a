// The checks of a definition that comes from a file. Its statements are checked later, each by its
// own primitive as it is recorded.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/definition.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

inline constexpr int most_layers = 1 << 14;
inline constexpr int most_blocks = 1 << 16;
inline constexpr int most_functions = 1 << 14;
inline constexpr int most_statements = 1 << 20;  // of one script

struct UncheckedFunction {
  int inputs = 0;
  std::vector<Node> nodes;
  std::vector<int> results;
  Course course;
};

LEFTINV_SETUP inline SharedFunction checked(const UncheckedFunction& function) {
  const auto& [inputs, nodes, results, course] = function;
  if (inputs < 1 || inputs > most_operands || results.empty()) {
    fail("expected a function with 1 to ", most_operands, " inputs and a result, found ", inputs,
         " and ", results.size());
  }
  const auto size = static_cast<int>(nodes.size());
  const auto require_before = [](int index, int end) {
    if (index < 0 || index >= end) fail("expected an operation before ", end, ", found ", index);
  };
  for (int index = 0; index < size; ++index) {
    const Node& node = nodes[index];
    for (int slot = 0; slot < arity(node.op); ++slot) require_before(node.operand[slot], index);
    if (node.op == Op::input && !(is_whole(node.value) && node.value >= 0 && node.value < inputs))
      fail("expected an input below ", inputs, ", found ", node.value);
    if (needs_constant(node.op) && nodes[node.operand[1]].op != Op::constant)
      fail("expected a constant as the second operand of ", name_of(node.op), ", found another");
  }
  for (const int result : results) require_before(result, size);
  return std::make_shared<const TapeFunction>(
      Trace{inputs, static_cast<int>(results.size()), size, nodes.data(), results.data(), course});
}

LEFTINV_SETUP inline void check_space(const Space& space, const Grid& grid, int least_channels) {
  const bool is_image = space.kind == Space::Kind::image;
  const bool sides_fit = is_image ? space.height >= least_channels && space.width >= least_channels
                                  : space.height == 0 && space.width == 0;
  const bool axes_fit =
      space.kind == Space::Kind::field
          ? grid.dim() > 0 && space.dim >= grid.dim() && space.dim <= Grid::most_axes
          : space.dim == 0;
  if (space.channels < least_channels || !sides_fit || !axes_fit || std::isnan(space.domain.low) ||
      std::isnan(space.domain.high)) {
    fail("expected a space of vectors, of images or of fields on the grid, found ", space.channels,
         " channels, sides of ", space.height, " x ", space.width, " and ", space.dim, " axes");
  }
  space.for_each_run([&](const Interval& domain, int first, int end) {
    if (space.is_uniform() || (first < end && end <= space.channels && domain.is_proper())) return;
    fail("expected a domain for some of ", space.channels, " channels, found one for ", first,
         " to ", end);
  });
  size_from(space.height, space.width);
  size_from(space.channels, sites_of(space, grid));
}

// Also fills in what follows from the stored fields.
LEFTINV_SETUP inline void validate(Definition& definition) {
  Outline& outline = definition.outline;
  check_space(outline.input, definition.grid, 1);
  check_space(outline.output, definition.grid, 1);
  size_from(outline.context_size);
  size_from(std::int64_t{size_from(definition.noise.normal)} + size_from(definition.noise.uniform));

  std::size_t blocks = 0;
  for (LayerOutline& layer : outline.layers) {
    check_space(layer.input, definition.grid, 0);
    check_space(layer.output, definition.grid, 0);
    layer.first_block = blocks;
    blocks += layer.block_count;
  }
  if (blocks != outline.blocks.size())
    fail("expected the ", blocks, " blocks of the layers, found ", outline.blocks.size());
  std::set<std::string_view> names;
  for (const NamedBlock& block : outline.blocks) {
    size_from(block.rows, block.columns);
    size_from(block.limit);
    if (!names.insert(block.name).second) fail("expected each block once, found one twice");
  }
  assign_offsets(outline);

  for (const std::size_t position : outline.top) {
    if (position >= outline.layers.size())
      fail("expected a layer below ", outline.layers.size(), ", found ", position);
  }
  const Claims& claims = definition.claims;
  const std::size_t inverses = claims.no_inverse.empty() ? outline.top.size() : 0;
  if (outline.top.empty() || definition.forward.size() != outline.top.size() ||
      definition.inverse.size() != inverses) {
    fail("expected scripts for ", outline.top.size(), " layers and ", inverses, " inverses, found ",
         definition.forward.size(), " and ", definition.inverse.size());
  }
  if ((claims.no_bijection.empty() && !claims.has_log_det) ||
      (claims.has_log_det && !claims.no_inverse.empty())) {
    fail("expected facts that agree with each other, found a bijection that is none");
  }
}

}  // namespace leftinv::detail
