// Adds instructions to a graph. A tensor is a list of rows of the graph's values, so slicing,
// joining, reordering and padding only edit that list. Numbers are copied only when an instruction
// needs rows that are not evenly spaced.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/rows.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

// Options of the affine and transpose primitives.
inline constexpr int matrix_transposed = 1;
inline constexpr int lanes_become_rows = 1;

// The most numbers that one value may have, so that an int can count them.
inline constexpr std::int64_t largest_value = 1 << 30;

// a b, after checking that it is a valid size. The factors may come from a file.
inline int size_from(std::int64_t a, std::int64_t b = 1) {
  if (a < 0 || b < 0 || a > largest_value || b > largest_value || a * b > largest_value)
    fail("expected at most ", largest_value, " numbers in a value, found ", a, " x ", b);
  return static_cast<int>(a * b);
}

class Builder {
 public:
  Builder(const Primitives& primitives, std::size_t memory_limit)
      : primitives_(primitives), memory_limit_(memory_limit) {}

  // C cannot allocate, so some instructions then ask for more room.
  bool is_for_c = false;

  [[nodiscard]] bool is_float() const { return primitives_.number_bytes == sizeof(float); }
  Graph& graph() { return graph_; }

  [[nodiscard]] LEFTINV_SETUP const Primitive& primitive(std::string_view name) const {
    const auto found = std::ranges::find(primitives_.all, name, &Primitive::name);
    if (found == primitives_.all.end())
      fail("expected a known primitive, found '", name, "'; a newer file needs a newer leftinv");
    return *found;
  }

  // Counts memory against the limit before it is taken, so that a file cannot exhaust the machine.
  // Work that takes time but no memory counts one byte for each step.
  LEFTINV_SETUP void charge(std::size_t count, std::size_t bytes_each) {
    if (count <= (memory_limit_ - charged_) / bytes_each) {
      charged_ += count * bytes_each;
      return;
    }
    fail("expected a model that needs at most ", memory_limit_,
         " bytes beside its stored numbers, found one that needs more; if you trust the file, "
         "raise the limit with load_any(path, {.memory = BYTES})");
  }

  // Sets the layer that later instructions belong to, and returns the previous one.
  int enter(int layer) { return std::exchange(layer_, layer); }

  [[nodiscard]] Row row(const Rows& x, int index) const { return pool_.row(x, index); }

  // These rows as a tensor, with the sites, lanes and phase of `like`.
  LEFTINV_SETUP Rows listing(const std::vector<Row>& rows, const Rows& like) {
    Rows list = open(like, std::ssize(rows));
    for (const Row& next : rows) add_rows(list, {next.value, next.index, 1, 1});
    return list;
  }

  LEFTINV_SETUP Rows rows_of(const View& view) {
    Rows like;
    if (view.value != nothing)
      like = {graph_.value(view.value).shape, graph_.value(view.value).phase};
    Rows list = open(like, view.rows);
    add_rows(list, view);
    return list;
  }
  Rows whole(int value) { return rows_of({value, 0, 1, graph_.value(value).shape.rows}); }

  // The rows of each output of an instruction, one after another.
  LEFTINV_SETUP Rows rows_of_outputs(int first, int outputs) {
    const Rows each = whole(first);
    Rows list = open(each, size_from(each.rows, outputs));
    for (int i = 0; i < outputs; ++i) add_rows(list, {first + i, 0, 1, each.rows});
    return list;
  }

  // A constant that is made once for each key, by fill(entries).
  using ConstantKey = std::tuple<std::string_view, std::uint64_t, int, int>;
  LEFTINV_SETUP Rows constant(std::string_view name, std::uint64_t variant, int rows, int sites,
                              const auto& fill) {
    SharedTable& table = constants_[{name, variant, rows, sites}];
    if (table == nullptr) {
      charge(size_from(rows, sites), sizeof(double));
      std::vector<double> entries(size_from(rows, sites));
      fill(entries);
      table = std::make_shared<const std::vector<double>>(std::move(entries));
    }
    return whole(graph_.constant({rows, sites}, table));
  }

  LEFTINV_SETUP Rows scalar(double number) {
    return constant("scalar", std::bit_cast<std::uint64_t>(number), 1, 1,
                    [&](std::vector<double>& entries) { entries[0] = number; });
  }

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
    const std::int64_t last = first + std::int64_t{step} * (count - 1);
    if (count < 0 || (count > 0 && (first < 0 || first >= x.rows || last < 0 || last >= x.rows))) {
      fail("expected a slice within ", x.rows, " channels, found ", count, " from ", first);
    }
    charge(std::max(count, total), 2 * sizeof(Row));
    std::vector<int> indices(std::max(count, total), nothing);
    for (int i = 0; i < count; ++i) indices[i] = first + i * step;
    return pick(x, indices);
  }

  LEFTINV_SETUP Rows concat(const Rows& a, const Rows& b) {
    Rows like = joined(a, b);
    std::array parts{a, b};
    for (Rows& part : parts) {
      like.rows = part.rows;
      if (part.rows > 0) part = broadcast(part, like);
    }
    Rows list = open(like, std::int64_t{a.rows} + b.rows);
    for (const Rows& part : parts) {
      charge(part.runs, 1);
      for (int i = 0; i < part.runs; ++i) add_rows(list, pool_.runs(part)[i]);
    }
    return list;
  }

  // The rows as one view, after a copy if need be. With `dense`, its step is 1.
  LEFTINV_SETUP View view(const Rows& x, bool dense = false) {
    if (x.size() == 0) fail("expected at least one channel, found none");
    charge(x.runs, bytes_of_an_operand);
    const std::span<const RowPool::Run> runs = pool_.runs(x);
    if (runs.size() == 1 && runs[0].value != nothing && (!dense || runs[0].step == 1)) {
      return runs[0];
    }
    return {record("gather", {runs.begin(), runs.end()}, x), 0, 1, x.rows};
  }

  View dense_view(const Rows& x) { return view(x, /*dense=*/true); }

  // Adds an instruction whose outputs are shaped like `like`, and returns the first of them. Its
  // phase is the latest of those of `like` and the inputs. With `is_total`, every tile adds to the
  // output.
  LEFTINV_SETUP int record(std::string_view name, std::vector<View> inputs, Rows like,
                           Attributes attributes = {}, int outputs = 1, bool is_total = false) {
    size_from(like.rows, size_from(like.sites, like.lanes));
    for (const View& input : inputs) {
      if (input.value != nothing)
        like.phase = std::max(like.phase, graph_.value(input.value).phase);
    }
    const std::size_t operands = inputs.size() + outputs;
    const int before = graph_.instruction_count();
    const int first = graph_.record({&primitive(name), std::move(inputs), std::move(attributes),
                                     like.phase, 0, outputs, layer_},
                                    like, is_total);
    if (graph_.instruction_count() > before)
      charge(1, bytes_of_an_instruction + operands * bytes_of_an_operand);
    return first;
  }

  // The shape and phase of a result that combines a and b entry by entry.
  static Rows joined(const Rows& a, const Rows& b) {
    return {{std::max(a.rows, b.rows), std::max(a.sites, b.sites), std::max(a.lanes, b.lanes)},
            std::max(a.phase, b.phase)};
  }

  // Repeats a single row, site or lane to fit `like`. With `lazily`, a tensor with one number in
  // each row keeps that width, since the loop of a map repeats the number itself.
  LEFTINV_SETUP Rows broadcast(Rows x, const Rows& like, bool lazily = false) {
    if ((x.rows != like.rows && x.rows != 1) || (x.sites != like.sites && x.sites != 1)) {
      fail("expected ", like.rows, " channels at ", like.sites, " sites, found ", x.rows, " at ",
           x.sites);
    }
    const bool per_sample = like.phase == Phase::sample && x.phase != Phase::sample;
    if (lazily ? x.width() != 1 && x.width() != like.width()
               : per_sample || x.width() != like.width()) {
      const Rows wide{{x.rows, like.sites, like.lanes}, like.phase};
      x = whole(record("broadcast", {view(x)}, wide));
    }
    return x.rows == like.rows ? x : stride(x, 0, 0, like.rows);
  }

  // An instruction that works entry by entry. Returns its first output.
  LEFTINV_SETUP int map(const SharedFunction& function, std::span<const Rows> inputs,
                        std::string_view name = "map") {
    if (std::ssize(inputs) != function->inputs())
      fail("expected ", function->inputs(), " inputs of a function, found ", inputs.size());
    Rows like = inputs[0];
    for (const Rows& input : inputs) like = joined(like, input);
    if (like.size() == 0) fail("expected at least one channel, found none");
    std::vector<View> views;
    for (const Rows& input : inputs) {
      const bool read = name != "map" || function->reads(static_cast<int>(views.size()));
      views.push_back(read ? view(broadcast(input, like, /*lazily=*/true))
                           : View{.rows = like.rows});
    }
    return record(name, std::move(views), like, {.function = function}, function->outputs());
  }
  Rows add(const Rows& a, const Rows& b) {
    return binary(tape_function<Operation<Op::add>>(), a, b);
  }
  Rows subtract(const Rows& a, const Rows& b) {
    return binary(tape_function<Operation<Op::subtract>>(), a, b);
  }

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
      inputs.push_back(dense_view(*bias));
    }
    return whole(record("affine", std::move(inputs), like, {{option}}));
  }

  // a b', summed over sites and over all samples.
  LEFTINV_SETUP Rows outer(const Rows& a, const Rows& b) {
    const Rows flipped_shape{{b.width(), b.rows}, b.phase};
    const Rows flipped =
        whole(record("transpose", {view(b)}, flipped_shape, {{lanes_become_rows}}));
    const Rows like{{a.rows, b.rows}, std::max(a.phase, b.phase)};
    return whole(record("affine", {view(a), view(flipped)}, like, {}, 1,
                        /*is_total=*/like.phase == Phase::sample));
  }

  // Exchanges rows and sites.
  LEFTINV_SETUP Rows transpose(const Rows& x) {
    return whole(record("transpose", {view(x)}, {{x.sites, x.rows, x.lanes}, x.phase}));
  }

  LEFTINV_SETUP Rows reshape(const Rows& x, int rows, int sites) {
    if (size_from(rows, sites) != size_from(x.rows, x.sites)) {
      fail("expected ", rows * sites, " numbers to reshape, found ", x.rows * x.sites);
    }
    if (rows == x.rows) return x;
    return whole(record("gather", {view(x)}, {{rows, sites, x.lanes}, x.phase}));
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
    return whole(record("sum", std::move(views), like, {}, 1, is_total));
  }

  // One number for each sample: the sum over its rows and sites.
  Rows sum_of_entries(const Rows& x) {
    return x.rows * x.sites == 1 ? x : sum({&x, 1}, {1, 1, x.lanes});
  }

 private:
  // Estimates for `charge`. They allow for the growth of vectors and for the planner's copies.
  static constexpr std::size_t bytes_of_an_instruction = 768;
  static constexpr std::size_t bytes_of_an_operand = 128;

  // Starts a list that will have so many rows. Differentiation expands one list at a time into
  // single rows, so only the longest list is charged.
  Rows open(const Rows& like, std::int64_t rows) {
    size_from(rows, like.sites);
    if (rows > longest_list_) charge(rows - std::exchange(longest_list_, rows), 2 * sizeof(Row));
    return pool_.open(like);
  }

  // This may charge afterwards, since it adds two runs at most.
  void add_rows(Rows& list, View rows) {
    const int before = list.runs;
    pool_.add(list, rows);
    charge(list.runs - before, 2 * sizeof(RowPool::Run));
  }

  LEFTINV_SETUP Rows binary(const SharedFunction& function, const Rows& a, const Rows& b) {
    const std::array both{a, b};
    return whole(map(function, both));
  }

  Graph graph_;
  Primitives primitives_;
  std::size_t memory_limit_;
  std::size_t charged_ = 0;
  std::map<ConstantKey, SharedTable> constants_;
  RowPool pool_;
  std::int64_t longest_list_ = 0;
  int layer_ = nothing;
};

}  // namespace leftinv::detail
