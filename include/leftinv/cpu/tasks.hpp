// What the vector loops are given. None of it depends on the instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "leftinv/base/numbers.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

// out = A B + C. With a slope s, each negative entry is then multiplied by s.
// It may read, and never writes, up to a vector past the end of a row of B or C.
template <class T>
struct Product {
  int rows;
  int depth;
  int columns;
  const T* a;
  std::ptrdiff_t a_row;
  std::ptrdiff_t a_step;
  const T* b;
  std::ptrdiff_t b_row;
  T* out;
  std::ptrdiff_t out_row;
  const T* row_bias = nullptr;  // C(i, j) = row_bias[i]
  const T* addend = nullptr;    // C, laid out like `out`
  const double* slope = nullptr;
};

// A frame is an image with a margin of zeros around it. The zeros after one row also precede the
// next.
struct Frame {
  int height;
  int width;
  int kernel;

  [[nodiscard]] int margin() const { return kernel / 2; }
  [[nodiscard]] int pitch() const { return width + margin(); }
  [[nodiscard]] int first_site() const { return margin() * pitch() + margin(); }
  // From the first site of the image to its last.
  [[nodiscard]] int span() const { return (height - 1) * pitch() + width; }
  // With zeros for a last, partial vector. An odd count spreads the channels over the cache's sets.
  [[nodiscard]] int sites(int lanes) const {
    constexpr int vector = static_cast<int>(padding);
    const int least = 2 * first_site() + span() + (lanes % vector == 0 ? 0 : vector);
    return least % 2 == 0 ? least + 1 : least;
  }
};

// out[o] = bias[o] + sum over i and taps t of weight[o w_out + i w_in + t w_tap] framed[i](. + t).
template <class T>
struct Convolved {
  Frame frame;
  std::ptrdiff_t lanes;
  int inputs;
  int outputs;
  const T* weight;
  std::ptrdiff_t w_out;
  std::ptrdiff_t w_in;
  std::ptrdiff_t w_tap;
  const T* bias;  // or null
  const T* framed;
  std::ptrdiff_t framed_stride;
  T* out;
  std::ptrdiff_t out_stride;
};

// out[o][i][t] += the sum over sites and lanes of seed[o](.) framed[i](. + t). Both are framed, so
// the sum runs straight through the margins, where the seed is zero.
template <class T>
struct Correlated {
  Frame frame;
  std::ptrdiff_t lanes;
  int inputs;
  int outputs;
  const T* seed;
  const T* framed;
  std::ptrdiff_t stride;
  T* out;
};

// One pass of Stockham's FFT, from `now` to `next`. Each holds `plane` real parts and then the
// imaginary ones. `turns` holds cos(2 pi j / n) for j < n and then the sines.
template <class T>
struct FftPass {
  int n;
  int length;  // of the transforms that remain
  int radix;
  std::ptrdiff_t plane;
  const T* turns;
  const T* now;
  T* next;
};

// The cotangent of the term of a pair: data[a a_step + b b_step + i i_step + j j_step].
template <class T>
struct PairSeed {
  const T* data;
  std::ptrdiff_t a_step;
  std::ptrdiff_t b_step;
  std::ptrdiff_t i_step;
  std::ptrdiff_t j_step;
};

// The most inputs of the function of a pair, counting the seed of its adjoint.
inline constexpr int most_pair_inputs = 26;

// The options of an instruction on pairs of nodes.
struct PairOptions {
  int targets;  // the coefficients that go with x
  int inputs;   // of the function
  bool is_listed;
  int unwanted;  // a bit for each input whose cotangent nothing reads

  static PairOptions from(const std::array<int, 4>& options) {
    return {options[0], options[1], options[2] != 0, options[3]};
  }
  [[nodiscard]] std::array<int, 4> stored() const {
    return {targets, inputs, is_listed ? 1 : 0, unwanted};
  }
};

// u + K(u) = z, (I + DK(u)) v = z, or that with the transpose.
enum class Solving : std::uint8_t { values, tangent, adjoint };

// A sweep is the last if it hardly moves u, or if rounding keeps it from moving less than before.
template <class T>
struct Settling {
  static constexpr int most_sweeps = 20000;
  static constexpr T settled = 2 * std::numeric_limits<T>::epsilon();
  static constexpr T stalled = 1024 * std::numeric_limits<T>::epsilon();
};

// One step of Adam:
//   g = gradient_factor gradient
//   mean += (1 - beta1) (g - mean),  square += (1 - beta2) (g^2 - square)
//   after = decay_factor before - rate mean / (root_correction sqrt(square) + epsilon)
template <class T>
struct AdamStep {
  T gradient_factor;
  T one_minus_beta1;
  T one_minus_beta2;
  T rate;  // with the correction of the mean's bias
  T root_correction;
  T epsilon;
  T decay_factor;
};

template <class T>
struct AdamArrays {
  const T* gradient;
  const T* before;
  T* after;
  T* mean;
  T* square;
};

}  // namespace leftinv::detail
