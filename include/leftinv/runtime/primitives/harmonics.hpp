// The sums of a field against 1, cos t, sin t, cos 2t, sin 2t, ... along one axis, with
// t = 2 pi j / n, or the transpose of that map. Sites lie as [group][j][inner].
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/primitives/along_axis.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// Harmonic h has the frequency (h + 1) / 2.
constexpr bool is_sine_harmonic(std::int64_t h) { return h > 0 && h % 2 == 0; }

// The radix of the next pass, when transforms of this length remain.
constexpr int next_radix(int length) {
  if (length % 4 == 0) return 4;
  for (int factor = 2; factor * factor <= length; ++factor) {
    if (length % factor == 0) return factor;
  }
  return length;
}

// Complex multiplications for each entry.
constexpr int fft_cost(int length) {
  int cost = 0;
  for (; length > 1; length /= next_radix(length)) cost += next_radix(length);
  return cost;
}

// Transforms in `room`, which has 4 n run numbers.
template <class T>
class Fft {
 public:
  Fft(int n, int run, const T* turns, T* room)
      : n_(n),
        plane_(static_cast<std::ptrdiff_t>(n) * run),
        turns_(turns),
        now_(room),
        next_(room + 2 * plane_) {}

  [[nodiscard]] T* real() const { return now_; }
  [[nodiscard]] T* imaginary() const { return now_ + plane_; }

  void transform() {
    for (int length = n_; length > 1; length /= next_radix(length)) {
      cpu<T>().fft_pass({n_, length, next_radix(length), plane_, turns_, now_, next_});
      std::swap(now_, next_);
    }
  }

 private:
  int n_;
  std::ptrdiff_t plane_;
  const T* turns_;
  T* now_;
  T* next_;
};

// The sums of Harmonics, by the FFT. Inputs are x and the table of cosines and sines; the option is
// the number of inner sites, negated for the transpose. Rows of the output after those of x are
// room to work in.
struct ByFft {
  static constexpr const char* name = "by_fft";

  struct Sizes {
    bool back;
    int n;
    int harmonics;
    int run;
    int groups;

    explicit Sizes(const Call& call)
        : back(call.options[0] < 0),
          n(call.in[1].sites),
          run(std::abs(call.options[0]) * call.in[0].lanes) {
      groups = (back ? call.out[0] : call.in[0]).width() / (n * run);
      harmonics = (back ? call.in[0] : call.out[0]).width() / (groups * run);
    }
  };

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& x, const Rows& turns, int sites,
                                   int option) {
    const int room = (size_from(4, size_from(turns.sites, std::abs(option))) - 1) / sites + 1;
    const int value =
        op.record(name, {op.view(x), op.view(turns)},
                  {{size_from(std::int64_t{x.rows} + room), sites, x.lanes}, x.phase}, {{option}});
    return op.rows_of({value, 0, 1, x.rows});
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Sizes size(call);
    T* out = memory.at<T>(call.out[0]);
    Fft<T> fft(size.n, size.run, memory.at<T>(call.in[1]), out + x.rows * call.out[0].stride);
    // cos kt pairs with the real part of entry k, and sin kt with its imaginary part.
    const auto harmonic = [&](int h) {
      return (is_sine_harmonic(h) ? fft.imaginary() : fft.real()) + (h + 1) / 2 * size.run;
    };
    const int plane = size.n * size.run;
    for (int row = 0; row < x.rows; ++row) {
      const T* in = memory.at<T>(x) + row * x.stride;
      for (int group = 0; group < size.groups; ++group) {
        std::fill_n(fft.real(), 2 * static_cast<std::size_t>(plane), T{0});
        if (!size.back) std::copy_n(in, plane, fft.real());
        for (int h = 0; size.back && h < size.harmonics; ++h) {
          const T sign = is_sine_harmonic(h) ? -1 : 1;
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

  LEFTINV_SETUP static void pull(Pullback& at) {
    const Rows x = at.in(0);
    const Rows seed = at.op().stride(at.seed(), 0, 1, x.rows);
    at.add(0, record(at.op(), seed, at.in(1), x.sites, -at.option()));
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(2); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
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
    c.line("long now = ", call.out[0].offset + call.in[0].rows * call.out[0].stride,
           ", next = now + ", 2 * plane, ";");
    c.line("for (int j = 0; j < ", 2 * plane, "; ++j) s[now + j] = 0;");
    if (size.back) {
      open_harmonics();
      c.line("s[now + at] = (1 - 2 * sine) * ", entry(call.in[0], kept), ";");
      c.close();
    } else {
      c.line("for (int j = 0; j < ", plane, "; ++j) s[now + j] = ", entry(call.in[0], plane), ";");
    }
    emit_passes(call.in[1], plane, c);
    if (size.back) {
      c.line("for (int j = 0; j < ", plane, "; ++j) ", entry(call.out[0], plane), " = s[now + j];");
    } else {
      open_harmonics();
      c.line(entry(call.out[0], kept), " = s[now + at];");
      c.close();
    }
    c.close(2);
  }

 private:
  LEFTINV_SETUP static void emit_passes(const Operand& turns, int plane, CText& c) {
    const int n = turns.sites;
    c.open("for (int length = ", n, ", radix; length > 1; length /= radix)");
    c.line("for (radix = length % 4 == 0 ? 4 : 2; length % radix != 0;) ++radix;");
    c.line("const int m = length / radix, run = ", plane, " / length;");
    c.open("for (int j = 0; j < ", plane, "; ++j)");
    c.line("const int q = j / run / radix, r = j / run % radix;");
    c.line(c.real(), " re = 0, im = 0;");
    c.open("for (int k = q; k < length; k += m)");
    c.line("const int turn = (int)((long long)r * k % length) * (", n, " / length);");
    c.line("const ", c.real(), " a = s[now + k * run + j % run], b = s[now + ", plane,
           " + k * run + j % run];");
    const std::string cosine = c.entry(turns, "0", "turn");
    const std::string sine = c.entry(turns, "1", "turn");
    c.line("re += a * ", cosine, " - b * ", sine, ";");
    c.line("im += a * ", sine, " + b * ", cosine, ";");
    c.close();
    c.line("s[next + j] = re;");
    c.line("s[next + ", plane, " + j] = im;");
    c.close();
    c.line("const long last = now;");
    c.line("now = next;");
    c.line("next = last;");
    c.close();
  }
};

// The integers are n, the number of modes, the inner sites, and 1 for the transpose.
struct Harmonics {
  static constexpr const char* name = "harmonics";

  // The matrix costs a multiplication for each harmonic, at a far higher rate than the FFT's.
  static constexpr bool prefers_fft(int n, int harmonics) { return harmonics > 8 * fft_cost(n); }

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(0);
    const int n = in.integer(0, 1, 1 << 22);
    const int m = 2 * in.integer(1, 1, 1 << 22) - 1;
    const int inner = in.integer(2, 1);
    const bool back = in.integer(3, 0, 1) == 1;
    in.require(x.sites % size_from(back ? m : n, inner) == 0, "whole axes of sites", x.sites);
    const auto turn = [n](bool is_sine, std::int64_t k) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(k % n) / n;
      return is_sine ? std::sin(angle) : std::cos(angle);
    };
    const auto table = [&](const char* key, int rows, int columns, const auto& entry) {
      return op.constant(key, 0, rows, columns, [&](std::vector<double>& entries) {
        for (std::int64_t k = 0; k < std::ssize(entries); ++k)
          entries[k] = entry(k / columns, k % columns);
      });
    };
    if (m < 2 * n && prefers_fft(n, m)) {
      const Rows turns =
          table("turns", 2, n, [&](std::int64_t row, std::int64_t k) { return turn(row == 1, k); });
      return ByFft::record(op, x, turns, size_from(x.sites / (back ? m : n), back ? n : m),
                           back ? -inner : inner);
    }
    const auto harmonic = [&](std::int64_t h, std::int64_t j) {
      return turn(is_sine_harmonic(h), (h + 1) / 2 * j);
    };
    const Rows analysis = table("analysis", m, n, harmonic);
    const Rows synthesis =
        table("synthesis", n, m, [&](std::int64_t j, std::int64_t h) { return harmonic(h, j); });
    return AlongAxis::record(op, x, back ? synthesis : analysis, back ? analysis : synthesis,
                             inner);
  }
};

}  // namespace leftinv::detail::primitives
