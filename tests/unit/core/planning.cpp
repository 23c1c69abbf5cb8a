// Lists of rows, and the memory that the planner gives to values.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <leftinv/base/random.hpp>
#include <leftinv/graph/builder.hpp>
#include <leftinv/runtime/compiled.hpp>
#include <leftinv/runtime/primitives.hpp>
#include <limits>
#include <vector>

namespace planning_tests {
namespace {

using leftinv::Random;
using leftinv::Seed;
using leftinv::detail::Builder;
using leftinv::detail::nothing;
using leftinv::detail::Phase;
using leftinv::detail::Program;
using leftinv::detail::Rows;
using leftinv::detail::View;
using Entries = std::vector<double>;

// A graph for one sample, whose input is (1, 2, 3) and whose stored numbers are all 1.
struct SmallGraph {
  Builder op{leftinv::detail::all_primitives<double>(), std::numeric_limits<std::size_t>::max()};
  Rows x = op.whole(op.graph().input({3}));
  Program program;
  leftinv::detail::Preparation preparation;

  Rows twice(const Rows& a) { return op.add(a, a); }
  Rows gathered(const Rows& a, const Rows& b) { return op.rows_of(op.view(op.concat(a, b))); }

  Entries run(const Rows& result) {
    const View output = op.view(result, true);
    const View input = op.view(x);
    leftinv::detail::Planner planner(op.graph());
    program = planner.plan({input}, {output});
    preparation = planner.preparation();
    const leftinv::detail::Numbers<double> stored(2000, 1);
    leftinv::detail::Numbers<double> derived;
    leftinv::detail::Numbers<double> scratch(program.scratch);
    reset_derived(preparation, stored.data(), derived);
    update_derived(preparation, stored.data(), derived);
    const leftinv::detail::Memory memory(stored.data(), derived.data(), scratch.data());
    std::ranges::copy(std::array{1, 2, 3}, memory.at<double>(program.inputs[0]));
    program.run(memory);
    const double* const first = memory.at<double>(program.outputs[0]);
    return {first, first + program.outputs[0].size()};
  }

  [[nodiscard]] int copied_rows() const {
    int rows = 0;
    for (const leftinv::detail::Step& step : program.steps)
      rows += step.primitive->name == "gather" ? step.call.out[0].rows : 0;
    return rows;
  }
};

TEST_CASE("a list has the same rows and runs whether they arrive singly or in stretches") {
  Random random(Seed{1});
  const auto below = [&](int count) { return static_cast<int>(random.below(count)); };
  leftinv::detail::RowPool pool;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<leftinv::detail::Row> rows;
    Rows in_stretches = pool.open({});
    for (int left = 1 + below(5); left > 0; --left) {
      const View part{below(3) - 1, 4 + below(4), below(4) - 1, below(4)};
      pool.add(in_stretches, part);
      for (int i = 0; i < part.rows; ++i)
        rows.push_back({part.value, part.value == nothing ? 0 : part.first + i * part.step});
    }
    Rows singly = pool.open({});
    for (const auto& row : rows) pool.add(singly, {row.value, row.index, 1, 1});
    REQUIRE(in_stretches.rows == std::ssize(rows));
    CHECK(std::ranges::equal(pool.runs(singly), pool.runs(in_stretches)));
    for (int i = 0; i < in_stretches.rows; ++i) {
      CHECK(pool.row(in_stretches, i).value == rows[i].value);
      CHECK(pool.row(in_stretches, i).index == rows[i].index);
    }
  }
  Rows halves = pool.open({});
  pool.add(halves, {0, 0, 2, 1000});
  pool.add(halves, {0, 2000, 2, 1000});
  CHECK(halves.runs == 1);
}

TEST_CASE("a list that grows by whole values is never copied") {
  SmallGraph graph;
  Rows list = graph.x;
  Rows last = graph.x;
  for (int turn = 0; turn < 3; ++turn) list = graph.gathered(list, last = graph.twice(last));
  CHECK(graph.run(list) == Entries{1, 2, 3, 2, 4, 6, 4, 8, 12, 8, 16, 24});
  CHECK(graph.copied_rows() == 0);
}

TEST_CASE("a part that was computed too early is copied, and only that") {
  SmallGraph graph;
  const Rows early = graph.twice(graph.x);
  const Rows late = graph.twice(early);
  CHECK(graph.run(graph.gathered(late, early)) == Entries{4, 8, 12, 2, 4, 6});
  CHECK(graph.copied_rows() == 3);
}

TEST_CASE("only one of two lists grows around the value with which both begin") {
  SmallGraph graph;
  const Rows second = graph.twice(graph.x);
  const Rows one = graph.gathered(graph.x, second);
  const Rows other = graph.gathered(graph.x, graph.twice(second));
  CHECK(graph.run(graph.op.add(one, other)) == Entries{2, 4, 6, 6, 12, 18});
  CHECK(graph.copied_rows() == 6);
}

TEST_CASE("shared values that only lead to others share their memory, within one phase") {
  SmallGraph graph;
  Builder& op = graph.op;
  const Rows fixed = graph.twice(op.whole(op.graph().stored({1000}, 0, Phase::fixed)));
  Rows prepared = op.add(fixed, op.whole(op.graph().stored({1000}, 1000, Phase::prepared)));
  for (int turn = 0; turn < 10; ++turn) prepared = graph.twice(prepared);
  CHECK(graph.run(op.add(graph.x, op.stride(prepared, 0, 400, 3))) == Entries{3073, 3074, 3075});
  CHECK(graph.preparation.derived < 4200);  // `fixed`, the result, and two in turn
}

TEST_CASE("shared values that are recorded long before their readers wait for them") {
  SmallGraph graph;
  Builder& op = graph.op;
  std::vector<Rows> shared(20);
  for (int i = 0; i < 20; ++i)
    shared[i] = graph.twice(op.whole(op.graph().stored({1000}, i, Phase::prepared)));
  Rows total = graph.x;
  for (const Rows& each : shared) total = op.add(total, op.sum({&each, 1}, {1}));
  CHECK(graph.run(total) == Entries{40001, 40002, 40003});
  CHECK(graph.preparation.derived < 2000);
}

}  // namespace
}  // namespace planning_tests
