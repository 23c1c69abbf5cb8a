// Makes a network's definition from the texts of its layers.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/graph/definition.hpp"
#include "leftinv/graph/tracer.hpp"
#include "leftinv/language/composition.hpp"
#include "leftinv/runtime/primitives.hpp"

namespace leftinv::detail {

// All that the runtime is told of a network's type.
struct NetworkText {
  // A function that only one outermost layer has, and the position of that layer among them.
  struct Declared {
    std::size_t turn = 0;
    LayerText text = nullptr;
  };

  Primitives primitives;
  const Summary* summary;
  const Violation* missing_base;
  bool has_log_det;
  Noise noise;
  const LayerText* forward;  // of each outermost layer
  const LayerText* inverse = nullptr;
  Declared features = {};
  Declared log_density = {};
  Declared from_noise = {};
  bool has_thin_base = false;
};

std::shared_ptr<const Definition> define(const ChainData& chain, const Grid& grid,
                                         const NetworkText& text);
std::shared_ptr<const Definition> define(Outline outline, const Grid& grid,
                                         const NetworkText& text);

// The numbers of a new model, as its blocks ask. They are drawn in double, so that a seed gives the
// same model in either precision.
std::vector<double> filled_blocks(const Outline& outline, Random& random);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/define.hpp"
#endif
