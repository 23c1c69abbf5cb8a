// The convolution K(u) = F^-1 (R_k F u), with a complex matrix R_k for each frequency whose entries
// are below `Modes` in size (Li et al. 2021). Higher frequencies are dropped.
//
// One of each pair k, -k is stored, and R_0 is real, so that real fields stay real. u + K(u) is
// invertible exactly when each I + R_k is, and under a demand that matrix is stored as its factors.
// Its singular values are those of all the I + R_k, and 1.
#pragma once

#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/operators/frequencies.hpp"
#include "leftinv/operators/kernel.hpp"
#include "leftinv/operators/matrices.hpp"

namespace leftinv {
namespace detail {

constexpr Fill fill_of_modes(const Setting& setting, int channels) {
  return setting.demanded() || setting.starts_at_zero ? Fill{} : Fill::normal(0.2, channels);
}

template <int Modes, double Padding = 0.0>
struct FreeFourier {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, real), (B, imaginary));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = output.channels;
    const int count = frequency_count(Modes, output);
    const Fill fill = fill_of_modes(setting, n);
    return {{count, n * n, fill}, {count - 1, n * n, fill}};
  }
  static auto term(auto& op, const auto& p, const auto& u) { return filter(op, entries(p), u); }

  static auto entries(const auto& p) {
    std::vector<int> after_zeros(p.real.rows());
    std::iota(after_zeros.begin(), after_zeros.end(), -1);
    return Complex<decltype(p.real)>{p.real, p.imaginary.pick(after_zeros)};
  }

  static auto filter(auto& op, const auto& R, const auto& u) {
    const Frequencies frequencies(op, Modes, Padding);
    return frequencies.field_of(op, times(op, R, frequencies.of(op, u), u.rows()));
  }
};

template <int Modes, double Ratio>
struct InvertibleFourier : FreeFourier<Modes> {
  using Free = FreeFourier<Modes>;
  static constexpr const char* parametrisation = name_of_factors<Ratio>;

  static auto factors(auto& op, const auto& p, int n) {
    const auto matrices = invertible_stack<Ratio>(op, Free::entries(p), n);
    const auto copies = [](int k, int /*column*/) { return k == 0 ? 1 : 2; };
    op.add_log_det(op.constant(p.real.rows(), 1, copies) * matrices.log_diagonal());
    return matrices;
  }
  static auto term(auto& op, const auto& p, const auto& u) {
    return Free::filter(op, on_side(op, u.rows(), 0, -1) + factors(op, p, u.rows()).matrix(), u);
  }
  static auto inverse(auto& op, const auto& p, const auto& z) {
    const auto R = on_side(op, z.rows(), 0, -1) + factors(op, p, z.rows()).inverse();
    return z + Free::filter(op, R, z);
  }
};

template <int Modes>
struct UnitaryModes : FreeFourier<Modes> {
  using Free = FreeFourier<Modes>;
  static constexpr const char* parametrisation = "(reflections)";

  static constexpr auto blocks(Setting setting, const Space& output) {
    setting.starts_at_zero = true;
    return Free::blocks(setting, output);
  }
  static auto term(auto& op, const auto& p, const auto& u, bool inverted = false) {
    const int n = u.rows();
    return Free::filter(op, on_side(op, n, 0, -1) + unitary(op, Free::entries(p), n, inverted), u);
  }
  static auto inverse(auto& op, const auto& p, const auto& z) { return z + term(op, p, z, true); }
};

}  // namespace detail

template <int Modes>
struct Fourier {
  static constexpr detail::Family family = detail::Family::fourier;

  static std::string name() { return detail::spelled("Fourier", Modes); }
  static constexpr bool checks_grid(const Setting& /*setting*/) { return true; }

  static constexpr Description describe(const Setting& setting) {
    if (Modes <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Modes, Modes});
    if (!setting.demanded()) return detail::with_free_weights(setting);
    return detail::adjustable_bijection(
        setting, "each I + R_k = LDU; a grid is checked for its spacing and size");
  }

  template <bool Demanded, double Ratio>
  using Form = std::conditional_t<Demanded, detail::InvertibleFourier<Modes, Ratio>,
                                  detail::FreeFourier<Modes>>;
};

// Each I + R_k is unitary, in a Chain too. So u + K(u) keeps the L2 norm, and its inverse amplifies
// no error.
template <int Modes>
struct UnitaryFourier : Fourier<Modes> {
  static std::string name() { return detail::spelled("UnitaryFourier", Modes); }

  static constexpr Description describe(const Setting& setting) {
    if (Modes <= 0) return Fourier<Modes>::describe(setting);
    const char* const reason =
        "each I + R_k is unitary; a grid is checked for its spacing and size";
    return detail::with_stretch(bijection(setting, reason), detail::isometry);
  }

  template <bool Demanded, double Ratio>
  using Form = detail::UnitaryModes<Modes>;
};

}  // namespace leftinv
