// Starts linear layers at the best linear fit to the data.
#pragma once

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/training/data.hpp"

namespace leftinv::detail {

inline bool is_tall_linear(const LayerOutline& layer) {
  return layer.start == Start::at_principal_components &&
         layer.output.channels > layer.input.channels;
}

// The model changes only if all goes well.
template <class T>
void start_tall_linears(Network<T>& network, const TrainingData<T>& data);

// Decorrelates the codes, if `last` is a square Linear on vectors.
template <class T>
void start_at_codes(Network<T>& network, const LayerOutline& last, const TrainingData<T>& codes);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/principal_components.hpp"
#endif
