// Copies runs of rows one after another. Its output may be divided into rows differently.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Gather {
  static constexpr const char* name = "gather";

  // The width of the rows that are copied. An absent input has none, and takes the output's.
  static int width_of(const Call& call) {
    return call.in[0].absent ? call.out[0].width() : call.in[0].width();
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const int width = width_of(call);
    T* out = memory.at<T>(call.out[0]);
    for (const Operand& in : call.in) {
      const T* from = memory.at<T>(in);
      if (in.absent) {
        out = std::fill_n(out, in.rows * width, T{0});
      } else if (width == 1) {
        for (int row = 0; row < in.rows; ++row) *out++ = from[row * in.stride];
      } else {
        for (int row = 0; row < in.rows; ++row)
          out = std::copy_n(from + row * in.stride, width, out);
      }
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Rows seed = at.seed();
    if (at.inputs() == 1) seed = at.op().reshape(seed, at.in(0).rows, at.in(0).sites);
    for (int i = 0, first = 0; i < at.inputs(); first += at.in(i++).rows) {
      at.add(i, at.op().stride(seed, first, 1, at.in(i).rows));
    }
  }

  LEFTINV_SETUP static void push(Pushforward& at) {
    std::vector<Row> rows;
    Rows like;
    for (int i = 0; i < at.inputs(); ++i) {
      const Rows part = at.tangent(i);
      if (at.moves(i)) like = part;
      for (int k = 0; k < part.rows; ++k) rows.push_back(at.op().row(part, k));
    }
    at.add(at.op().reshape(at.op().listing(rows, like), at.out().rows, at.out().sites));
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    Operand out = call.out[0];
    out.rows = static_cast<int>(out.size()) / width_of(call);
    out.stride = out.sites = width_of(call);
    if (call.in.size() > 8) return emit_table(call, c, out);
    for (const Operand& in : call.in) {
      const std::string row = c.loop("i", in.rows);
      const std::string site = c.loop("j", out.sites);
      c.line(c.entry(out, row, site), " = ", c.entry(in, row, site), ";");
      c.close(2);
      out.offset += in.rows * out.stride;
    }
  }

 private:
  LEFTINV_SETUP static void emit_table(const Call& call, CText& c, const Operand& out) {
    std::vector<std::string> sources;
    for (const Operand& in : call.in) {
      for (int row = 0; row < in.rows; ++row) {
        sources.push_back(std::to_string(in.absent ? nothing : in.offset + row * in.stride));
      }
    }
    c.open();
    c.array("static const long from[]", sources);
    const std::string row = c.loop("i", out.rows);
    const std::string site = c.loop("j", out.sites);
    c.line(c.entry(out, row, site), " = from[i] < 0 ? 0 : s[", c.index({{"from[i]", 1}, {site, 1}}),
           "];");
    c.close(3);
  }
};

}  // namespace leftinv::detail::primitives
