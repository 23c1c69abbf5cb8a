// A loss with its types erased.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "leftinv/graph/tracer.hpp"

namespace leftinv {

// The space in which a loss's data or targets lie. `either` takes the first that fits their width.
// It first tries the input space for data that have targets, and otherwise the output space. Then
// it tries the other one, and last a plain vector.
enum class Side : std::uint8_t { either, input, output, noise };

namespace detail {

struct LossText {
  std::function<Handle(Tracer&, Handle x, Handle y)> record;
  Side data = Side::either;
  Side targets = Side::either;
  bool has_targets = false;
  bool is_likelihood = false;
  // These two are for rows that the library computes from the user's. Messages put `prefix` before
  // "data", and `origin` stands for the rows in the identity of the problem.
  std::string prefix = {};
  std::string origin = {};
  bool is_score = false;  // it is log_prob, and only the gradients for its rows are wanted
};

}  // namespace detail
}  // namespace leftinv
