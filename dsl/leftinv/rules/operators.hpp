// The rules of integral operators.
#pragma once

#define LEFTINV_OPERATOR_RULES(X)                        \
  X(injective_operator_needs_a_wu_term, none)            \
  X(injective_kernel_must_not_read_u_at_x, none)         \
  X(injective_integrand_needs_a_bounded_slope, text)     \
  X(integrand_reads_a_coordinate_that_is_absent, text)   \
  X(wavelet_needs_a_positive_frequency, text)            \
  X(anchored_inverse_needs_a_bijective_operator, none)   \
  X(preimage_needs_a_surjective_map, none)               \
  X(injective_padding_needs_mirrored_fourier, none)      \
  X(padding_must_be_a_share_above_0_and_at_most_4, none) \
  X(nearby_needs_a_dense_kernel, none)                   \
  X(nearby_needs_a_positive_reach, none)                 \
  X(volterra_needs_one_dimension, none)                  \
  X(volterra_needs_a_dense_kernel, none)
