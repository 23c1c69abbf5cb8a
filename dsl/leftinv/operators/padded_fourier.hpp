// Fourier kernels for fields that are not periodic. Each extends the field past its interval, so
// that the two ends do not meet, and keeps the result at the grid's own nodes.
#pragma once

#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/operators/cosines.hpp"
#include "leftinv/operators/fourier.hpp"
#include "leftinv/operators/matrices.hpp"

namespace leftinv {
namespace detail {

// The mirror image makes the field even, and real matrices keep it so. Its Fourier series is one of
// cosines, on which the kernel acts mode by mode.
template <int Modes>
struct FreeMirrored {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, real));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = output.channels;
    return {{products(Modes, output), n * n, fill_of_modes(setting, n)}};
  }
  static auto term(auto& op, const auto& p, const auto& u) {
    return through_cosines<1>(op, Modes, u,
                              [&](const auto& c) { return times(op, p.real, c, u.rows()); });
  }
};

template <int Modes, double Ratio>
struct InvertibleMirrored : FreeMirrored<Modes> {
  static constexpr const char* parametrisation = name_of_factors<Ratio>;

  static auto term(auto& op, const auto& p, const auto& u, bool inverted = false) {
    const int n = u.rows();
    const auto matrices = invertible_stack<Ratio>(op, p.real, n);
    op.add_log_det(matrices.log_diagonal());
    const auto R = on_side(op, n, 0, -1) + (inverted ? matrices.inverse() : matrices.matrix());
    return through_cosines<2, (Ratio > 0)>(op, Modes, u,
                                           [&](const auto& c) { return times(op, R, c, n); });
  }
  static auto inverse(auto& op, const auto& p, const auto& z) { return z + term(op, p, z, true); }
};

}  // namespace detail

// Pads with zeros over the share `Padding` of each axis. Cutting the result back mixes the modes,
// so no condition on each of them alone makes u + K(u) invertible.
template <int Modes, auto Padding = 0.25>
struct PaddedFourier {
  static constexpr detail::Family family = detail::Family::padded;

  static std::string name() { return detail::spelled("PaddedFourier", Modes, Padding); }
  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Description describe(const Setting& setting) {
    if (Modes <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Modes, Modes});
    if (!(Padding > 0 && Padding <= 4))
      return refusal(Violation{Rule::padding_must_be_a_share_above_0_and_at_most_4});
    Description description = detail::with_free_weights(setting);
    description.obstacle = Violation{Rule::injective_padding_needs_mirrored_fourier};
    return description;
  }

  template <bool Demanded, double Ratio>
  using Form = detail::FreeFourier<Modes, static_cast<double>(Padding)>;
};

// Pads with the field's mirror image.
template <int Modes>
struct MirroredFourier {
  static constexpr detail::Family family = detail::Family::mirrored;

  static std::string name() { return detail::spelled("MirroredFourier", Modes); }
  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Description describe(const Setting& setting) {
    if (Modes <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Modes, Modes});
    if (!setting.demanded()) return detail::with_free_weights(setting);
    return detail::adjustable_bijection(
        setting, "each I + R_k = LDU; a grid is checked to tell the cosines apart");
  }

  template <bool Demanded, double Ratio>
  using Form = std::conditional_t<Demanded, detail::InvertibleMirrored<Modes, Ratio>,
                                  detail::FreeMirrored<Modes>>;
};

}  // namespace leftinv
