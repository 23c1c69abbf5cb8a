// ln det(I + DK(u)) for a dense kernel that is a contraction. Unlike evaluation, this allocates and
// factorises the whole derivative.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/base/derivative_limit.hpp"
#include "leftinv/cpu/least_squares.hpp"
#include "leftinv/runtime/primitives/pair_derivative.hpp"

namespace leftinv::detail::primitives {

// `room` is left with the matrix.
template <class T>
HouseholderQr<double> factorised_derivative(const Call& call, const Memory& memory, int lane,
                                            std::vector<T>& room) {
  const int n = call.in[0].rows * call.in[0].sites;
  require_small_derivative("log_det of a dense kernel", n);
  room.resize(static_cast<std::size_t>(n) * n);
  write_derivative(call, memory, lane, room.data());
  return {Strided<T>{room.data(), n}, n, n};
}

// d ln det J = tr(J^-1 dJ)
struct PairLogDetAdjoint {
  static constexpr const char* name = "pair_log_det_adjoint";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const int n = call.in[0].rows * call.in[0].sites;
    std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
    std::vector<T> room;
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      HouseholderQr<double> factors = factorised_derivative(call, memory, lane, room);
      factors.write_transposed_inverse(Strided<T>{room.data(), n});
      for (T& entry : room) entry *= memory.at<T>(call.in.back())[lane];
      pull_derivative<T>(call, memory, lane, room.data(), n);
    }
  }
};

struct PairLogDet {
  static constexpr const char* name = "pair_log_det";

  // C code cannot allocate, so there the rows after the first hold the matrix.
  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows u = in.in(0);
    const int n = u.rows * u.sites;
    const int room = op.is_for_c && n <= most_dense_unknowns ? n * n : 0;
    return op.rows_of({record_pairs(op, name, in, {1 + room, 1, u.lanes}), 0, 1, 1});
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    std::vector<T> room;
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      memory.at<T>(call.out[0])[lane] =
          static_cast<T>(factorised_derivative(call, memory, lane, room).log_det());
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, PairLogDetAdjoint::name, at.in(0), at.seed()));
  }

  // The gradient, which the adjoint gives at a seed of 1, times the tangents.
  LEFTINV_SETUP static void push(Pushforward& at) {
    Builder& op = at.op();
    const Rows u = at.in(0);
    const Rows one = op.broadcast(op.scalar(1), at.out());
    const int gradient =
        record_adjoint(at, PairLogDetAdjoint::name, u, one, [&](int k) { return at.moves(k); });
    std::vector<Rows> terms;
    for (int k = 0; k < at.inputs(); ++k) {
      if (!at.moves(k)) continue;
      const std::array factors{op.rows_of(cotangent_in(gradient, u, at.in(k), k)), at.tangent(k)};
      terms.push_back(op.whole(op.map(tape_function<Operation<Op::multiply>>(), factors)));
    }
    at.add(op.sum(terms, {1, 1, u.lanes}));
  }

  // The matrix is diagonally dominant, so elimination needs no pivoting.
  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Operand& u = call.in[0];
    const int n = u.rows * u.sites;
    const std::string total = c.entry(call.out[0], "0");
    if (n > most_dense_unknowns) return c.line(total, " = NAN;");
    const auto J = [&](std::initializer_list<std::pair<std::string, std::ptrdiff_t>> terms) {
      return c.filled("s[%0 + %1]", {std::to_string(call.out[0].offset + 1), c.index(terms)});
    };
    c.open();
    c.line("for (long k = 0; k < ", n * n, "; ++k) ", J({{"k", 1}}), " = k % ", n + 1, " == 0;");
    open_targets(u, c);
    emit_pairs(
        call, slope_of(*call.function), u, c, [&](const std::string& b, const std::string& term) {
          c.line(J({{"a", u.sites * n}, {"i", n}, {b, u.sites}, {"j", 1}}), " += ", term, ";");
        });
    c.close(2);
    c.line(total, " = 0;");
    c.open("for (long k = 0; k < ", n, "; ++k)");
    c.line(total, " += log", c.suffix(), "(", J({{"k", n + 1}}), ");");
    c.open("for (long i = k + 1; i < ", n, "; ++i)");
    c.line("const ", c.real(), " ratio = ", J({{"i", n}, {"k", 1}}), " / ", J({{"k", n + 1}}), ";");
    c.line("for (long j = k + 1; j < ", n, "; ++j) ", J({{"i", n}, {"j", 1}}), " -= ratio * ",
           J({{"k", n}, {"j", 1}}), ";");
    c.close(3);
  }
};

}  // namespace leftinv::detail::primitives
