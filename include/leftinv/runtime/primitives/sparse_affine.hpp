// y_i = b_i + sum_s w_is x_source(i, s), over the slots s before the first that names no input.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail::primitives {

// Calls visit(slot, input) for each connection of a unit.
template <class T, class Visit>
[[gnu::always_inline]] inline void for_each_connection(const T* sources, int slots, int inputs,
                                                       const Visit& visit) {
  for (int slot = 0; slot < slots; ++slot) {
    const auto input = static_cast<std::ptrdiff_t>(sources[slot]);
    if (input >= inputs) break;
    visit(slot, input);
  }
}

// The cotangent of x, from that of y, the weights and the sources.
struct SparseScatter {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& g = call.in[0];
    const Operand& w = call.in[1];
    const Operand& sources = call.in[2];
    const Operand& x = call.out[0];
    const int width = x.width();
    std::fill_n(memory.at<T>(x), x.size(), T{0});
    for (int unit = 0; unit < g.rows; ++unit) {
      const T* seed = memory.at<T>(g) + unit * g.stride;
      const auto scatter = [&](int slot, std::ptrdiff_t input) {
        const T weight = memory.at<T>(w)[unit * w.stride + slot];
        T* to = memory.at<T>(x) + input * x.stride;
        for (int lane = 0; lane < width; ++lane) to[lane] += weight * seed[lane];
      };
      for_each_connection(memory.at<T>(sources) + unit * sources.stride, w.sites, x.rows, scatter);
    }
  }
};

// The cotangent of the weights, from that of y, x and the sources. Into a total it adds.
struct SparseOuter {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& g = call.in[0];
    const Operand& x = call.in[1];
    const Operand& sources = call.in[2];
    const Operand& w = call.out[0];
    if (w.arena != Arena::totals) std::fill_n(memory.at<T>(w), w.size(), T{0});
    for (int unit = 0; unit < g.rows; ++unit) {
      const auto gather = [&](int slot, std::ptrdiff_t input) {
        memory.at<T>(w)[unit * w.stride + slot] +=
            dot(memory.at<T>(g) + unit * g.stride, memory.at<T>(x) + input * x.stride, x.width());
      };
      for_each_connection(memory.at<T>(sources) + unit * sources.stride, w.sites, x.rows, gather);
    }
  }

 private:
  template <class T>
  static T dot(const T* a, const T* b, int count) {
    Vector<T> lanes(T{0});
    int i = 0;
    for (; i + vector_size<T> <= count; i += vector_size<T>) {
      lanes =
          multiply_add(Vector<T>::load_unaligned(a + i), Vector<T>::load_unaligned(b + i), lanes);
    }
    Table<T, vector_size<T>> parts;
    lanes.store_unaligned(parts);
    T total = total_of(parts, vector_size<T>);
    for (; i < count; ++i) total += a[i] * b[i];
    return total;
  }
};

struct SparseAffine {
  // The bias may have no rows.
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& x, const Rows& w, const Rows& sources,
                     const Rows& bias) {
    std::vector<View> inputs{op.view(x), op.view(w), op.view(sources)};
    if (bias.rows > 0) inputs.push_back(op.view(bias, true));
    const Rows like{{w.rows, x.sites, x.lanes}, std::max({x.phase, w.phase, bias.phase})};
    return op.whole(
        op.record(&Interpreter::template primitive<SparseAffine>, std::move(inputs), like));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    constexpr int block = 4 * vector_size<T>;
    const int width = call.out[0].width();
    int lane = 0;
    for (; lane + block <= width; lane += block) run_lanes<T, Vector<T>, 4>(call, memory, lane);
    for (; lane < width; ++lane) run_lanes<T, T, 1>(call, memory, lane);
  }

  static void narrow(Call& call, int first) {
    for (std::size_t i = 1; i < call.in.size(); ++i) call.in[i].offset += first * call.in[i].stride;
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows g = at.seed();
    const Rows x = at.in(0);
    const Rows w = at.in(1);
    const View seed = op.view(g);
    const View sources = op.view(at.in(2));
    if (at.wants(0)) {
      at.add(0, op.whole(op.record(&Interpreter::template primitive<SparseScatter>,
                                   {seed, op.view(w), sources},
                                   {{x.rows, x.sites, x.lanes}, g.phase})));
    }
    if (at.wants(1)) {
      at.add(1, op.whole(op.record(&Interpreter::template primitive<SparseOuter>,
                                   {seed, op.view(x), sources}, {{w.rows, w.sites}, g.phase}, 0, 1,
                                   g.phase == Phase::sample)));
    }
    if (at.inputs() > 3) at.add(3, g);
  }

  static void emit(const Call& call, auto& c) {
    const std::string unit = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.real(), " sum = ", call.in.size() > 3 ? c.entry(call.in[3], unit) : "0", ";");
    c.open("for (int k = 0; k < ", call.in[1].sites, "; ++k)");
    c.line("const int input = (int)", c.entry(call.in[2], unit, "k"), ";");
    c.line("if (input >= ", call.in[0].rows, ") break;");
    c.line("sum += ", c.entry(call.in[1], unit, "k"), " * ", c.entry(call.in[0], "input", site),
           ";");
    c.close();
    c.line(c.entry(call.out[0], unit, site), " = sum;");
    c.close(2);
  }

 private:
  // `Count` vectors V, or one number, from `lane` on.
  template <class T, class V, int Count>
  static void run_lanes(const Call& call, const Memory& memory, int lane) {
    constexpr int size = sizeof(V) / sizeof(T);  // NOLINT(bugprone-sizeof-*)
    const Operand x = call.in[0];
    const Operand w = call.in[1];
    const Operand y = call.out[0];
    const std::ptrdiff_t source_stride = call.in[2].stride;
    const T* in = memory.at<T>(x) + lane;
    const T* weights = memory.at<T>(w);
    const T* sources = memory.at<T>(call.in[2]);
    const T* bias = call.in.size() > 3 ? memory.at<T>(call.in[3]) : nullptr;
    T* out = memory.at<T>(y) + lane;
    for (int unit = 0; unit < y.rows;
         ++unit, weights += w.stride, sources += source_stride, out += y.stride) {
      Table<V, Count> sum;
      LEFTINV_UNROLL for (int k = 0; k < Count; ++k) sum[k] =
          V(bias != nullptr ? bias[unit] : T{0});
      for_each_connection(sources, w.sites, x.rows, [&](int slot, std::ptrdiff_t input) {
        const T* from = in + input * x.stride;
        if constexpr (size == 1) {
          sum[0] += weights[slot] * *from;
        } else {
          LEFTINV_UNROLL for (int k = 0; k < Count; ++k) {
            sum[k] = multiply_add(V(weights[slot]), V::load_unaligned(from + k * size), sum[k]);
          }
        }
      });
      if constexpr (size == 1) {
        *out = sum[0];
      } else {
        LEFTINV_UNROLL for (int k = 0; k < Count; ++k) sum[k].store_unaligned(out + k * size);
      }
    }
  }
};

}  // namespace leftinv::detail::primitives
