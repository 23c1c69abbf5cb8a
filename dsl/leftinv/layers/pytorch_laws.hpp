// The affine laws of PyTorch's flow libraries. Those whose formulas run from data to latent are
// inverted.
#pragma once

#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/layers/inverted.hpp"
#include "leftinv/layers/law.hpp"

namespace leftinv {

// Symbols count in order of appearance.
namespace detail::foreign {

using symbols::x;
inline constexpr auto raw = symbols::conditioned<"s">;
inline constexpr auto shift = symbols::conditioned<"t">;

template <auto Scale>
using ToLatent = Inverted<Law<shift + x * Scale>>;
template <double Clamp, double Divisor>
using Freia = Inverted<Law<x * exp(Clamp* tanh(0.1 / Divisor * raw)) + 0.1 * shift>>;

// min(a, bound) for a > 0, in a form that keeps the digits of a small a.
constexpr auto capped(const auto& a, double bound) {
  return 1 / (1 / bound + rectify(1 / a - 1 / bound));
}

}  // namespace detail::foreign

template <double Slope = 0.001>
  requires(Slope > 0 && Slope < 1)
struct ZukoAffine
    : detail::foreign::ToLatent<exp(soft_clip(detail::foreign::raw, -detail::real::log(Slope)))> {
  static std::string name() { return detail::spelled("ZukoAffine", Slope); }
};

struct NflowsAffine : detail::foreign::ToLatent<sigmoid(detail::foreign::raw + 2) + 0.001> {
  static std::string name() { return "NflowsAffine"; }
};

struct NflowsSoftplusAffine : detail::foreign::ToLatent<softplus(detail::foreign::raw) + 0.001> {
  static std::string name() { return "NflowsSoftplusAffine"; }
};

// For use_volume_preserving=True.
struct NflowsAdditive : Inverted<Additive> {
  static std::string name() { return "NflowsAdditive"; }
};

struct GlasflowAffine : detail::foreign::ToLatent<detail::foreign::capped(
                            softplus(detail::foreign::raw) + 0.001, 3)> {
  static std::string name() { return "GlasflowAffine"; }
};

// For scale_activation="log1", "log2" and so on.
template <auto Limit>
  requires(Limit > 0)
struct GlasflowLogAffine
    : detail::foreign::ToLatent<exp(1.0 * Limit * tanh(0.5 * detail::foreign::raw))> {
  static std::string name() { return detail::spelled("GlasflowLogAffine", Limit); }
};

// y = x exp(s) + t, with no bound on s.
struct ExpAffine : Law<detail::foreign::shift + symbols::x * exp(detail::foreign::raw)> {
  static std::string name() { return "ExpAffine"; }
};

struct ExpScale : Law<symbols::x * exp(detail::foreign::raw)> {
  static std::string name() { return "ExpScale"; }
};

// FrEIA 0.2, whose log-scale is c tanh(s / 10).
template <auto Clamp = 2>
  requires(Clamp > 0)
struct FreiaAffine : detail::foreign::Freia<1.0 * Clamp, 1.0> {
  static std::string name() { return detail::spelled("FreiaAffine", Clamp); }
};

// FrEIA's later source, whose log-scale is c tanh(s / (10 c)).
template <auto Clamp = 2>
  requires(Clamp > 0)
struct FreiaDividedAffine : detail::foreign::Freia<1.0 * Clamp, 1.0 * Clamp> {
  static std::string name() { return detail::spelled("FreiaDividedAffine", Clamp); }
};

}  // namespace leftinv
