// Stacks of small square matrices, one to a row, for each node or for each Fourier mode.
#pragma once

#include <array>
#include <cmath>

#include "leftinv/layers/factors.hpp"

namespace leftinv::detail {

template <class Tensor>
struct Complex {
  Tensor re;
  Tensor im;

  friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend Complex operator+(const Tensor& a, const Complex& b) { return {a + b.re, b.im}; }
  friend Complex operator*(const Tensor& a, const Complex& b) { return {a * b.re, a * b.im}; }
};

// Row by row, an n x n matrix times a matrix or a vector. With -n the first is transposed.
template <class Tensor>
Tensor times(auto& op, const Tensor& a, const Tensor& b, int n) {
  return op.call("block_product", {a, b}, {n});
}

template <class Tensor>
Complex<Tensor> times(auto& op, const Complex<Tensor>& a, const Complex<Tensor>& b, int n) {
  return {times(op, a.re, b.re, n) - times(op, a.im, b.im, n),
          times(op, a.re, b.im, n) + times(op, a.im, b.re, n)};
}

// `value` on one side of the diagonal (-1 below, 0 on it, 1 above), and zero elsewhere.
auto on_side(auto& op, int n, int side, double value = 1) {
  return op.constant(1, n * n, [&](int /*row*/, int entry) {
    const int gap = entry % n - entry / n;
    return (gap > 0) - (gap < 0) == side ? value : 0;
  });
}

// (I + L) D (I + U), which is invertible whatever the raw entries are. Those off the diagonal give
// L and U, divided by sqrt(n). Those on it give ln D, with a clipped real part.
template <class Op, class Matrices>
class Factored {
 public:
  Factored(Op& op, const Matrices& raw, int n) : op_(op), raw_(raw), n_(n) {}

  // Its entries sum to ln |det|.
  [[nodiscard]] auto log_diagonal() const {
    const auto clipped = [](auto entry, auto on) { return on * log_scale(entry); };
    return op_.map(clipped, real_part(raw_), on_side(op_, n_, 0));
  }

  [[nodiscard]] Matrices matrix() const {
    const auto one = on_side(op_, n_, 0);
    return of_three(one + triangle(-1, 1), diagonal(raw_, 1), one + triangle(1, 1));
  }

  [[nodiscard]] Matrices inverse() const {
    return of_three(geometric_sum(triangle(1, -1)), diagonal(raw_, -1),
                    geometric_sum(triangle(-1, -1)));
  }

 private:
  using Tensor = typename Op::Tensor;

  static const Tensor& real_part(const Tensor& a) { return a; }
  static const Tensor& real_part(const Complex<Tensor>& a) { return a.re; }

  [[nodiscard]] Matrices of_three(const Matrices& a, const Matrices& b, const Matrices& c) const {
    return times(op_, times(op_, a, b, n_), c, n_);
  }

  [[nodiscard]] Matrices triangle(int side, double sign) const {
    return on_side(op_, n_, side, sign / std::sqrt(n_)) * raw_;
  }

  // D, or its inverse.
  [[nodiscard]] Tensor diagonal(const Tensor& /*raw*/, double power) const {
    return on_side(op_, n_, 0) * exp(power * log_diagonal());
  }
  [[nodiscard]] Complex<Tensor> diagonal(const Complex<Tensor>& raw, double power) const {
    const Tensor angle = power * raw.im;
    return diagonal(raw.re, power) * Complex<Tensor>{cos(angle), sin(angle)};
  }

  // (I - N)^-1 = (I + N) (I + N^2) (I + N^4) ..., which ends since N^n = 0.
  [[nodiscard]] Matrices geometric_sum(Matrices power) const {
    Matrices total = on_side(op_, n_, 0) + power;
    for (int reached = 2; reached < n_; reached *= 2) {
      power = times(op_, power, power, n_);
      total = total + times(op_, total, power, n_);
    }
    return total;
  }

  Op& op_;
  Matrices raw_;
  int n_;
};

template <class Tensor>
Complex<Tensor> conjugate(const Complex<Tensor>& a) {
  return {a.re, -a.im};
}

// S^-1, where S is the upper triangle of G with its diagonal halved. Each round joins the inverses
// of two neighbouring diagonal blocks: the corner between A^-1 and B^-1 is -A^-1 C B^-1.
template <class Tensor>
Complex<Tensor> coupling_of(auto& op, const Complex<Tensor>& gram, int n) {
  const Tensor one = on_side(op, n, 0);
  const Tensor diagonal = on_side(op, n, 0, 2) / (one * gram.re + (1 - one));
  Complex<Tensor> inverse{diagonal, 0 * diagonal};
  for (int size = 1; size < n; size *= 2) {
    const Tensor corners = op.constant(1, n * n, [&](int /*row*/, int at) {
      return at / n / size % 2 == 0 && at % n / size == at / n / size + 1 ? -1 : 0;
    });
    inverse = inverse + times(op, times(op, inverse, corners * gram, n), inverse, n);
  }
  return inverse;
}

// -H_0 ... H_(n-1) D, or its inverse, where H_j reflects along (0, ..., 0, 1, rest of row j of
// `raw`) and the imaginary parts on the diagonal are the angles of D. Zeros give the identity.
// With those vectors as rows of V, the reflections make I - V* S^-1 V, where G = V V* (Puglisi
// 1992).
template <class Tensor>
Complex<Tensor> unitary(auto& op, const Complex<Tensor>& raw, int n, bool inverted) {
  const Tensor one = on_side(op, n, 0);
  const Tensor angle = (inverted ? -1 : 1) * raw.im;
  const Complex<Tensor> phases = -one * Complex<Tensor>{cos(angle), sin(angle)};
  const Complex<Tensor> v = one + on_side(op, n, 1) * raw;
  const Tensor ones = one * v.re;  // an identity in every row
  const Complex<Tensor> flipped{times(op, v.re, ones, -n), times(op, v.im, ones, -n)};
  const Complex<Tensor> coupling = coupling_of(op, times(op, flipped, conjugate(flipped), -n), n);
  const Complex<Tensor> coupled =
      inverted ? times(op, conjugate(coupling), v, -n) : times(op, coupling, v, n);
  const Complex<Tensor> q = one + times(op, Complex<Tensor>{-v.re, v.im}, coupled, -n);
  return inverted ? times(op, phases, q, n) : times(op, q, phases, n);
}

}  // namespace leftinv::detail
