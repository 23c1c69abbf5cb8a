// The rules of random layers, and of the networks that have a limiting kernel.
#pragma once

#define LEFTINV_RANDOM_RULES(X)                          \
  X(in_degree_must_be_from_1_to_inputs, m_n)             \
  X(constant_is_out_of_range, text)                      \
  X(probabilities_must_add_up_to_one, none)              \
  X(band_must_end_by_half_the_inputs, m_n)               \
  X(pool_needs_groups_of_equal_size, m_n)                \
  X(unit_product_needs_equal_widths, expected_found)     \
  X(random_weights_are_not_proved_injective, none)       \
  X(kernel_needs_a_random_layer, none)                   \
  X(activation_needs_a_random_linear_before_it, none)    \
  X(activation_needs_a_gaussian_input, none)             \
  X(residual_block_needs_a_random_layer_before_it, none) \
  X(residual_branch_must_end_in_a_random_layer, none)    \
  X(uniform_phase_needs_cosine_units, none)              \
  X(hidden_weights_must_be_dense_and_white, none)        \
  X(hidden_variance_must_be_per_input, none)             \
  X(finite_bottleneck_has_no_limiting_kernel, m_n)       \
  X(only_random_layers_and_activations_may_follow, none) \
  X(unit_product_needs_one_exchangeable_branch, none)    \
  X(tangent_kernel_needs_a_derivative, none)             \
  X(front_end_with_weights_needs_its_model, none)
