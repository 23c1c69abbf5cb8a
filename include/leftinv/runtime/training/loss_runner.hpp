// Runs the programs of a loss over chosen rows, tile by tile, on a team of threads.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/team.hpp"
#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/tile_loop.hpp"
#include "leftinv/runtime/training/loss_code.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

// Where to write for each selected row. Any may have no columns.
template <class T>
struct PerRow {
  Samples<T> loss;
  Samples<T> gradient;
  Samples<T> context_gradient = {};
};

template <class T>
Widths widths_of(const Columns<T>& columns) {
  return {columns[x_column].columns, columns[y_column].columns, columns[context_column].columns, 1};
}

template <class T>
class LossRunner {
 public:
  // `batch` is the usual number of rows.
  LEFTINV_SETUP LossRunner(const Network<T>& model, const LossText& text, const Widths& widths,
                           Index batch, const GradientOptions& options)
      : code_(model.definition(), text, widths,
              lanes_for_rows(model.lanes(), batch / thread_count(options.threads),
                             all_primitives<T>()),
              all_primitives<T>(), options),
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
  void reset(const T* stored) { reset_derived(code_.preparation, stored_ = stored, derived_); }
  void update(const T* stored) { update_derived(code_.preparation, stored_ = stored, derived_); }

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

  // The values of code().visits[visit], a sample a row.
  std::vector<T> probe(std::size_t visit, const Selection<T>& selection) {
    Member& member = members_[0];
    if (member.scratch.size() < code_.probe.scratch) member.scratch.resize(code_.probe.scratch);
    const Operand& seen = code_.probe.outputs[visit];
    const Index width = Index{seen.rows} * seen.sites;
    std::vector<T> values(selection.size() * width);
    std::vector<Samples<T>> outputs(visit + 1);
    outputs[visit] = {values.data(), selection.size(), width, width};
    run_rows(code_.probe, member, selection, outputs);
    return values;
  }

 private:
  struct Member {
    Numbers<T> scratch;
    Numbers<T> totals;
    std::vector<T> weights;
    std::vector<T> dequantised;
    std::vector<T> losses;
    double loss = 0;
  };

  Memory memory_of(Member& member) const {
    return {stored_, derived_.data(), member.scratch.data(), member.totals.data()};
  }

  void run_rows(const Program& program, Member& member, const Selection<T>& selection,
                std::span<const Samples<T>> outputs) const {
    member.weights.resize(selection.size());
    for (Index i = 0; i < selection.size(); ++i)
      member.weights[i] = static_cast<T>(selection.weight(i));
    std::array<Feed<T>, column_names.size()> feeds;
    const std::size_t last = code_.reads.size() - 1;
    for (std::size_t i = 0; i < last; ++i) {
      feeds[i] = {selection.columns[code_.reads[i]], selection.rows.data()};
      if (code_.reads[i] == x_column && !selection.columns.integers.empty())
        feeds[i] = {selection.dequantised(member.dequantised)};
    }
    feeds[last] = {{member.weights.data(), selection.size(), 1, 1}, nullptr, /*is_weight=*/true};
    run_tiles<T>({&program, 1}, memory_of(member), selection.size(), feeds, outputs);
  }

  double run(const Program& program, const Selection<T>& selection, const PerRow<T>& out) {
    team_.run([&](int index) {
      Member& member = members_[index];
      if (&program == &code_.gradient) std::fill(member.totals.begin(), member.totals.end(), T{0});
      const auto [begin, end] = share_of(selection.size(), index, team_.size(), code_.lanes);
      const Selection<T> own = selection.part(begin, end - begin);
      member.losses.resize(own.size());
      const Samples<T> losses = out.loss.columns > 0
                                    ? out.loss.part(begin, own.size())
                                    : Samples<T>{member.losses.data(), own.size(), 1, 1};
      run_rows(program, member, own,
               std::array{losses, out.gradient.part(begin, own.size()),
                          out.context_gradient.part(begin, own.size())});
      double total = 0;
      for (Index i = 0; i < own.size(); ++i) total += own.weight(i) * losses(i, 0);
      member.loss = total;
    });
    double loss = 0;
    for (const Member& member : members_) loss += member.loss;
    return loss;
  }

  LossCode code_;
  Team team_;
  std::vector<Member> members_;
  Numbers<T> derived_;
  const T* stored_ = nullptr;
};

}  // namespace leftinv::detail
