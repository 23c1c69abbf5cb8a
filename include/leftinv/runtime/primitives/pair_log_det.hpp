// ln det(I + DK(u)) for a dense kernel that is a contraction. Unlike evaluation, this allocates and
// factorises the whole derivative.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <string>

#include "leftinv/base/derivative_limit.hpp"
#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

template <class T, class Matrix = Eigen::MatrixXd>
Eigen::PartialPivLU<Matrix> factorised_derivative(const Call& call, const Memory& memory, int lane,
                                                  const PairFunction<T>& slope) {
  const int n = call.in[0].rows * call.in[0].sites;
  require_small_derivative("log_det of a dense kernel", n);
  Matrix J = Matrix::Identity(n, n);
  Pairs<T>(call, memory, lane, slope, {call.in[0], memory, lane})
      .each_slope([&](int row, int column, T term) { J(row, column) += term; });
  return Eigen::PartialPivLU<Matrix>(J);
}

// d ln det J = tr(J^-1 dJ)
template <class T>
void pull_log_det(const Call& call, const Memory& memory, const PairFunction<T>& slope,
                  const PairFunction<T>& adjoint) {
  const int nodes = call.in[0].sites;
  std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
  for (int lane = 0; lane < call.out[0].lanes; ++lane) {
    const T seed = Sheet<T>(call.in.back(), memory, lane)(0, 0);
    const auto inverse = factorised_derivative(call, memory, lane, slope).inverse().eval();
    const auto seed_of_pair = [&](int a, int b, int i, int j) {
      return seed * inverse(b * nodes + j, a * nodes + i);
    };
    Pairs<T>(call, memory, lane, adjoint, {call.in[0], memory, lane})
        .pull(seed_of_pair, true, {call.out[0], memory, lane});
  }
}

template <class F>
struct PairLogDetAdjoint : NotDifferentiated {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    pull_log_det(call, memory, pair_function<T, F, SourceSlope<F>>,
                 pair_function<T, F, Adjoint<SourceSlope<F>>>);
  }
};

template <class F>
struct PairLogDet {
  // C code cannot allocate, so there the rows after the first hold the matrix.
  template <class Interpreter>
  static Rows record(Builder& op, int terms, const Rows& u, const auto&... others) {
    const Primitive* primitive = &Interpreter::template primitive<PairLogDet>;
    const int n = u.rows * u.sites;
    const int room = primitive->emit != nullptr && n <= most_dense_unknowns ? n * n : 0;
    const int value = op.record(primitive, pair_operands(op, terms, {u, others...}),
                                {{1 + room, 1, u.lanes}, like_field(u).phase});
    return op.rows_of({value, 0, 1, 1});
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      const auto lu =
          factorised_derivative(call, memory, lane, pair_function<T, F, SourceSlope<F>>);
      double total = 0;
      for (Eigen::Index i = 0; i < lu.rows(); ++i) total += std::log(std::abs(lu.matrixLU()(i, i)));
      memory.at<T>(call.out[0])[lane] = static_cast<T>(total);
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, &Interpreter::template primitive<PairLogDetAdjoint<F>>, at.in(0),
                         at.seed()));
  }

  // The matrix is diagonally dominant, so elimination needs no pivoting.
  static void emit(const Call& call, auto& c) {
    const Operand& u = call.in[0];
    const int n = u.rows * u.sites;
    const std::string total = c.entry(call.out[0], "0");
    if (n > most_dense_unknowns) return c.line(total, " = NAN;");
    c.open();
    c.line(c.real(), " *const J = &", total, " + 1;");
    c.line("for (long k = 0; k < ", n * n, "; ++k) J[k] = k % ", n + 1, " == 0;");
    open_targets(u, c);
    emit_pairs<F, SourceSlope<F>>(call, u, c, [&](const std::string& b, const std::string& term) {
      c.line("J[", c.index({{"a", u.sites * n}, {"i", n}, {b, u.sites}, {"j", 1}}), "] += ", term,
             ";");
    });
    c.close(2);
    c.line(total, " = 0;");
    c.open("for (long k = 0; k < ", n, "; ++k)");
    c.line(total, " += log", c.suffix(), "(J[k * ", n + 1, "]);");
    c.open("for (long i = k + 1; i < ", n, "; ++i)");
    c.line("const ", c.real(), " ratio = J[i * ", n, " + k] / J[k * ", n + 1, "];");
    c.line("for (long j = k + 1; j < ", n, "; ++j) J[i * ", n, " + j] -= ratio * J[k * ", n,
           " + j];");
    c.close(3);
  }
};

}  // namespace leftinv::detail::primitives
