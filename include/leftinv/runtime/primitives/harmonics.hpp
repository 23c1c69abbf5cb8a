// The sums of a field against 1, cos t, sin t, cos 2t, sin 2t, ... along one axis, with
// t = 2 pi j / n, or the transpose of that map. Sites lie as [group][j][inner].
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <string>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/cpu/loops/fft.hpp"
#include "leftinv/cpu/loops/multiply.hpp"

namespace leftinv::detail::primitives {

// A constant matrix along the axis. Inputs are x, the matrix and its transpose; the option is the
// number of inner sites.
struct AlongAxis {
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& x, const Rows& matrix, const Rows& flipped,
                     int inner) {
    const Rows like{{x.rows, x.sites / matrix.sites * matrix.rows, x.lanes}, x.phase};
    return op.whole(op.record(&Interpreter::template primitive<AlongAxis>,
                              {op.view(x), op.view(matrix), op.view(flipped)}, like, inner));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const int m = call.in[1].rows;
    const int n = call.in[1].sites;
    const int run = call.option * x.lanes;
    const int groups = x.width() / (n * run);
    const T* const matrix = memory.at<T>(call.in[run == 1 ? 2 : 1]);
    if (run == 1 && groups == 1) {
      return multiply<T>(
          {x.rows, n, m, memory.at<T>(x), x.stride, 1, matrix, m, memory.at<T>(y), m});
    }
    for (int row = 0; row < x.rows; ++row) {
      const T* const in = memory.at<T>(x) + row * x.stride;
      T* const out = memory.at<T>(y) + row * y.stride;
      if (run == 1) multiply<T>({groups, n, m, in, n, 1, matrix, m, out, m});
      for (std::ptrdiff_t group = 0; run > 1 && group < groups; ++group) {
        multiply<T>(
            {m, n, run, matrix, n, 1, in + group * n * run, run, out + group * m * run, run});
      }
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, record<Interpreter>(at.op(), at.seed(), at.in(2), at.in(1), at.option()));
  }

  static void emit(const Call& call, auto& c) {
    const int m = call.in[1].rows;
    const int n = call.in[1].sites;
    const int inner = call.option;
    const std::string row = c.loop("r", call.in[0].rows);
    const std::string group = c.loop("g", call.in[0].sites / (n * inner));
    const std::string k = c.loop("k", m);
    const std::string t = c.loop("t", inner);
    c.line(c.real(), " sum = 0;");
    const std::string j = c.loop("j", n);
    c.line("sum += ", c.entry(call.in[1], k, j), " * ",
           c.entry(call.in[0], row, c.index({{group, n * inner}, {j, inner}, {t, 1}})), ";");
    c.close();
    c.line(c.entry(call.out[0], row, c.index({{group, m * inner}, {k, inner}, {t, 1}})), " = sum;");
    c.close(4);
  }
};

// The same by the FFT. Inputs are x and the table of turns; the option is the number of inner
// sites, negated for the transpose. Rows of the output after those of x are room to work in.
struct ByFft {
  struct Sizes {
    bool back;
    int n;
    int harmonics;
    int run;
    int groups;

    explicit Sizes(const Call& call)
        : back(call.option < 0),
          n(call.in[1].sites),
          run(std::abs(call.option) * call.in[0].lanes) {
      groups = (back ? call.out[0] : call.in[0]).width() / (n * run);
      harmonics = (back ? call.in[0] : call.out[0]).width() / (groups * run);
    }
  };

  template <class Interpreter>
  static Rows record(Builder& op, const Rows& x, const Rows& turns, int sites, int option) {
    const int room = (4 * turns.sites * std::abs(option) + sites - 1) / sites;
    const int value =
        op.record(&Interpreter::template primitive<ByFft>, {op.view(x), op.view(turns)},
                  {{x.rows + room, sites, x.lanes}, x.phase}, option);
    return op.rows_of({value, 0, 1, x.rows});
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Sizes size(call);
    T* out = memory.at<T>(call.out[0]);
    Fft<T> fft(size.n, size.run, memory.at<T>(call.in[1]), out + x.rows * call.out[0].stride);
    // cos kt pairs with the real part of entry k, and sin kt with its imaginary part.
    const auto harmonic = [&](int h) {
      return (h > 0 && h % 2 == 0 ? fft.imaginary() : fft.real()) + (h + 1) / 2 * size.run;
    };
    const int plane = size.n * size.run;
    for (int row = 0; row < x.rows; ++row) {
      const T* in = memory.at<T>(x) + row * x.stride;
      for (int group = 0; group < size.groups; ++group) {
        std::fill_n(fft.real(), 2 * static_cast<std::size_t>(plane), T{0});
        if (!size.back) std::copy_n(in, plane, fft.real());
        for (int h = 0; size.back && h < size.harmonics; ++h) {
          const T sign = h > 0 && h % 2 == 0 ? -1 : 1;
          for (int t = 0; t < size.run; ++t) harmonic(h)[t] = sign * in[h * size.run + t];
        }
        in += size.back ? size.harmonics * size.run : plane;
        fft.transform();
        if (size.back) out = std::copy_n(fft.real(), plane, out);
        for (int h = 0; !size.back && h < size.harmonics; ++h)
          out = std::copy_n(harmonic(h), size.run, out);
      }
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    const Rows x = at.in(0);
    const Rows seed = at.op().stride(at.seed(), 0, 1, x.rows);
    at.add(0, record<Interpreter>(at.op(), seed, at.in(1), x.sites, -at.option()));
  }

  static void emit(const Call& call, auto& c) {
    const Sizes size(call);
    const int plane = size.n * size.run;
    const int kept = size.harmonics * size.run;
    const std::string row = c.loop("i", call.in[0].rows);
    const std::string group = c.loop("g", size.groups);
    const auto entry = [&](const Operand& x, int each) {
      return c.entry(x, row, c.index({{group, each}, {"j", 1}}));
    };
    const auto open_harmonics = [&] {
      c.open("for (int j = 0; j < ", kept, "; ++j)");
      c.line("const int h = j / ", size.run, ", sine = h > 0 && h % 2 == 0;");
      c.line("const int at = sine * ", plane, " + (h + 1) / 2 * ", size.run, " + j % ", size.run,
             ";");
    };
    c.line(c.real(), " *now = &", c.entry(call.out[0], std::to_string(call.in[0].rows)),
           ", *next = now + ", 2 * plane, ";");
    c.line("for (int j = 0; j < ", 2 * plane, "; ++j) now[j] = 0;");
    if (size.back) {
      open_harmonics();
      c.line("now[at] = (1 - 2 * sine) * ", entry(call.in[0], kept), ";");
      c.close();
    } else {
      c.line("for (int j = 0; j < ", plane, "; ++j) now[j] = ", entry(call.in[0], plane), ";");
    }
    emit_passes(call.in[1], plane, c);
    if (size.back) {
      c.line("for (int j = 0; j < ", plane, "; ++j) ", entry(call.out[0], plane), " = now[j];");
    } else {
      open_harmonics();
      c.line(entry(call.out[0], kept), " = now[at];");
      c.close();
    }
    c.close(2);
  }

 private:
  static void emit_passes(const Operand& turns, int plane, auto& c) {
    const int n = turns.sites;
    c.open("for (int length = ", n, ", radix; length > 1; length /= radix)");
    c.line("for (radix = length % 4 == 0 ? 4 : 2; length % radix != 0;) ++radix;");
    c.line("const int m = length / radix, run = ", plane, " / length;");
    c.open("for (int j = 0; j < ", plane, "; ++j)");
    c.line("const int q = j / run / radix, r = j / run % radix;");
    c.line(c.real(), " re = 0, im = 0;");
    c.open("for (int k = q; k < length; k += m)");
    c.line("const int turn = (int)((long long)r * k % length) * (", n, " / length);");
    c.line("const ", c.real(), " a = now[k * run + j % run], b = now[", plane,
           " + k * run + j % run];");
    const std::string cosine = c.entry(turns, "0", "turn");
    const std::string sine = c.entry(turns, "1", "turn");
    c.line("re += a * ", cosine, " - b * ", sine, ";");
    c.line("im += a * ", sine, " + b * ", cosine, ";");
    c.close();
    c.line("next[j] = re;");
    c.line("next[", plane, " + j] = im;");
    c.close();
    c.line(c.real(), " *const last = now;");
    c.line("now = next;");
    c.line("next = last;");
    c.close();
  }
};

struct Harmonics {
  // The matrix costs a multiplication for each harmonic, at a far higher rate than the FFT's.
  static constexpr bool prefers_fft(int n, int harmonics) { return harmonics > 8 * fft_cost(n); }

  template <class Interpreter>
  LEFTINV_SETUP static Rows record(Builder& op, const Rows& x, int n, int modes, int inner,
                                   bool back) {
    const int m = 2 * modes - 1;
    std::vector<double> turns(2 * static_cast<std::size_t>(n));
    for (int j = 0; j < n; ++j) {
      turns[j] = std::cos(2 * std::numbers::pi * j / n);
      turns[n + j] = std::sin(2 * std::numbers::pi * j / n);
    }
    if (n > 1 && prefers_fft(n, m)) {
      return ByFft::record<Interpreter>(op, x, op.whole(op.graph().constant({2, n}, turns)),
                                        back ? x.sites / m * n : x.sites / n * m,
                                        back ? -inner : inner);
    }
    std::vector<double> wide(static_cast<std::size_t>(m) * n);
    std::vector<double> tall(wide.size());
    for (std::ptrdiff_t h = 0; h < m; ++h) {
      for (std::ptrdiff_t j = 0; j < n; ++j) {
        wide[h * n + j] = tall[j * m + h] =
            turns[(h > 0 && h % 2 == 0 ? n : 0) + (h + 1) / 2 * j % n];
      }
    }
    const Rows analysis = op.whole(op.graph().constant({m, n}, std::move(wide)));
    const Rows synthesis = op.whole(op.graph().constant({n, m}, std::move(tall)));
    return AlongAxis::record<Interpreter>(op, x, back ? synthesis : analysis,
                                          back ? analysis : synthesis, inner);
  }
};

}  // namespace leftinv::detail::primitives
