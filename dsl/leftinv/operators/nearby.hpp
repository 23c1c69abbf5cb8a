// A dense kernel integrated only over the y within `Reach` of x. Each node has a list of those
// neighbours, so the cost is the number of nodes times the length of their lists.
//
// The proofs for a dense kernel hold for any weights h_ij >= 0, and so its facts carry over.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"
#include "leftinv/operators/dense.hpp"

namespace leftinv {
namespace detail {

// A learned kernel fades out towards its reach, since a sharp edge cuts each grid differently.
template <class Kernel, double Reach, bool Demanded>
struct NearbyForm : DenseForm<Kernel, Sources{.reach = Reach, .tapered = Kernel::is_learned},
                              Demanded && !Kernel::reads_u_x> {};

}  // namespace detail

template <class Kernel, auto Reach>
struct Nearby {
  using Dense = Kernel;
  static constexpr detail::Family family = detail::Family::nearby;

  static std::string name() { return detail::spelled("Nearby", Kernel::name(), Reach); }
  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Description describe(const Setting& setting) {
    if constexpr (Kernel::family != detail::Family::dense) {
      return refusal(Violation{Rule::nearby_needs_a_dense_kernel});
    } else {
      if (!(Reach > 0 && Reach < Interval::infinity))
        return refusal(Violation{Rule::nearby_needs_a_positive_reach});
      return Kernel::describe(setting);
    }
  }

  template <bool Demanded, double Ratio>
  using Form = detail::NearbyForm<Kernel, static_cast<double>(Reach), Demanded>;
};

}  // namespace leftinv
