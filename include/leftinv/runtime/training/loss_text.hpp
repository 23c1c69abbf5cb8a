// A loss with its types erased.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "leftinv/graph/tracer.hpp"

namespace leftinv {

// `either` takes the first that fits: for x alone the output space, for x with y the input space,
// for y the output space, then the other one, then a vector of the data's own width.
enum class Side : std::uint8_t { either, input, output, noise };

namespace detail {

struct LossText {
  std::function<Handle(Tracer&, Handle x, Handle y)> record;
  Side data = Side::either;
  Side targets = Side::either;
  bool has_targets = false;
  bool is_likelihood = false;
  // For rows that are computed from the user's: what messages put before "data", and what stands
  // for them in the identity of the problem.
  std::string prefix = {};
  std::string origin = {};
  bool is_score = false;  // it is log_prob, and only the gradients for its rows are wanted
};

}  // namespace detail
}  // namespace leftinv
