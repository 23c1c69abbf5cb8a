// The x with x + V f(Ux + b) = y, where the second term is a contraction, by x <- y - V f(Ux + b).
// Each step is shorter than the last until rounding takes over, and there a sample stops.
// It passes no gradient back.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/cpu/compiled_loop.hpp"

namespace leftinv::detail::primitives {

template <int N, int Hidden, class Function>
struct Contraction {
  // The option is the number of steps that shrink an error by 1e-17 at the worst rate.
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& y, const Rows& u, const Rows& b, const Rows& v,
                     double rate) {
    const auto turns = static_cast<int>(std::min(2 + std::log(1e-17) / std::log(rate), 1e6));
    return op.whole(op.record(&Interpreter::template primitive<Contraction>,
                              {op.view(y), op.view(u), op.view(b), op.view(v)}, y, turns));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    constexpr int size = vector_size<T>;
    const Operand& in = call.in[0];
    const Operand& out = call.out[0];
    for (int first = 0; first < in.width(); first += size) {
      const int count = std::min(size, in.width() - first);
      std::array<Vector<T>, N> y;
      std::array<T, size> staged{};
      for (int i = 0; i < N; ++i) {
        std::copy_n(memory.at<T>(in) + i * in.stride + first, count, staged.data());
        y[i] = Vector<T>::load_unaligned(staged.data());
      }
      const std::array<Vector<T>, N> x = iterate<T>(call, memory, y);
      for (int i = 0; i < N; ++i) {
        x[i].store_unaligned(staged.data());
        std::copy_n(staged.data(), count, memory.at<T>(out) + i * out.stride + first);
      }
    }
  }

  template <class Interpreter>
  static void pull(Pullback& /*at*/) {}

  static void emit(const Call& call, auto& c) {
    const std::string site = c.loop("j", call.out[0].sites);
    const std::string x = c.entry(call.out[0], "i", site);
    const std::string y = c.entry(call.in[0], "i", site);
    const std::string each = "for (int i = 0; i < " + std::to_string(N) + "; ++i) ";
    c.line(c.real(), " next[", N, "], last = INFINITY;");
    c.line(each, x, " = ", y, ";");
    c.open("for (int turn = 0; turn < ", call.option, "; ++turn)");
    c.line(c.real(), " step = 0;");
    c.line(each, "next[i] = ", y, ";");
    c.open("for (int k = 0; k < ", Hidden, "; ++k)");
    c.line(c.real(), " t = ", c.entry(call.in[2], "k"), ";");
    c.line(each, "t += ", c.entry(call.in[1], "k", "i"), " * ", x, ";");
    c.line("t = ", c.template routine<Function>({"t"})[0], ";");
    c.line(each, "next[i] -= ", c.entry(call.in[3], "i", "k"), " * t;");
    c.close();
    c.line(each, "step += (next[i] - ", x, ") * (next[i] - ", x, ");");
    c.line("if (!(step < last || step == INFINITY)) break;");
    c.line(each, x, " = next[i];");
    c.line("last = step;");
    c.close(2);
  }

 private:
  template <class T>
  static std::array<Vector<T>, N> iterate(const Call& call, const Memory& memory,
                                          const std::array<Vector<T>, N>& y) {
    using V = Vector<T>;
    const auto entry = [&](int input, int row, int column) {
      return V(memory.at<T>(call.in[input])[row * call.in[input].stride + column]);
    };
    const V overflowed(std::numeric_limits<T>::infinity());
    std::array<V, N> x = y;
    V last = overflowed;  // the square of the last step's length
    for (int turn = 0; turn < call.option; ++turn) {
      std::array<V, N> next = y;
      for (int k = 0; k < Hidden; ++k) {
        V t = entry(2, k, 0);
        for (int i = 0; i < N; ++i) t += entry(1, k, i) * x[i];
        V active;
        KernelOf<Function>::evaluate(&t, &active);
        for (int i = 0; i < N; ++i) next[i] -= entry(3, i, k) * active;
      }
      V step(T{0});
      for (int i = 0; i < N; ++i) step += (next[i] - x[i]) * (next[i] - x[i]);
      const auto moves = (step < last) | (step == overflowed);
      if (!xsimd::any(moves)) break;
      for (int i = 0; i < N; ++i) x[i] = xsimd::select(moves, next[i], x[i]);
      last = xsimd::select(moves, step, last);
    }
    return x;
  }
};

}  // namespace leftinv::detail::primitives
