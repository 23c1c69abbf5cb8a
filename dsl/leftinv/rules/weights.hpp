// The rules of layers with given or bounded weights.
#pragma once

#define LEFTINV_WEIGHT_RULES(X)                          \
  X(weights_must_be_finite, none)                        \
  X(weights_must_have_no_collision, text)                \
  X(weights_must_be_decided, text)                       \
  X(residual_needs_a_bound_between_0_and_1, none)        \
  X(residual_needs_an_activation_of_bounded_slope, none) \
  X(residual_has_too_many_channels, expected_found)      \
  X(graph_needs_a_map_that_keeps_its_sites, none)
