// Jacobian-vector products of a model or a composition, and the volume that its Jacobian spans.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "leftinv/model/net.hpp"
#include "leftinv/transforms/pushforward.hpp"
#include "leftinv/language/chain.hpp"
#include "leftinv/layers/inverse.hpp"
#include "leftinv/model/access.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

template <class F>
struct Fixed;

// (x, v, context) -> (f(x), J v), for the network F or for its inverse.
template <class F, class T, Direction Way>
LEFTINV_SETUP Ports record_tangent(Recording& recording, int lanes) {
  const Shape shape = shape_of(Way == Direction::forward ? input_space<F> : output_space<F>,
                               recording.grid(), lanes);
  const Rows x = recording.input(shape);
  const Rows v = recording.input(shape);
  const Rows context = recording.input({context_size<F>, 1, lanes});
  const Passes<F, Linearisation<T>> net(recording, context);
  const Rows y = net.template pass<Way>({recording, x}).values.list();
  recording.use(toolkit_of<Evaluation<T>>);
  return {{x, v, context}, {y, Pushforward(recording, recording.row(x, 0).value, v).tangent_of(y)}};
}

// The text of each stage of an evaluator of type F, in order.
template <class F, class T, bool Back>
struct StageTexts {
  static void add_to(std::vector<ProcedureText>& texts) {
    texts.push_back(&record_tangent<F, T, (Back ? Direction::inverse : Direction::forward)>);
  }
};
template <class A, class T, bool Back>
struct StageTexts<Inverse<Fixed<A>>, T, Back> : StageTexts<A, T, !Back> {};
template <class A, class B, class T, bool Back>
struct StageTexts<Chain<Fixed<A>, Fixed<B>>, T, Back> {
  static void add_to(std::vector<ProcedureText>& texts) {
    StageTexts<std::conditional_t<Back, B, A>, T, Back>::add_to(texts);
    StageTexts<std::conditional_t<Back, A, B>, T, Back>::add_to(texts);
  }
};

// The sum of the logarithms of the lengths that Gram-Schmidt leaves of `count` rows, which it
// overwrites. That is ln det(J'J) / 2 for the columns of J, without squaring the condition number.
inline double log_volume_of_rows(double* rows, int count, int width) {
  double total = 0;
  for (Index i = 0; i < count; ++i) {
    const Eigen::Map<Eigen::VectorXd> row(rows + i * width, width);
    const double square = row.squaredNorm();
    total += std::log(square) / 2;
    if (square == 0) break;
    for (Index j = i + 1; j < count; ++j) {
      double* const later = rows + j * width;
      add_to(later, row.data(), width,
             -row.dot(Eigen::Map<Eigen::VectorXd>(later, width)) / square);
    }
  }
  return total;
}

template <class T>
class Tangents {
 public:
  // For about `products` Jacobian-vector products at `points` points.
  template <class Evaluator>
  Tangents(const Evaluator& model, Index points, Index products) : manner_(Access::manner(model)) {
    if (manner_.context.rows == 1) {
      manner_.context.row_stride = 0;
    } else if (manner_.context.columns > 0 && manner_.context.rows != points) {
      fail("context: expected 1 or ", points, " rows, found ", manner_.context.rows);
    }
    std::vector<ProcedureText> texts;
    StageTexts<typename Evaluator::Type, T, false>::add_to(texts);
    for (const Stage<T>& stage : Access::stages(model)) {
      stages_.emplace_back(*stage.network, toolkit_of<Linearisation<T>>, texts[stages_.size()],
                           products);
      widths_.push_back(stage.extents(true).numbers());
    }
  }

  // Row i is J v_i at x_i.
  [[nodiscard]] Batch<T> push(const Samples<const T>& x, const Samples<const T>& v) const {
    return push(x, v, manner_.context);
  }

  // The columns of the Jacobians at `count` rows of x from `first`, as rows.
  [[nodiscard]] Batch<T> columns(const Samples<const T>& x, Index first, Index count) const {
    const Index n = x.columns;
    const auto repeated = [&](const Samples<const T>& from) {
      Batch<T> copies(count * n, from.columns);
      for (Index row = 0; row < copies.rows(); ++row) {
        for (Index i = 0; i < from.columns; ++i) copies(row, i) = from(first + row / n, i);
      }
      return copies;
    };
    const Batch<T> points = repeated(x);
    const Batch<T> context = repeated(manner_.context);
    Batch<T> axes = Batch<T>::Zero(count * n, n);
    for (Index row = 0; row < axes.rows(); ++row) axes(row, row % n) = 1;
    return push(rows_in(points), rows_in(axes).read_only(), rows_in(context));
  }

  [[gnu::noinline]] void log_volume(const Samples<const T>& x, T* out) const {
    const Index n = x.columns;
    const Index part = std::max<Index>(256 / n, 1);
    for_each_share(x.rows, manner_.threads, part, [&](Index first, Index count) {
      Batch<double> all = columns(x, first, count).template cast<double>();
      for (Index i = 0; i < count; ++i) {
        out[first + i] = static_cast<T>(
            log_volume_of_rows(&all(i * n, 0), static_cast<int>(n), static_cast<int>(all.cols())));
      }
    });
  }

 private:
  [[nodiscard]] Batch<T> push(Samples<const T> x, Samples<const T> v,
                              const Samples<const T>& context) const {
    Batch<T> values;
    Batch<T> tangents;
    for (std::size_t turn = 0; turn < stages_.size(); ++turn) {
      Batch<T> next(turn + 1 < stages_.size() ? x.rows : 0,
                    turn + 1 < stages_.size() ? widths_[turn] : 0);
      Batch<T> moved(x.rows, widths_[turn]);
      stages_[turn].run({x, v, context}, {rows_in(next), rows_in(moved)});
      values.swap(next);
      tangents.swap(moved);
      x = rows_in(values).read_only();
      v = rows_in(tangents).read_only();
    }
    return tangents;
  }

  Manner<T> manner_;
  std::vector<Procedure<T>> stages_;
  std::vector<Index> widths_;
};

}  // namespace leftinv::detail
