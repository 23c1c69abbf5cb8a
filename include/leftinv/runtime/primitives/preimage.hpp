// The x with relu(Wx + b) = y, for injective weights that are known during compilation, or NaN
// where it is not found. This is the convex Newton method of certify/inverse.hpp at a fixed size:
// it allocates nothing, and can be written as C. It works in double, on rows scaled to unit size.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail::primitives {

template <auto weights>
struct Preimage {
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& y) {
    return op.whole(op.record(&Interpreter::template primitive<Preimage>, {op.view(y)},
                              {{n, y.sites, y.lanes}, y.phase}));
  }

  // With a second input it is the adjoint: from x and its cotangent to that of y.
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    for (int column = 0; column < call.out[0].width(); ++column) {
      const auto load = [&](int input, auto numbers) {
        const T* from = memory.at<T>(call.in[input]) + column;
        for (int i = 0; i < std::ssize(numbers); ++i) numbers[i] = from[i * call.in[input].stride];
        return numbers;
      };
      const auto store = [&](const auto& numbers) {
        T* to = memory.at<T>(call.out[0]) + column;
        for (int i = 0; i < std::ssize(numbers); ++i)
          to[i * call.out[0].stride] = static_cast<T>(numbers[i]);
      };
      if (call.in.size() == 1) {
        store(minimise(load(0, Output{})));
      } else {
        store(adjoint(load(0, Input{}), load(1, Input{}), 16 * std::numeric_limits<T>::epsilon()));
      }
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    at.add(0, op.whole(op.record(&Interpreter::template primitive<Preimage>,
                                 {op.view(at.out()), op.view(at.seed())}, at.in(0))));
  }

  static void emit(const Call& call, auto& c) {
    const auto each = [](const std::string& index, int count) {
      return "for (int " + index + " = 0; " + index + " < " + std::to_string(count) + "; ++" +
             index + ") ";
    };
    const std::string site = c.loop("site", call.out[0].sites);
    c.array("static const double a[" + std::to_string(m) + "][" + std::to_string(n + 2) + "]",
            rows_as_c());
    c.line("double at[", n, "] = {0}, goal[", m, "], t[", m, "], slack[", m, "], d[", m, "];");
    c.line("int settled = 0;");
    c.line(each("j", m), "goal[j] = a[j][", n + 1, "] * (double)", c.entry(call.in[0], "j", site),
           ";");
    c.open("for (int turn = 0; turn < ", most_turns, " && settled < 2; ++turn)");
    c.line("double h[", n, "][", n + 1, "] = {{0}}, length = 2, slope = 1;");
    c.open("for (int j = 0; j < ", m, "; ++j)");
    c.line("t[j] = a[j][", n, "];");
    c.line("slack[j] = ", exactly(rounding), " * fabs(t[j]);");
    c.line(each("i", n), "t[j] += a[j][i] * at[i];");
    c.line(each("i", n), "slack[j] += ", exactly(rounding), " * fabs(a[j][i] * at[i]);");
    c.line(each("i", n), "h[i][", n, "] += a[j][i] * (goal[j] - fmax(t[j], 0.0));");
    c.line("if (t[j] >= -slack[j]) ", each("i", n), each("k", n), "h[i][k] += a[j][i] * a[j][k];");
    c.close();
    c.line(each("p", n), each("i", n), "for (int k = p + 1; i != p && k <= ", n, "; ++k)");
    c.line("  h[i][k] -= h[i][p] / h[p][p] * h[p][k];");
    c.line(each("i", n), "h[i][", n, "] /= h[i][i];");
    c.line("++settled;");
    c.open("for (int j = 0; j < ", m, "; ++j)");
    c.line("d[j] = 0;");
    c.line(each("i", n), "d[j] += a[j][i] * h[i][", n, "];");
    c.line("if (!(t[j] >= -slack[j] ? t[j] + d[j] >= -2 * slack[j] : t[j] + d[j] <= slack[j]))");
    c.line("  settled = 0;");
    c.close();
    c.open("while (slope > 0 && length > ", exactly(shortest), ")");
    c.line("length /= 2;");
    c.line("slope = 0;");
    c.line("if (settled == 0) ", each("j", m),
           "slope += d[j] * (fmax(t[j] + length * d[j], 0.0) - goal[j]);");
    c.close();
    c.line("if (length <= ", exactly(shortest), ") settled = 2;");
    c.line(each("i", n), "at[i] += length * h[i][", n, "];");
    c.close();
    c.line(each("i", n), c.entry(call.out[0], "i", site), " = settled == 2 ? (", c.real(),
           ")at[i] : NAN;");
    c.close();
  }

 private:
  static constexpr int m = weights.outputs;
  static constexpr int n = weights.inputs;
  static constexpr int most_turns = 200;
  static constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
  static constexpr double shortest = 0x1p-60;  // a step this short means that only noise is left
  using Input = std::array<double, n>;
  using Output = std::array<double, m>;

  // (w, b, 1) times a power of two.
  static constexpr auto rows = [] {
    std::array<std::array<double, n + 2>, m> scaled{};
    for (int j = 0; j < m; ++j) {
      double size = 0;
      for (const double w : weights.W[j]) size = std::max({size, w, -w});
      if (size == 0) continue;
      double scale = 1;
      while (size * scale > 2) scale /= 2;
      while (size * scale < 1 && scale < 0x1p1000) scale *= 2;
      for (int i = 0; i < n; ++i) scaled[j][i] = scale * weights.W[j][i];
      scaled[j][n] = scale * weights.b[j];
      scaled[j][n + 1] = scale;
    }
    return scaled;
  }();

  // A row counts as active unless rounding cannot explain its sign.
  struct Cell {
    Output t{};
    Output slack{};

    Cell(const Input& x, double error) {
      for (int j = 0; j < m; ++j) {
        t[j] = rows[j][n];
        slack[j] = error * std::abs(t[j]);
        for (int i = 0; i < n; ++i) {
          t[j] += rows[j][i] * x[i];
          slack[j] += error * std::abs(rows[j][i] * x[i]);
        }
      }
    }
    [[nodiscard]] bool active(int j) const { return t[j] >= -slack[j]; }

    [[nodiscard]] bool holds_step(const Output& d) const {
      bool holds = true;
      for (int j = 0; j < m; ++j) {
        holds &= active(j) ? t[j] + d[j] >= -2 * slack[j] : t[j] + d[j] <= slack[j];
      }
      return holds;
    }

    // (A'A)^-1 r for the active rows A.
    [[nodiscard]] Input solve(Input r) const {
      std::array<Input, n> h{};
      for (int j = 0; j < m; ++j) {
        for (int k = 0; active(j) && k < n * n; ++k)
          h[k / n][k % n] += rows[j][k / n] * rows[j][k % n];
      }
      for (int p = 0; p < n; ++p) {
        for (int i = 0; i < n; ++i) {
          if (i == p) continue;
          const double factor = h[i][p] / h[p][p];
          for (int k = p + 1; k < n; ++k) h[i][k] -= factor * h[p][k];
          r[i] -= factor * r[p];
        }
      }
      for (int i = 0; i < n; ++i) r[i] /= h[i][i];
      return r;
    }
  };

  static Output times_rows(const Input& x) {
    Output product{};
    for (int k = 0; k < m * n; ++k) product[k / n] += rows[k / n][k % n] * x[k % n];
    return product;
  }

  // Halves the step until the convex function still falls at its end.
  static double length_of(const Output& t, const Output& d, const Output& y) {
    double length = 2;
    for (double slope = 1; slope > 0 && length > shortest;) {
      length /= 2;
      slope = 0;
      for (int j = 0; j < m; ++j) slope += d[j] * (std::max(t[j] + length * d[j], 0.0) - y[j]);
    }
    return length;
  }

  // A step within one cell ends at the minimum, and a second removes its rounding error.
  static Input minimise(Output y) {
    for (int j = 0; j < m; ++j) y[j] *= rows[j][n + 1];
    Input x{};
    int settled = 0;
    for (int turn = 0; turn < most_turns && settled < 2; ++turn) {
      const Cell cell(x, rounding);
      Input downhill{};
      for (int j = 0; j < m; ++j) {
        for (int i = 0; i < n; ++i) downhill[i] += rows[j][i] * (y[j] - std::max(cell.t[j], 0.0));
      }
      const Input step = cell.solve(downhill);
      const Output d = times_rows(step);
      settled = cell.holds_step(d) ? settled + 1 : 0;
      const double length = settled > 0 ? 1 : length_of(cell.t, d, y);
      if (length <= shortest) settled = 2;
      for (int i = 0; i < n; ++i) x[i] += length * step[i];
    }
    if (settled < 2) x.fill(std::numeric_limits<double>::quiet_NaN());
    return x;
  }

  // W'(relu(Wx + b) - y) = 0 gives dx = (A'A)^-1 W' dy.
  static Output adjoint(const Input& x, const Input& seed, double error) {
    Output result = times_rows(Cell(x, error).solve(seed));
    for (int j = 0; j < m; ++j) result[j] *= rows[j][n + 1];
    return result;
  }

  static std::string exactly(double number) { return CText(false).number(number); }

  static std::vector<std::string> rows_as_c() {
    std::vector<std::string> texts;
    for (const auto& row : rows) {
      std::string& text = texts.emplace_back();
      for (const double number : row) text += (text.empty() ? "{" : ", ") + exactly(number);
      text += "}";
    }
    return texts;
  }
};

}  // namespace leftinv::detail::primitives
