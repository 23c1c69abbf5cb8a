// The spectral norm of the Jacobian J of an inverse, at each row. J'u comes from reverse mode,
// which every primitive has. With few columns that gives all of J. With more, power iteration finds
// a u that J' stretches most; J v is then a difference quotient, which only steers the search.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/base/size.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

template <class T>
class Amplification {
 public:
  LEFTINV_SETUP Amplification(const Route<T>& route, std::span<const Stage<T>> stages,
                              const Manner<T>& manner, const Samples<const T>& y,
                              const Samples<const T>& x)
      : route_(route), context_(context_for<T>(manner.context, y.rows)), y_(y), x_(x) {
    Samples<const T> values = y;
    for (std::size_t turn = stages.size(); turn-- > 0;) {
      const Stage<T>& stage = stages[turn];
      const auto text = [&](Tracer& tracer) -> Ports {
        const auto input = [&](const Space& space) {
          return tracer.input(space.channels, sites_of(space, stage.network->grid()));
        };
        const Handle from = input(stage.output_space());
        const Handle u = input(stage.input_space());
        const Handle to = tracer.ask(stage.network_task(Task::inverse), from).first;
        const std::array both{to, u};
        const Handle product = tracer.call("map", both, {}, {&trace_of<Operation<Op::multiply>>});
        return {{from, u}, {to, tracer.gradient(tracer.call("sum", {&product, 1}, {}, {}), from)}};
      };
      Step& step = steps_.emplace_back(
          Step{{*stage.network, text, y.rows}, values, Matrix(y.rows, stage.input().numbers())});
      if (turn > 0)
        step.procedure.run({values, step.result.view(), context_}, {step.result.room(), {}});
      values = step.result.view();
    }
  }

  [[nodiscard]] std::vector<double> of_rows() const {
    std::vector<double> norms = x_.columns <= most_exact ? from_all_columns() : by_iteration();
    for (Index row = 0; row < y_.rows; ++row) {
      if (!is_finite(norms[row]) || !is_finite(length_of(x_, row)))
        norms[row] = std::numeric_limits<double>::infinity();
    }
    return norms;
  }

 private:
  static constexpr Index most_exact = 8;  // up to this many columns, all of J is computed
  static constexpr int iterations = 8;

  struct Matrix {
    Index rows;
    Index columns;
    std::vector<T> numbers;

    Matrix(Index count, Index width) : rows(count), columns(width), numbers(count * width) {}
    Samples<T> room() { return {numbers.data(), rows, columns, columns}; }
    [[nodiscard]] Samples<const T> view() const { return {numbers.data(), rows, columns, columns}; }
  };
  struct Step {
    Procedure<T> procedure;
    Samples<const T> from;
    Matrix result;
  };

  static double length_of(const Samples<const T>& rows, Index row) {
    return size_of(rows.columns, [&](Index i) { return double{rows(row, i)}; }).length;
  }

  // Row by row, J'u.
  [[nodiscard]] Matrix pulled(Matrix u) const {
    for (std::size_t turn = steps_.size(); turn-- > 0;) {
      const Step& step = steps_[turn];
      Matrix before(y_.rows, step.from.columns);
      step.procedure.run({step.from, u.view(), context_}, {{}, before.room()});
      u = std::move(before);
    }
    return u;
  }

  // The greatest eigenvalue of G = J J' is the limit of tr(G^p)^(1/p). So G is squared repeatedly,
  // and divided by its trace each time to stay in range.
  [[nodiscard]] std::vector<double> from_all_columns() const {
    const Index n = x_.columns;
    std::vector<Matrix> rows_of_j;
    for (Index i = 0; i < n; ++i) {
      Matrix axis(y_.rows, n);
      for (Index row = 0; row < y_.rows; ++row) axis.room()(row, i) = 1;
      rows_of_j.push_back(pulled(std::move(axis)));
    }
    std::vector<double> norms(y_.rows);
    std::vector<double> power(n * n);
    std::vector<double> square(n * n);
    for (Index row = 0; row < y_.rows; ++row) {
      for (const Matrix& each : rows_of_j)
        norms[row] = std::max(norms[row], length_of(each.view(), row));
      if (norms[row] == 0 || !is_finite(norms[row])) continue;
      for (Index k = 0; k < n * n; ++k) {
        power[k] = 0;
        for (Index c = 0; c < y_.columns; ++c)
          power[k] += rows_of_j[k / n].view()(row, c) / norms[row] *
                      (rows_of_j[k % n].view()(row, c) / norms[row]);
      }
      for (int root = 2; root <= 4096; root *= 2) {
        double trace = 0;
        for (Index i = 0; i < n; ++i) trace += power[i * (n + 1)];
        norms[row] *= std::pow(trace, 1.0 / root);
        for (Index k = 0; k < n * n; ++k) {
          const double* const left = &power[k / n * n];
          square[k] = std::inner_product(left, left + n, &power[k % n * n], 0.0) / (trace * trace);
        }
        power.swap(square);
      }
    }
    return norms;
  }

  [[nodiscard]] std::vector<double> by_iteration() const {
    std::vector<double> norms(y_.rows);
    Random random(Seed{1});
    Matrix u(y_.rows, x_.columns);
    for (Index i = 0; i < u.columns; ++i) {
      const auto entry = static_cast<T>(random.normal());
      for (Index row = 0; row < u.rows; ++row) u.room()(row, i) = entry;
    }
    Matrix moved(y_.rows, y_.columns);
    Matrix found(y_.rows, x_.columns);
    for (int turn = 0;; ++turn) {
      for (Index row = 0; row < u.rows; ++row) {
        const double length = length_of(u.view(), row);
        for (Index i = 0; i < u.columns; ++i) u.room()(row, i) /= static_cast<T>(length);
      }
      const Matrix v = pulled(u);
      for (Index row = 0; row < u.rows; ++row) {
        const double length = length_of(v.view(), row);
        norms[row] = std::max(norms[row], length);
        // The step is well above the rounding of y, and moves x well above its own.
        const double step = std::sqrt(std::numeric_limits<T>::epsilon()) *
                            std::max(length_of(y_, row) / 16, (1e-3 + length_of(x_, row)) / length);
        for (Index i = 0; i < v.columns; ++i)
          moved.room()(row, i) = y_(row, i) + static_cast<T>(step / length * v.view()(row, i));
      }
      if (turn == iterations) return norms;
      route_.run(Task::inverse, moved.view(), found.room());
      for (Index row = 0; row < u.rows; ++row) {
        for (Index i = 0; i < u.columns; ++i) found.room()(row, i) -= x_(row, i);
        const double length = length_of(found.view(), row);
        if (length > 0 && is_finite(length))
          std::copy_n(&found.room()(row, 0), u.columns, &u.room()(row, 0));
      }
    }
  }

  const Route<T>& route_;
  Samples<const T> context_;
  Samples<const T> y_;
  Samples<const T> x_;
  std::vector<Step> steps_;  // from y to x
};

}  // namespace leftinv::detail
