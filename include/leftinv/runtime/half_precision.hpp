// Rounds the weight matrices of a network to half precision.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/training/data.hpp"

namespace leftinv {

// A weight matrix that half precision cannot hold well.
struct KeptMatrix {
  std::string name;
  std::string reason;
};

struct HalfReport {
  std::vector<std::string> rounded;  // the names of blocks
  std::vector<KeptMatrix> kept;
  // The error of a row is the change of its log_prob, or else the greatest change of an output.
  bool is_in_nats = false;
  double mean_error = std::numeric_limits<double>::quiet_NaN();  // unless rows were given
  double largest_error = std::numeric_limits<double>::quiet_NaN();
};

namespace detail {

// `rows` may be null. They are outputs if the network has a density, and otherwise inputs.
template <class T>
HalfReport round_to_half(Network<T>& network, const Columns<T>* rows);

}  // namespace detail
}  // namespace leftinv

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/half_precision.hpp"
#endif
