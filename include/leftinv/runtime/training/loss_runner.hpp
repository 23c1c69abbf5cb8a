// Runs the programs of a loss over chosen rows, tile by tile, on a team of threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/cpu/loops/tiles.hpp"
#include "leftinv/base/team.hpp"
#include "leftinv/runtime/training/loss_code.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

// Where to write for each selected row. Either may have no columns.
template <class T>
struct PerRow {
  Samples<T> loss;
  Samples<T> gradient;
};

template <class T>
Widths widths_of(const Columns<T>& columns) {
  return {columns[x_column].columns, columns[y_column].columns, columns[context_column].columns, 1};
}

template <class T>
class LossRunner {
 public:
  // `batch` is the usual number of rows.
  LEFTINV_SETUP LossRunner(const Compiled& model, const LossText& text, const Widths& widths,
                           Index batch, const GradientOptions& options)
      : code_(model, text, widths, lanes_for_batch(model, batch / thread_count(options.threads)),
              options),
        team_(static_cast<int>(std::min<Index>(thread_count(options.threads),
                                               (batch + code_.lanes - 1) / code_.lanes))),
        members_(team_.size()) {
    for (Member& member : members_) {
      member.scratch.resize(std::max(code_.value.scratch, code_.gradient.scratch));
      member.totals.resize(code_.preparation.totals);
    }
  }

  [[nodiscard]] const LossCode& code() const { return code_; }
  Team& team() { return team_; }

  // `stored` must stay as it is until the next of these two calls.
  void reset(const T* stored) { derived_.reset(code_.preparation, stored_ = stored); }
  void update(const T* stored) { derived_.update(code_.preparation, stored_ = stored); }

  double value(const Selection<T>& selection, const PerRow<T>& out = {}) {
    return run(code_.value, selection, out);
  }

  // Returns the loss. Entries of blocks that the loss does not train are left as they are.
  double gradient(const Selection<T>& selection, T* parameters, const PerRow<T>& out = {}) {
    const double loss = run(code_.gradient, selection, out);
    Numbers<T>& totals = members_[0].totals;
    for (std::size_t other = 1; other < members_.size(); ++other)
      add_to(totals.data(), members_[other].totals.data(), static_cast<int>(totals.size()));
    const Memory memory = memory_of(members_[0]);
    code_.preparation.finish.run(memory);
    for (const LossCode::Trained& block : code_.trained)
      std::copy_n(memory.at<T>(block.gradient), block.gradient.size(), parameters + block.offset);
    return loss;
  }

  // The values of code().visits[visit], with a row for each site of each sample.
  std::vector<T> probe(std::size_t visit, const Selection<T>& selection) {
    Member& member = members_[0];
    if (member.scratch.size() < code_.probe.scratch) member.scratch.resize(code_.probe.scratch);
    const Memory memory = memory_of(member);
    const Operand& seen = code_.probe.outputs[visit];
    const auto rows = static_cast<Index>(selection.rows.size());
    std::vector<T> values(rows * seen.sites * seen.rows);
    for (Index first = 0; first < rows; first += code_.lanes) {
      const Index count = std::min<Index>(code_.lanes, rows - first);
      run_tile(code_.probe, selection, first, count, memory);
      for (Index i = 0; i < count * seen.sites; ++i) {
        const T* from = memory.at<T>(seen) + i % seen.sites * seen.lanes + i / seen.sites;
        for (Index row = 0; row < seen.rows; ++row)
          values[(first * seen.sites + i) * seen.rows + row] = from[row * seen.stride];
      }
    }
    return values;
  }

 private:
  struct Member {
    Numbers<T> scratch;
    Numbers<T> totals;
    double loss = 0;
  };

  // Wider tiles than in evaluation, since each one adds to all the weight gradients.
  static int lanes_for_batch(const Compiled& model, Index rows) {
    if (rows <= 1 && model.lanes <= vector_size<T>) return 1;
    if (model.lanes <= vector_size<T>) return model.lanes;
    return rows <= 1 ? 1 : (rows >= 2 * model.lanes ? 2 * model.lanes : model.lanes);
  }

  Memory memory_of(Member& member) const {
    return {stored_, derived_.data(), member.scratch.data(), member.totals.data()};
  }

  void run_tile(const Program& program, const Selection<T>& selection, Index first, Index count,
                const Memory& memory) const {
    for (std::size_t i = 0; i + 1 < code_.reads.size(); ++i) {
      load_tile<T>(program.inputs[i], memory.at<T>(program.inputs[i]),
                   selection.columns[code_.reads[i]], count, &selection.rows[first]);
    }
    T* const weights = memory.at<T>(program.inputs.back());
    for (Index lane = 0; lane < code_.lanes; ++lane)
      weights[lane] = lane < count ? static_cast<T>(selection.weight(first + lane)) : 0;
    program.run(memory);
  }

  double run(const Program& program, const Selection<T>& selection, const PerRow<T>& out) {
    team_.run([&](int index) {
      Member& member = members_[index];
      const Memory memory = memory_of(member);
      if (&program == &code_.gradient) std::fill(member.totals.begin(), member.totals.end(), T{0});
      double total = 0;
      const auto [begin, end] =
          share_of(std::ssize(selection.rows), index, team_.size(), code_.lanes);
      for (Index first = begin; first < end; first += code_.lanes) {
        const Index count = std::min<Index>(code_.lanes, end - first);
        run_tile(program, selection, first, count, memory);
        const T* const losses = memory.at<T>(program.outputs[0]);
        for (Index lane = 0; lane < count; ++lane)
          total += selection.weight(first + lane) * losses[lane];
        if (out.loss.columns > 0)
          store_tile(program.outputs[0], losses, out.loss.part(first, count), count);
        if (out.gradient.columns > 0)
          store_tile(program.outputs[1], memory.at<T>(program.outputs[1]),
                     out.gradient.part(first, count), count);
      }
      member.loss = total;
    });
    double loss = 0;
    for (const Member& member : members_) loss += member.loss;
    return loss;
  }

  LossCode code_;
  Team team_;
  std::vector<Member> members_;
  Derived<T> derived_;
  const T* stored_ = nullptr;
};

}  // namespace leftinv::detail
