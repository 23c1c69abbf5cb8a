// The rules of images, and of the priors that are learned on them.
#pragma once

#define LEFTINV_IMAGE_RULES(X)                                  \
  X(kernel_must_be_odd_and_below_64, text)                      \
  X(only_a_1x1_convolution_is_proved_injective, none)           \
  X(image_sides_must_be_multiples_of_the_factor, text)          \
  X(m_channels_must_be_a_multiple_of_n, m_n)                    \
  X(reshape_must_keep_the_size, expected_found)                 \
  X(m_channels_must_hold_the_first_n, m_n)                      \
  X(inner_network_must_keep_its_space, none)                    \
  X(operator_must_take_the_output_of_the_model, expected_found) \
  X(prior_needs_a_density_on_a_whole_latent_space, none)
