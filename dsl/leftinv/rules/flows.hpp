// The rules of flows.
#pragma once

#define LEFTINV_FLOW_RULES(X)                          \
  X(spline_needs_2_to_32_bins, none)                   \
  X(sigmoidal_needs_1_to_16_units, none)               \
  X(inverted_law_must_map_its_input_onto_itself, none) \
  X(ranks_must_fit_the_layer, expected_found)          \
  X(ranks_must_count_from_0_without_gaps, none)        \
  X(autoregressive_needs_an_mlp_or_a_resnet, none)     \
  X(wiring_must_start_with_a_dense_step, none)         \
  X(skip_must_keep_its_width, expected_found)          \
  X(wiring_reads_a_context_that_is_not_declared, none) \
  X(masked_units_cannot_be_normalised, none)           \
  X(activation_must_be_a_formula_without_symbols, none)
