// Stacks of small square matrices, one to a row, for each node or for each Fourier mode.
#pragma once

#include <array>
#include <cmath>
#include <type_traits>

#include "leftinv/formula/real.hpp"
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

template <class Tensor>
Complex<Tensor> transposed(auto& op, const Complex<Tensor>& a, int n) {
  const Tensor ones = op.constant(a.re.rows(), 1, [](int /*row*/, int /*column*/) { return 1; }) *
                      on_side(op, n, 0);
  return {times(op, a.re, ones, -n), times(op, a.im, ones, -n)};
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
  const Complex<Tensor> flipped = transposed(op, v, n);
  const Complex<Tensor> coupling = coupling_of(op, times(op, flipped, conjugate(flipped), -n), n);
  const Complex<Tensor> coupled =
      inverted ? times(op, conjugate(coupling), v, -n) : times(op, coupling, v, n);
  const Complex<Tensor> q = one + times(op, Complex<Tensor>{-v.re, v.im}, coupled, -n);
  return inverted ? times(op, phases, q, n) : times(op, q, phases, n);
}

// U diag(s) V, with s between ratio^(-1/2) and ratio^(1/2) whatever the raw entries are. Those
// above the diagonal give the unitary U, those below it V, and the real parts on it give s.
template <class Op, class Matrices>
class Stretched {
 public:
  Stretched(Op& op, const Matrices& raw, int n, double ratio)
      : op_(op), raw_(as_complex(raw)), n_(n), widest_(real::log(ratio) / 2) {}

  // Its entries sum to ln |det|.
  [[nodiscard]] auto log_diagonal() const { return on_side(op_, n_, 0, widest_) * tanh(raw_.re); }

  [[nodiscard]] Matrices matrix() const { return joined(left(false), 1, right(false)); }
  [[nodiscard]] Matrices inverse() const { return joined(right(true), -1, left(true)); }

 private:
  using Tensor = typename Op::Tensor;
  using Stack = Complex<Tensor>;

  static Stack as_complex(const Tensor& a) { return {a, 0 * a}; }
  static Stack as_complex(const Stack& a) { return a; }

  [[nodiscard]] Stack left(bool inverted) const { return unitary(op_, raw_, n_, inverted); }
  [[nodiscard]] Stack right(bool inverted) const {
    return unitary(op_, transposed(op_, on_side(op_, n_, -1) * raw_, n_), n_, inverted);
  }

  [[nodiscard]] Matrices joined(const Stack& a, double power, const Stack& b) const {
    const Tensor s = on_side(op_, n_, 0) * exp(power * log_diagonal());
    const Stack all = times(op_, a, Stack{times(op_, s, b.re, n_), times(op_, s, b.im, n_)}, n_);
    if constexpr (std::is_same_v<Matrices, Stack>) {
      return all;
    } else {
      return all.re;
    }
  }

  Op& op_;
  Stack raw_;
  int n_;
  double widest_;
};

// A ratio of 0 leaves the singular values unbounded.
template <double Ratio, class Op, class Matrices>
auto invertible_stack(Op& op, const Matrices& raw, int n) {
  if constexpr (Ratio > 0) {
    return Stretched<Op, Matrices>(op, raw, n, Ratio);
  } else {
    return Factored<Op, Matrices>(op, raw, n);
  }
}

template <double Ratio>
inline constexpr const char* name_of_factors = Ratio > 0 ? ratio_note<Ratio>.chars : "(invertible)";

}  // namespace leftinv::detail
