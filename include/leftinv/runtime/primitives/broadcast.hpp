// Repeats a single site, a single lane, or both.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail::primitives {

struct Broadcast {
  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    T* out = memory.at<T>(y);
    for (int row = 0; row < y.rows; ++row) {
      for (int site = 0; site < y.sites; ++site) {
        const T* from = memory.at<T>(x) + row * x.stride + (x.sites == 1 ? 0 : site * x.lanes);
        out = x.lanes == 1 ? std::fill_n(out, y.lanes, *from) : std::copy_n(from, y.lanes, out);
      }
    }
  }

  template <class Interpreter>
  static void pull(Pullback& at) {
    at.add(0, at.seed());
  }

  static void emit(const Call& call, auto& c) {
    const std::string row = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.entry(call.out[0], row, site), " = ", c.entry(call.in[0], row, site), ";");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
