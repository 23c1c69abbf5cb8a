// Records primitives on lists of rows. Slicing, joining, reordering and padding only edit such a
// list; numbers move when an instruction needs rows that are not evenly spaced.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/base/error.hpp"

namespace leftinv::detail {

struct Row {
  int value = nothing;
  int index = 0;
};

// A list of rows in a builder's pool.
struct Rows : Shape {
  Phase phase = Phase::fixed;
  std::size_t start = 0;
};

// The primitives that any recording may need.
struct Toolkit {
  const Primitive* affine;
  const Primitive* gather;
  const Primitive* broadcast;
  const Primitive* sum;
  const Primitive* transpose;
  const Primitive* add;
  const Primitive* subtract;
};

// Options of the affine and transpose primitives.
inline constexpr int matrix_transposed = 1;
inline constexpr int lanes_become_rows = 1;

class Builder {
 public:
  explicit Builder(const Toolkit& toolkit) : toolkit_(toolkit) {}

  Graph& graph() { return graph_; }
  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }
  void use(const Toolkit& toolkit) { toolkit_ = toolkit; }
  // The layer that later instructions belong to. Returns the one before.
  int enter(int layer) { return std::exchange(layer_, layer); }

  [[nodiscard]] Row row(const Rows& x, int index) const { return pool_[x.start + index]; }

  LEFTINV_SETUP Rows listing(const std::vector<Row>& rows, Rows like) {
    like.rows = static_cast<int>(rows.size());
    like.start = pool_.size();
    for (const Row& next : rows) pool_.push_back(next);
    return like;
  }

  LEFTINV_SETUP Rows rows_of(const View& view) {
    Rows result{{view.rows}, Phase::fixed, pool_.size()};
    if (view.value != nothing) {
      const Value& value = graph_.value(view.value);
      result = {{view.rows, value.shape.sites, value.shape.lanes}, value.phase, pool_.size()};
    }
    for (int i = 0; i < view.rows; ++i) pool_.push_back({view.value, view.first + i * view.step});
    return result;
  }
  Rows whole(int value) { return rows_of({value, 0, 1, graph_.value(value).shape.rows}); }

  LEFTINV_SETUP Rows scalar(double number) { return whole(graph_.constant({1}, {number})); }

  // An index of `nothing` gives a row of zeros.
  LEFTINV_SETUP Rows pick(const Rows& x, std::span<const int> indices) {
    std::vector<Row> rows;
    for (const int index : indices) {
      if (index < nothing || index >= x.rows) {
        fail("expected a channel below ", x.rows, ", found ", index);
      }
      rows.push_back(index == nothing ? Row{} : row(x, index));
    }
    return listing(rows, x);
  }

  // Rows first, first + step, ..., then zeros up to `total` rows.
  LEFTINV_SETUP Rows stride(const Rows& x, int first, int step, int count, int total = 0) {
    if (count < 0 || (count > 0 && first < 0)) {
      fail("expected a slice within ", x.rows, " channels, found ", count, " from ", first);
    }
    std::vector<int> indices(std::max(count, total), nothing);
    for (int i = 0; i < count; ++i) indices[i] = first + i * step;
    return pick(x, indices);
  }

  LEFTINV_SETUP Rows concat(const Rows& a, const Rows& b) {
    Rows like = joined(a, b);
    std::vector<Row> rows;
    for (const Rows& part : {a, b}) {
      like.rows = part.rows;
      const Rows full = part.rows == 0 ? part : broadcast(part, like);
      for (int i = 0; i < full.rows; ++i) rows.push_back(row(full, i));
    }
    return listing(rows, like);
  }

  // The rows as one view, after a copy if need be. With `dense`, its step is 1.
  LEFTINV_SETUP View view(const Rows& x, bool dense = false) {
    if (x.rows == 0) fail("expected at least one channel, found none");
    std::vector<View> runs;
    for (int i = 0; i < x.rows; ++i) {
      if (runs.empty() || !extend(runs.back(), row(x, i))) {
        runs.push_back({row(x, i).value, row(x, i).index, 1, 1});
      }
    }
    if (runs.size() == 1 && runs[0].value != nothing && (!dense || runs[0].step == 1)) {
      return runs[0];
    }
    return {record(toolkit_.gather, std::move(runs), x), 0, 1, x.rows};
  }

  // The first output of an instruction whose outputs are shaped and timed like `like`.
  LEFTINV_SETUP int record(const Primitive* primitive, std::vector<View> inputs, const Rows& like,
                           int option = 0, int outputs = 1, bool is_total = false) {
    return graph_.record({primitive, std::move(inputs), option, like.phase, 0, outputs, layer_},
                         like, is_total);
  }

  // The shape and phase of a result that combines a and b entry by entry.
  static Rows joined(const Rows& a, const Rows& b) {
    return {{std::max(a.rows, b.rows), std::max(a.sites, b.sites), std::max(a.lanes, b.lanes)},
            std::max(a.phase, b.phase)};
  }

  // Repeats a single row, site or lane. With `lazily`, one number a row is left for a map to
  // spread.
  LEFTINV_SETUP Rows broadcast(Rows x, const Rows& like, bool lazily = false) {
    if ((x.rows != like.rows && x.rows != 1) || (x.sites != like.sites && x.sites != 1)) {
      fail("expected ", like.rows, " channels at ", like.sites, " sites, found ", x.rows, " at ",
           x.sites);
    }
    const bool per_sample = like.phase == Phase::sample && x.phase != Phase::sample;
    if (lazily ? x.width() != 1 && x.width() != like.width()
               : per_sample || x.width() != like.width()) {
      const Rows wide{{x.rows, like.sites, like.lanes}, like.phase};
      x = whole(record(toolkit_.broadcast, {view(x)}, wide));
    }
    return x.rows == like.rows ? x : stride(x, 0, 0, like.rows);
  }

  // `reads[i]` tells whether the map looks at input i. Returns its first output.
  LEFTINV_SETUP int map(const Primitive* primitive, std::span<const Rows> inputs, const bool* reads,
                        int outputs = 1) {
    Rows like = inputs[0];
    for (const Rows& input : inputs) like = joined(like, input);
    std::vector<View> views;
    for (const Rows& input : inputs) {
      const bool read = reads == nullptr || reads[views.size()];
      views.push_back(read ? view(broadcast(input, like, true)) : View{.rows = like.rows});
    }
    return record(primitive, std::move(views), like, 0, outputs);
  }
  Rows add(const Rows& a, const Rows& b) { return binary(toolkit_.add, a, b); }
  Rows subtract(const Rows& a, const Rows& b) { return binary(toolkit_.subtract, a, b); }

  // W x + bias or W' x + bias, where all samples share W and the optional bias.
  LEFTINV_SETUP Rows affine(Rows w, const Rows& x, const Rows* bias = nullptr, int option = 0) {
    if (option != matrix_transposed && x.width() == 1) {
      w = transpose(w);  // a single column is multiplied with lanes across the outputs
      option = matrix_transposed;
    }
    const bool transposed = option == matrix_transposed;
    const int depth = transposed ? w.rows : w.sites;
    if (w.phase == Phase::sample) fail("expected a matrix that all samples share");
    if (depth != x.rows) fail("expected ", depth, " channels for a product, found ", x.rows);
    Rows like{{transposed ? w.sites : w.rows, x.sites, x.lanes}, std::max(w.phase, x.phase)};
    std::vector<View> inputs{view(w), view(x)};
    if (bias != nullptr) {
      if (bias->rows != like.rows || bias->width() != 1 || bias->phase == Phase::sample) {
        fail("expected a shared bias of ", like.rows, " rows, found ", bias->rows);
      }
      like.phase = std::max(like.phase, bias->phase);
      inputs.push_back(view(*bias, true));
    }
    return whole(record(toolkit_.affine, std::move(inputs), like, option));
  }

  // a b', summed over sites and over all samples.
  LEFTINV_SETUP Rows outer(const Rows& a, const Rows& b) {
    const Rows flipped_shape{{b.width(), b.rows}, b.phase};
    const Rows flipped =
        whole(record(toolkit_.transpose, {view(b)}, flipped_shape, lanes_become_rows));
    const Rows like{{a.rows, b.rows}, std::max(a.phase, b.phase)};
    return whole(
        record(toolkit_.affine, {view(a), view(flipped)}, like, 0, 1, like.phase == Phase::sample));
  }

  // Exchanges rows and sites.
  LEFTINV_SETUP Rows transpose(const Rows& x) {
    return whole(record(toolkit_.transpose, {view(x)}, {{x.sites, x.rows, x.lanes}, x.phase}));
  }

  LEFTINV_SETUP Rows reshape(const Rows& x, int rows, int sites) {
    if (rows * sites != x.rows * x.sites) {
      fail("expected ", rows * sites, " numbers to reshape, found ", x.rows * x.sites);
    }
    if (rows == x.rows) return x;
    return whole(record(toolkit_.gather, {view(x)}, {{rows, sites, x.lanes}, x.phase}));
  }

  // The sum of the terms, each added up along the axes that `shape` has shrunk to 1. A total also
  // runs over all samples.
  LEFTINV_SETUP Rows sum(std::span<const Rows> terms, const Shape& shape, bool is_total = false) {
    Rows like{shape};
    std::vector<View> views;
    for (const Rows& term : terms) {
      like.phase = std::max(like.phase, term.phase);
      views.push_back(view(term));
    }
    return whole(record(toolkit_.sum, std::move(views), like, 0, 1, is_total));
  }

 private:
  static bool extend(View& run, const Row& next) {
    if (run.value != next.value) return false;
    if (run.rows == 1) run.step = next.index - run.first;
    if (next.value != nothing && next.index != run.first + run.rows * run.step) return false;
    ++run.rows;
    return true;
  }

  LEFTINV_SETUP Rows binary(const Primitive* primitive, const Rows& a, const Rows& b) {
    const std::array both{a, b};
    return whole(map(primitive, both, nullptr));
  }

  Graph graph_;
  Toolkit toolkit_;
  std::vector<Row> pool_;
  int layer_ = nothing;
};

}  // namespace leftinv::detail
