// The convolution K(u) = F^-1 (R_k F u), with a complex matrix R_k for each frequency whose entries
// are below `Modes` in size (Li et al. 2021). Higher frequencies are dropped.
//
// One of each pair k, -k is stored, and R_0 is real, so that real fields stay real. u + K(u) is
// invertible exactly when each I + R_k is, and under a demand that matrix is stored as its factors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/operators/kernel.hpp"
#include "leftinv/operators/matrices.hpp"

namespace leftinv {
namespace detail {

constexpr int frequency_count(int modes, const Space& field) {
  return (products(2 * modes - 1, field) + 1) / 2;
}

// In the order 0, 1, ... on a line, and (0, 0), (0, 1), ..., (1, 1 - modes), ... on a rectangle.
class Frequencies {
 public:
  Frequencies(int modes, const Space& field)
      : modes_(modes), count_(frequency_count(modes, field)) {
    const int width = 2 * modes - 1;
    for (int row = 0; row < count_; ++row) {
      const int first = (row + modes - 1) / width;
      const int second = (row + modes - 1) % width - (modes - 1);
      const int sign = second < 0 ? -1 : 1;
      const int cosine_1 = std::max(2 * first - 1, 0) * width;
      const int cosine_2 = std::max(2 * sign * second - 1, 0);
      // e^-i(s + t) = (cos s - i sin s) (cos t - i sin t), and each sine follows its cosine.
      terms_.push_back({row, cosine_1 + cosine_2, 1});
      if (first != 0 && second != 0)
        terms_.push_back({row, cosine_1 + width + cosine_2 + 1, -sign});
      if (first != 0) terms_.push_back({count_ + row, cosine_1 + width + cosine_2, -1});
      if (second != 0) terms_.push_back({count_ + row, cosine_1 + cosine_2 + 1, -sign});
    }
  }

  // The discrete transform of u, with a row for each frequency.
  template <class Tensor>
  Complex<Tensor> of(auto& op, Tensor u) const {
    for (int axis = 0; axis < op.grid().dim(); ++axis) u = along(op, u, axis, false);
    const Tensor parts = combined(op, op.transpose(u), 2 * count_, false);
    return {parts.slice(0, count_), parts.slice(count_, count_)};
  }

  template <class Tensor>
  Tensor field_of(auto& op, const Complex<Tensor>& spectrum) const {
    const Tensor parts = op.concat(spectrum.re, spectrum.im);
    Tensor u = op.transpose(combined(op, parts, 2 * count_ - 1, true));
    for (int axis = op.grid().dim(); axis-- > 0;) u = along(op, u, axis, true);
    return u;
  }

 private:
  // Real parts and then imaginary parts, from products of cosines and sines.
  struct Term {
    int part;
    int harmonic;
    int sign;
  };

  template <class Tensor>
  Tensor along(auto& op, const Tensor& u, int axis, bool back) const {
    const auto& grid = op.grid();
    return op.call("harmonics", {u},
                   {grid.extent(axis), modes_, axis == 0 ? grid.extent(1) : 1, back ? 1 : 0});
  }

  // Each row is a sum of at most two others. On the way back every k but 0 also stands for -k.
  template <class Tensor>
  Tensor combined(auto& op, const Tensor& x, int rows, bool back) const {
    constexpr int zeros = -1;
    std::vector<int> sources(2 * static_cast<std::size_t>(rows), zeros);
    std::vector<double> factors(sources.size());
    for (const Term& term : terms_) {
      int slot = back ? term.harmonic : term.part;
      if (sources[slot] != zeros) slot += rows;
      sources[slot] = back ? term.part : term.harmonic;
      factors[slot] =
          back ? term.sign * (term.part == 0 ? 1.0 : 2.0) / op.grid().size() : term.sign;
    }
    const auto summand = [&](int first) {
      const std::vector<int> chosen(sources.begin() + first, sources.begin() + first + rows);
      return op.constant(rows, 1, [&](int i, int /*column*/) { return factors[first + i]; }) *
             x.pick(chosen);
    };
    if (op.grid().dim() == 1 || modes_ == 1) return summand(0);
    const Tensor first = summand(0);
    return first + summand(rows);
  }

  int modes_;
  int count_;
  std::vector<Term> terms_;
};

template <int Modes>
struct FreeFourier {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, real), (B, imaginary));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = output.channels;
    const int count = frequency_count(Modes, output);
    const Fill fill = setting.demanded() || setting.starts_at_zero ? Fill{} : Fill::normal(0.2, n);
    return {{count, n * n, fill}, {count - 1, n * n, fill}};
  }
  static auto term(auto& op, const auto& p, const auto& u) { return filter(op, entries(p), u); }

  static auto entries(const auto& p) {
    std::vector<int> after_zeros(p.real.rows());
    std::iota(after_zeros.begin(), after_zeros.end(), -1);
    return Complex<decltype(p.real)>{p.real, p.imaginary.pick(after_zeros)};
  }

  static auto filter(auto& op, const auto& R, const auto& u) {
    require_nodes(op, 2 * Modes - 1, Modes);
    for (int axis = 0; axis < op.grid().dim(); ++axis) {
      op.require(op.grid().wraps_evenly(axis), "expected a periodic or uniform grid along axis ",
                 axis, ", found nodes that do not divide its length equally");
    }
    const Frequencies frequencies(Modes, op.input_space());
    return frequencies.field_of(op, times(op, R, frequencies.of(op, u), u.rows()));
  }
};

template <int Modes>
struct InvertibleFourier : FreeFourier<Modes> {
  using Free = FreeFourier<Modes>;
  static constexpr const char* parametrisation = "(invertible)";

  static auto factors(auto& op, const auto& p, int n) {
    const Factored matrices(op, Free::entries(p), n);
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
    return bijection(setting, "each I + R_k = LDU; a grid is checked for its spacing and size");
  }

  template <bool Demanded>
  using Form =
      std::conditional_t<Demanded, detail::InvertibleFourier<Modes>, detail::FreeFourier<Modes>>;
};

// Each I + R_k is unitary, in a Chain too. So u + K(u) keeps the L2 norm, and its inverse amplifies
// no error.
template <int Modes>
struct UnitaryFourier : Fourier<Modes> {
  static std::string name() { return detail::spelled("UnitaryFourier", Modes); }

  static constexpr Description describe(const Setting& setting) {
    if (Modes <= 0) return Fourier<Modes>::describe(setting);
    return bijection(setting,
                     "each I + R_k is unitary; a grid is checked for its spacing and size");
  }

  template <bool Demanded>
  using Form = detail::UnitaryModes<Modes>;
};

}  // namespace leftinv
