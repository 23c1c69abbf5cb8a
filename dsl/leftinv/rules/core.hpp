// The rules of chains and of the basic layers.
#pragma once

#define LEFTINV_CORE_RULES(X)                               \
  X(neighbouring_spaces_must_match, expected_found)         \
  X(layer_needs_another_kind_of_space, text)                \
  X(values_must_lie_in_the_domain, none)                    \
  X(some_layer_must_give_the_size, none)                    \
  X(sizes_must_be_positive, m_n)                            \
  X(injective_relu_needs_m_at_least_2n, m_n)                \
  X(injective_relu_needs_a_linear_before_it, none)          \
  X(injective_linear_needs_m_at_least_n, m_n)               \
  X(embed_needs_m_at_least_n, m_n)                          \
  X(bijection_must_keep_its_dimension, m_n)                 \
  X(bijection_must_be_onto, text)                           \
  X(leaky_relu_needs_a_positive_slope, text)                \
  X(coupling_needs_two_non_empty_parts, kept_changed)       \
  X(split_must_fit_the_coupling, expected_found)            \
  X(conditioner_must_give_the_laws_numbers, expected_found) \
  X(mlp_is_only_a_conditioner, none)                        \
  X(permutation_needs_each_index_once, none)                \
  X(formula_must_be_defined_on_its_input, text)             \
  X(formula_must_be_strictly_monotone, text)                \
  X(formula_needs_finite_constants, text)                   \
  X(pieces_of_a_formula_must_meet, text)                    \
  X(formula_has_no_such_variable, text)                     \
  X(formula_is_too_large, text)                             \
  X(symbol_needs_a_non_empty_range, text)                   \
  X(symbol_must_have_one_meaning, none)                     \
  X(conditioned_symbol_needs_a_coupling, none)              \
  X(rank_must_not_exceed_channels_times_modes, m_n)         \
  X(free_weights_are_not_proved_injective, none)            \
  X(left_inverse_is_not_injective, m_n)                     \
  X(inner_network_must_be_defined_on_its_input, none)       \
  X(layer_is_not_proved_injective, none)                    \
  X(context_must_come_first_and_once, none)                 \
  X(base_must_come_first_and_once, none)                    \
  X(restricted_input_needs_a_base, none)                    \
  X(inverse_of_a_model_has_no_base, none)                   \
  X(thin_base_has_only_log_prob_on_manifold, none)          \
  X(layer_makes_the_ratio_impossible, text)                 \
  X(ratio_must_lie_between_1_and_1e30, none)                \
  X(monotone_needs_slopes_from_0_to_1, none)                \
  X(monotone_needs_as_many_units_as_channels, m_n)          \
  X(system_output_is_not_proved_injective, text)            \
  X(layer_refuses, text)
