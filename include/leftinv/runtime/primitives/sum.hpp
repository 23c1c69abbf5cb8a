// The sum of its inputs, each added up along the axes on which the output has length 1.
// Into a total it adds.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail::primitives {

struct Sum {
  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& y = call.out[0];
    T* const out = memory.at<T>(y);
    if (y.arena != Arena::totals) std::fill_n(out, y.size(), T{0});
    for (const Operand& x : call.in) {
      const T* const in = memory.at<T>(x);
      if (y.size() == 1 && x.stride == x.width()) {
        *out += total_of(in, x.rows * x.width());
        continue;
      }
      for (int row = 0; row < x.rows; ++row) {
        add_row(out + (y.rows == 1 ? 0 : row * y.stride), y, in + row * x.stride, x);
      }
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    const Rows seed = at.seed();
    for (int i = 0; i < at.inputs(); ++i) {
      const Rows x = at.in(i);
      if (at.wants(i)) at.add(i, at.op().broadcast(seed, Builder::joined(x, seed)));
    }
  }

  static void emit(const Call& call, auto& c) {
    const Operand& y = call.out[0];
    const auto each = [&](const Operand& x, const char* assign, bool zero) {
      const std::string row = c.loop("i", x.rows);
      const std::string site = c.loop("j", x.sites);
      c.line(c.entry(y, y.rows == 1 ? "0" : row, site), assign, zero ? "0" : c.entry(x, row, site),
             ";");
      c.close(2);
    };
    each(y, " = ", true);
    for (const Operand& x : call.in) each(x, " += ", false);
  }

 private:
  template <class T>
  static void add_row(T* to, const Shape& y, const T* from, const Shape& x) {
    if (y.sites == x.sites && y.lanes == x.lanes) {
      add_to(to, from, x.width());
    } else if (y.width() == 1) {
      *to += total_of(from, x.width());
    } else {
      for (int site = 0; site < x.sites; ++site, from += x.lanes) {
        if (y.lanes == x.lanes) {
          add_to(to, from, x.lanes);
        } else {
          to[site] += total_of(from, x.lanes);
        }
      }
    }
  }
};

}  // namespace leftinv::detail::primitives
