// y_i = b_i + sum_s w_is x_source(i, s), over the slots s before the first that names no input.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// Opens the loop over the slots k of a unit, and leaves the row that each names in `input`.
LEFTINV_SETUP inline void open_slots(const Operand& sources, const std::string& unit, int inputs,
                                     CText& c) {
  c.open("for (int k = 0; k < ", sources.sites, "; ++k)");
  c.line("const double source = (double)", c.entry(sources, unit, "k"), ";");
  c.line("if (!(source >= 0 && source < ", inputs, ")) break;");
  if (inputs > 1) c.line("const int input = (int)source;");
}

// The cotangent of x, from that of y, the weights and the sources.
struct SparseScatter {
  static constexpr const char* name = "sparse_scatter";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().sparse_scatter;
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Operand& x = call.out[0];
    const std::string site = c.loop("j", x.sites);
    c.line(c.entry(x, c.loop("i", x.rows), site), " = 0;");
    c.close();
    const std::string unit = c.loop("i", call.in[0].rows);
    open_slots(call.in[2], unit, x.rows, c);
    c.line(c.entry(x, "input", site), " += ", c.entry(call.in[1], unit, "k"), " * ",
           c.entry(call.in[0], unit, site), ";");
    c.close(3);
  }
};

// The cotangent of the weights, from that of y, x and the sources. If its output is a total, it
// adds to it.
struct SparseOuter {
  static constexpr const char* name = "sparse_outer";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().sparse_outer;
  }
};

struct SparseAffine {
  static constexpr const char* name = "sparse_affine";

  // The bias may have no rows.
  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(0);
    const Rows w = in.shared(1);
    const Rows sources = in.shared(2, w.rows, w.sites);
    const Rows bias = in.any(3).rows > 0 ? in.shared(3, w.rows, 1) : Rows{};
    std::vector<View> inputs{op.view(x), op.view(w), op.view(sources)};
    if (bias.rows > 0) inputs.push_back(op.dense_view(bias));
    const Rows like{{w.rows, x.sites, x.lanes}, std::max({x.phase, w.phase, bias.phase})};
    return op.whole(op.record(name, std::move(inputs), like));
  }

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().sparse_affine;
  }

  static void narrow(Call& call, int first) {
    for (std::size_t i = 1; i < call.in.size(); ++i) call.in[i].offset += first * call.in[i].stride;
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows g = at.seed();
    const Rows x = at.in(0);
    const Rows w = at.in(1);
    const View seed = op.view(g);
    const View sources = op.view(at.in(2));
    if (at.wants(0)) {
      at.add(0, op.whole(op.record(SparseScatter::name, {seed, op.view(w), sources},
                                   {{x.rows, x.sites, x.lanes}, g.phase})));
    }
    if (at.wants(1)) {
      at.add(1, op.whole(op.record(SparseOuter::name, {seed, op.view(x), sources},
                                   {{w.rows, w.sites}, g.phase}, {}, 1,
                                   /*is_total=*/g.phase == Phase::sample)));
    }
    if (at.inputs() > 3) at.add(3, g);
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(3); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const std::string unit = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.real(), " sum = ", call.in.size() > 3 ? c.entry(call.in[3], unit) : "0", ";");
    open_slots(call.in[2], unit, call.in[0].rows, c);
    c.line("sum += ", c.entry(call.in[1], unit, "k"), " * ", c.entry(call.in[0], "input", site),
           ";");
    c.close();
    c.line(c.entry(call.out[0], unit, site), " = sum;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
