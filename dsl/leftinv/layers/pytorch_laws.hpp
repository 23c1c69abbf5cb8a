// The laws of PyTorch's flow libraries. Their formulas run from data to latent, so each is
// inverted.
#pragma once

#include <cstdint>
#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/layers/inverted.hpp"
#include "leftinv/layers/law.hpp"
#include "leftinv/layers/spline.hpp"

namespace leftinv {
namespace detail {

enum class Library : std::uint8_t { none, zuko, nflows, freia, freia_divided };

template <Library From, class TheLaw>
struct LawOf : Inverted<TheLaw> {
  static constexpr Library library = From;
};

// Symbols count in order of appearance, which is the order of each library's outputs.
namespace foreign {
using symbols::x;
inline constexpr auto raw = symbols::conditioned<"s">;
inline constexpr auto shift = symbols::conditioned<"t">;

template <double Slope>
using Zuko = Law<shift + x * exp(soft_clip(raw, -real::log(Slope)))>;
template <double Floor>
using Nflows = Law<shift + x*(sigmoid(raw + 2) + Floor)>;
template <double Clamp, double Divisor>
using Freia = Law<x * exp(Clamp* tanh(0.1 / Divisor * raw)) + 0.1 * shift>;
}  // namespace foreign

}  // namespace detail

template <double Slope = 0.001>
  requires(Slope > 0 && Slope < 1)
struct ZukoAffine : detail::LawOf<detail::Library::zuko, detail::foreign::Zuko<Slope>> {
  static std::string name() { return detail::spelled("ZukoAffine", Slope); }
};

template <int Bins = 8, auto Bound = 5, double Slope = 0.001>
struct ZukoSpline : detail::LawOf<detail::Library::zuko, Spline<Bins, OnLine<Bound>, Slope>> {
  static std::string name() { return detail::spelled("ZukoSpline", Bins, Bound, Slope); }
};

struct NflowsAffine : detail::LawOf<detail::Library::nflows, detail::foreign::Nflows<0.001>> {
  static std::string name() { return "NflowsAffine"; }
};

// For use_volume_preserving=True.
struct NflowsAdditive : detail::LawOf<detail::Library::nflows, Additive> {
  static std::string name() { return "NflowsAdditive"; }
};

// FrEIA 0.2, whose log-scale is c tanh(s / 10).
template <auto Clamp = 2>
  requires(Clamp > 0)
struct FreiaAffine
    : detail::LawOf<detail::Library::freia, detail::foreign::Freia<1.0 * Clamp, 1.0>> {
  static std::string name() { return detail::spelled("FreiaAffine", Clamp); }
};

// FrEIA's later source, whose log-scale is c tanh(s / (10 c)).
template <auto Clamp = 2>
  requires(Clamp > 0)
struct FreiaDividedAffine : detail::LawOf<detail::Library::freia_divided,
                                          detail::foreign::Freia<1.0 * Clamp, 1.0 * Clamp>> {
  static std::string name() { return detail::spelled("FreiaDividedAffine", Clamp); }
};

}  // namespace leftinv
