// The Fourier coefficients of a real field, for the frequencies whose entries are below a number of
// modes in size. Of each pair k, -k the one whose first nonzero entry is positive is kept, in the
// order 0, 1, ... on a line, and (0, 0), (0, 1), ..., (1, 1 - modes), ... on a rectangle.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "leftinv/operators/kernel.hpp"
#include "leftinv/operators/matrices.hpp"
#include "leftinv/operators/row_sums.hpp"

namespace leftinv::detail {

constexpr int frequency_count(int modes, const Space& field) {
  return (products(2 * modes - 1, field) + 1) / 2;
}

// The sums of u against 1, cos t, sin t, cos 2t, ... along an axis that wraps evenly, or the
// transpose of that map.
auto harmonics(auto& op, const auto& u, int axis, int modes, bool back) {
  const auto& grid = op.grid();
  return op.call("harmonics", {u}, {grid.extent(axis), modes, grid.stride(axis), back ? 1 : 0});
}

class Frequencies {
 public:
  // The period along each axis exceeds its length by this `share`, where the field is zero.
  Frequencies(const auto& op, int modes, double share)
      : modes_(modes),
        count_(frequency_count(modes, op.input_space())),
        padding_(share),
        parts_(2 * static_cast<std::size_t>(count_)),
        products_(parts_.size() - 1) {
    require_fitting_axes(op);
    const double scale = share > 0 ? 1 : 1.0 / op.grid().size();
    for (int row = 0; row < count_; ++row) {
      for (int sines = 0; sines < 1 << op.grid().dim(); ++sines)
        add_term(op.grid().dim(), row, sines, scale);
    }
  }

  // With a row for each frequency.
  template <class Tensor>
  Complex<Tensor> of(auto& op, Tensor u) const {
    for (int axis = 0; axis < op.grid().dim(); ++axis) u = along(op, u, axis, false);
    const Tensor parts = summed_rows(op, parts_, op.transpose(u));
    return {parts.slice(0, count_), parts.slice(count_, count_)};
  }

  template <class Tensor>
  Tensor field_of(auto& op, const Complex<Tensor>& spectrum) const {
    Tensor u = op.transpose(summed_rows(op, products_, op.concat(spectrum.re, spectrum.im)));
    for (int axis = op.grid().dim(); axis-- > 0;) u = along(op, u, axis, true);
    return u;
  }

 private:
  void require_fitting_axes(const auto& op) const {
    op.require(!op.grid().is_scattered(),
               "expected a grid made of axes, since a Fourier kernel transforms along each, found "
               "scattered nodes. The dense kernels and Nearby run on those");
    require_nodes(op, static_cast<int>(std::ceil((2 * modes_ - 1) / (1 + padding_))), modes_);
    for (int axis = 0; padding_ == 0 && axis < op.grid().dim(); ++axis) {
      op.require(op.grid().wraps_evenly(axis), "expected a periodic or uniform grid along axis ",
                 axis, ", found nodes that do not divide its length equally. PaddedFourier and ",
                 "MirroredFourier take any spacing");
    }
  }

  // e^-i(s + t) = (cos s - i sin s) (cos t - i sin t). This adds the term that takes the sine along
  // the axes whose bits are set. On the way back every k but 0 also stands for -k.
  void add_term(int dim, int row, int sines, double scale) {
    const int width = 2 * modes_ - 1;
    int product = 0;
    bool is_imaginary = false;
    double sign = 1;
    for (int axis = 0; axis < dim; ++axis) {
      const int k = factor_in(row + count_ - 1, width, dim, axis) - (modes_ - 1);
      const int is_sine = sines >> axis & 1;
      if (is_sine == 1 && k == 0) return;
      product = product * width + std::max(2 * std::abs(k) - 1, 0) + is_sine;
      if (is_sine == 1 && is_imaginary == (k < 0)) sign = -sign;
      is_imaginary ^= is_sine == 1;
    }
    const int part = is_imaginary ? count_ + row : row;
    parts_[part].push_back({product, sign});
    products_[product].push_back({part, sign * scale * (row == 0 ? 1 : 2)});
  }

  // With padding, the coefficients are integrals by the grid's weights.
  template <class Tensor>
  Tensor along(auto& op, const Tensor& u, int axis, bool back) const {
    if (padding_ == 0) return harmonics(op, u, axis, modes_, back);
    const auto line = op.grid().axis(axis);
    const auto wave = [&](int j, int h) {
      const int k = (h + 1) / 2;
      const double angle = 2 * std::numbers::pi * k * line.fraction(j) / (1 + padding_);
      return h > 0 && h % 2 == 0 ? std::sin(angle) : std::cos(angle);
    };
    const double period = (1 + padding_) * (line.high() - line.low());
    const auto weighted = [&](int h, int j) { return wave(j, h) * line.weight(j) / period; };
    const int width = 2 * modes_ - 1;
    return along_axis(
        op,
        back ? op.constant(line.size(), width, wave) : op.constant(width, line.size(), weighted), u,
        axis);
  }

  int modes_;
  int count_;
  double padding_;
  RowSums parts_;     // the real parts and then the imaginary ones, from products of cos and sin
  RowSums products_;  // the way back
};

}  // namespace leftinv::detail
