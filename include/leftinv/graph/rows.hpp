// Lists of rows. Each is kept as its runs of evenly spaced rows, so a whole value takes one entry.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/graph/graph.hpp"

namespace leftinv::detail {

struct Row {
  int value = nothing;
  int index = 0;
};

// A tensor of the builder: a list of rows, which is `runs` entries of a RowPool from `start` on.
struct Rows : Shape {
  Phase phase = Phase::fixed;
  int runs = 0;
  std::size_t start = 0;
};

class RowPool {
 public:
  struct Run : View {
    int before = 0;  // the number of rows that precede it in its list
  };

  [[nodiscard]] std::span<const Run> runs(const Rows& x) const {
    return std::span(runs_).subspan(x.start, x.runs);
  }

  [[nodiscard]] Row row(const Rows& x, int index) const {
    const std::span<const Run> all = runs(x);
    const Run& run = *(std::ranges::upper_bound(all, index, {}, &Run::before) - 1);
    return {run.value, run.value == nothing ? 0 : run.first + (index - run.before) * run.step};
  }

  // An empty list with the sites, lanes and phase of `like`. Only the latest list can grow.
  [[nodiscard]] Rows open(const Rows& like) const {
    return {{0, like.sites, like.lanes}, like.phase, 0, runs_.size()};
  }

  // Appends rows, and merges them into the list's last run wherever the spacing allows.
  void add(Rows& list, View rows) {
    while (rows.rows > 0) {
      const Row next{rows.value, rows.value == nothing ? 0 : rows.first};
      if (list.runs == 0 || !extend(runs_.back(), next)) {
        runs_.push_back({{next.value, next.index, 1, 1}, list.rows});
        ++list.runs;
      }
      Run& last = runs_.back();
      const bool goes_on = last.rows > 1 && (last.step == rows.step || last.value == nothing);
      const int taken = goes_on ? rows.rows : 1;
      last.rows += taken - 1;
      list.rows += taken;
      rows.rows -= taken;
      if (rows.rows > 0) rows.first += rows.step;
    }
  }

 private:
  static bool extend(View& run, const Row& next) {
    if (run.value != next.value) return false;
    if (run.rows == 1) run.step = next.index - run.first;
    if (next.value != nothing && next.index - run.step != run.first + (run.rows - 1) * run.step)
      return false;
    ++run.rows;
    return true;
  }

  std::vector<Run> runs_;
};

}  // namespace leftinv::detail
