// Exchanges rows and sites. For a weight gradient, sites and lanes together become the rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Transpose {
  static constexpr const char* name = "transpose";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.transpose(in.in(0));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const T* const in = memory.at<T>(x);
    T* const out = memory.at<T>(y);
    if (y.lanes == 1) return cpu<T>().transpose(in, x.stride, out, y.rows, y.sites);
    for (std::ptrdiff_t row = 0; row < y.rows; ++row) {
      for (std::ptrdiff_t site = 0; site < y.sites; ++site) {
        std::copy_n(in + site * x.stride + row * y.lanes, y.lanes,
                    out + row * y.stride + site * y.lanes);
      }
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) { at.add(0, at.op().transpose(at.seed())); }

  static void push(Pushforward& at) { at.repeat_on_tangents(1); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const std::string row = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.entry(call.out[0], row, site), " = ", c.entry(call.in[0], site, row), ";");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
