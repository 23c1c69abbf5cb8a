// A dense kernel integrated over y < x only. The quadrature is strictly triangular, so if the
// kernel does not read u(x), then u + K(u) is undone node by node, however large K is.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"
#include "leftinv/operators/dense.hpp"

namespace leftinv {

template <class Kernel>
struct Volterra {
  using Dense = Kernel;
  static constexpr detail::Family family = detail::Family::volterra;

  static std::string name() { return detail::spelled("Volterra", Kernel::name()); }
  static constexpr bool checks_grid(const Setting& setting) {
    return Kernel::checks_triangle(setting);
  }

  static constexpr Description describe(const Setting& setting) {
    if constexpr (Kernel::family != detail::Family::dense) {
      return refusal(Violation{Rule::volterra_needs_a_dense_kernel});
    } else {
      if (setting.input.dim != 1) return refusal(Violation{Rule::volterra_needs_one_dimension});
      const Description whole = Kernel::describe(setting);
      if (whole.violation || Kernel::reads_u_x) return whole;
      return bijection(setting, checks_grid(setting)
                                    ? "triangular; a grid is checked for singular pairs of nodes"
                                    : "triangular, on every grid");
    }
  }

  template <bool Demanded, double Ratio>
  using Form = detail::DenseForm<Kernel, detail::Sources{.causal = true}, false>;
};

}  // namespace leftinv
