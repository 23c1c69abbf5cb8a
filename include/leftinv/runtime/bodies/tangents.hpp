// Jacobian-vector products of a model or a composition, and the volume that its Jacobian spans.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "leftinv/base/team.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

// The sum of the logarithms of the lengths that Gram-Schmidt leaves of `count` rows, which it
// overwrites. That is ln det(J'J) / 2 for the columns of J, without squaring the condition number.
inline double log_volume_of_rows(double* rows, int count, int width) {
  double total = 0;
  for (Index i = 0; i < count; ++i) {
    const double* const row = rows + i * width;
    const double square = std::transform_reduce(row, row + width, row, 0.0);
    total += std::log(square) / 2;
    if (square == 0) break;
    for (Index j = i + 1; j < count; ++j) {
      double* const later = rows + j * width;
      add_to(later, row, width, -std::transform_reduce(row, row + width, later, 0.0) / square);
    }
  }
  return total;
}

template <class T>
class Tangents {
 public:
  // For about `products` Jacobian-vector products at `points` points.
  LEFTINV_SETUP Tangents(std::span<const Stage<T>> stages, const Manner<T>& manner, Index points,
                         Index products)
      : context_(context_for<T>(manner.context, points)) {
    for (const Stage<T>& stage : stages) {
      const auto text = [&](Tracer& tracer) -> Ports {
        const Space& space = stage.input_space();
        const int sites = sites_of(space, stage.network->grid());
        const Handle x = tracer.input(space.channels, sites);
        const Handle v = tracer.input(space.channels, sites);
        const Handle y = tracer.ask(stage.network_task(Task::forward), x).first;
        return {{x, v}, {y, tracer.tangent(y, x, v)}};
      };
      stages_.emplace_back(*stage.network, text, products);
      widths_.push_back(stage.output().numbers());
    }
  }

  [[nodiscard]] Index width() const { return widths_.back(); }

  void push(const Samples<const T>& x, const Samples<const T>& v, T* out) const {
    push(x, v, context_, out);
  }

  // The columns of the Jacobians at `count` rows of x from `first`, as rows.
  void columns(const Samples<const T>& x, Index first, Index count, T* out) const {
    const Index n = x.columns;
    const Index rows = count * n;
    const auto repeated = [&](const Samples<const T>& from) {
      std::vector<T> copies(rows * from.columns);
      for (Index row = 0; row < rows; ++row) {
        for (Index i = 0; i < from.columns; ++i)
          copies[row * from.columns + i] = from(first + row / n, i);
      }
      return copies;
    };
    const std::vector<T> points = repeated(x);
    const std::vector<T> context = repeated(context_);
    std::vector<T> axes(rows * n);
    for (Index row = 0; row < rows; ++row) axes[row * n + row % n] = 1;
    push({points.data(), rows, n, n}, {axes.data(), rows, n, n},
         {context.data(), rows, context_.columns, context_.columns}, out);
  }

 private:
  void push(Samples<const T> x, Samples<const T> v, const Samples<const T>& context, T* out) const {
    std::vector<T> both;  // the values after a stage, and then their tangents
    for (std::size_t turn = 0; turn + 1 < stages_.size(); ++turn) {
      const Index width = widths_[turn];
      std::vector<T> next(2 * x.rows * width);
      const Samples<T> values{next.data(), x.rows, width, width};
      const Samples<T> tangents{next.data() + x.rows * width, x.rows, width, width};
      stages_[turn].run({x, v, context}, {values, tangents});
      both.swap(next);
      x = values.read_only();
      v = tangents.read_only();
    }
    stages_.back().run({x, v, context}, {{}, {out, x.rows, width(), width()}});
  }

  Samples<const T> context_;
  std::vector<Procedure<T>> stages_;
  std::vector<Index> widths_;
};

template <class T>
void Route<T>::push_forward(const Samples<const T>& x, const Samples<const T>& v, T* out) const {
  Tangents<T>(stages_, manner_, x.rows, x.rows).push(x, v, out);
}

template <class T>
void Route<T>::jacobian_columns(const Samples<const T>& x, T* out) const {
  Tangents<T>(stages_, manner_, 1, x.columns).columns(x, 0, 1, out);
}

template <class T>
void Route<T>::log_volume(const Samples<const T>& x, T* out) const {
  const Index n = x.columns;
  const Tangents<T> tangents(stages_, manner_, x.rows, x.rows * n);
  const Index each = n * tangents.width();
  for_each_share(x.rows, manner_.threads, std::max<Index>(256 / n, 1),
                 [&](Index first, Index count) {
                   std::vector<T> columns(count * each);
                   tangents.columns(x, first, count, columns.data());
                   std::vector<double> all(columns.begin(), columns.end());
                   for (Index i = 0; i < count; ++i) {
                     out[first + i] = static_cast<T>(log_volume_of_rows(
                         &all[i * each], static_cast<int>(n), static_cast<int>(tangents.width())));
                   }
                 });
}

}  // namespace leftinv::detail
