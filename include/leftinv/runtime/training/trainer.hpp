// The training loop. Nothing here depends on the network's type or on the loss's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/training/adam.hpp"
#include "leftinv/runtime/training/batches.hpp"
#include "leftinv/runtime/training/checkpoint.hpp"
#include "leftinv/runtime/training/loss_runner.hpp"
#include "leftinv/runtime/training/mixture_weights.hpp"
#include "leftinv/runtime/training/options.hpp"
#include "leftinv/runtime/training/problem.hpp"
#include "leftinv/runtime/training/progress.hpp"
#include "leftinv/runtime/training/standardising.hpp"
#include "leftinv/runtime/training/state.hpp"

namespace leftinv::detail {

template <class T>
class Trainer {
 public:
  // With `shows_steps`, the model is brought up to date before each batch is drawn.
  LEFTINV_SETUP Trainer(Network<T>& network, const LossText& loss, Batches<T> batches,
                        const FitOptions& options, bool shows_steps)
      : network_(network),
        loss_(loss),
        options_(options),
        batches_(std::move(batches)),
        runner_(
            network, loss, widths_of(batches_.columns()),
            std::max<Index>(batches_.batch() / processes(), 1),
            {.frozen = options.frozen, .recompute = options.recompute, .threads = options.threads}),
        shows_steps_(shows_steps),
        state_{&network.definition(),
               {},
               network.padded(),
               Numbers<T>(parameter_count()),
               Numbers<T>(parameter_count()),
               Numbers<T>(batches_.validates() ? parameter_count() : 0)},
        gradient_(parameter_count() + 1) {
    if (loss.data == Side::noise)
      logits_ = trained_mixture_logits(network.outline(), runner_.code());
    for (const LossCode::Trained& block : runner_.code().trained) {
      if (ranges_.empty() || ranges_.back().second != block.offset)
        ranges_.emplace_back(block.offset, block.offset);
      ranges_.back().second += block.gradient.size();
    }
  }

  FitReport run() {
    const Numbers<T> untouched = state_.stored;
    prepare();
    try {
      take_steps();
    } catch (...) {
      if (state_.report.steps() > 0 && !is_sound()) state_.stored = last_good_;
      publish(state_.report.steps() > 0 ? state_.result() : untouched);
      throw;
    }
    publish(state_.result());
    return state_.report;
  }

 private:
  [[nodiscard]] std::size_t parameter_count() const { return network_.outline().parameters; }
  [[nodiscard]] int processes() const {
    return options_.cluster != nullptr ? options_.cluster->size() : 1;
  }
  [[nodiscard]] bool is_first_process() const {
    return options_.cluster == nullptr || options_.cluster->rank() == 0;
  }
  [[nodiscard]] bool has_steps_left() const {
    return state_.report.steps() < options_.steps && !state_.report.stopped_early;
  }

  // Makes every check that can be made before the first step, so that a refusal leaves the model
  // unchanged.
  LEFTINV_SETUP void prepare() {
    const Checkpoint* const store = options_.checkpoint.get();
    const bool resumed = store != nullptr && read_state(*store, state_);
    const Identity saved = state_.identity;
    if (store != nullptr && has_steps_left()) require_writable(*store);
    if (state_.deals_every_row) batches_.deal_out_every_row();
    runner_.reset(state_.stored.data());
    Standardiser<T> standardiser(network_.outline(), runner_, runner_.code().frozen,
                                 state_.stored.data());
    if (!resumed && has_steps_left()) standardiser.set_all(batches_);
    start_ = last_good_ = state_.stored;
    witnesses_.emplace(batches_.training());
    loss_scale_ = loss_scale_for(runner_.value(witnesses_->rows()));

    if (store != nullptr || options_.cluster != nullptr) state_.identity = identity();
    if (options_.cluster != nullptr) join_cluster();
    if (resumed) require_own_checkpoint(saved, state_, batches_, runner_, store->path);
    if (!has_steps_left()) return;
    if (!resumed) check_resolution(loss_, runner_.code(), batches_.opening());
    check_support(runner_, batches_.training(), place(/*held_out=*/false));
    if (batches_.validates())
      check_support(runner_, batches_.validation(), place(/*held_out=*/true));
    if (standardiser.met_bad_values()) {
      const Selection<T> rows = batches_.opening();
      require_finite(runner_.value(rows), "loss", rows);
    }
  }

  LEFTINV_SETUP Identity identity() {
    Fingerprint seen;
    if (shows_steps_) seen.add_all(network_.stored());
    return {options_text(options_, batches_.rows()), model_text(network_, runner_.code().frozen),
            loss_.origin.empty() ? rows_text(batches_) : loss_.origin, seen.line("model"),
            witnesses_->losses_near(state_.stored, runner_)};
  }

  // Processes that start apart would drift apart unnoticed.
  LEFTINV_SETUP void join_cluster() {
    require_one_problem<T>(*options_.cluster, state_.identity,
                           {state_.stored.data(), network_.outline().numbers},
                           state_.report.steps());
    std::vector<double> shared{options_.on_step ? 1.0 : 0.0, is_first_process() ? loss_scale_ : 0};
    options_.cluster->sum(std::span(shared));
    someone_may_stop_ = shared[0] > 0;
    loss_scale_ = shared[1];
  }

  void take_steps() {
    const FitReport& report = state_.report;
    Progress progress(options_.progress && is_first_process(), options_.steps);
    for (bool wanted = true; wanted && has_steps_left();) {
      step();
      if (batches_.validates() &&
          (report.steps() % validation_period() == 0 || report.steps() == options_.steps))
        validate();
      progress.note(report);
      wanted = all_agree(!options_.on_step || options_.on_step(report));
      const bool ends = !wanted || !has_steps_left();
      const bool saves =
          options_.checkpoint && (ends || report.steps() % options_.checkpoint->every == 0);
      if (!ends && !saves) continue;
      const Selection<T> rows = batches_.at(report.steps() - 1);
      require_finite(runner_.value(rows), "loss", rows);
      if (saves && is_first_process()) {
        state_.identity.losses = witnesses_->losses_near(state_.stored, runner_);
        write_state(*options_.checkpoint, state_);
      }
    }
  }

  void publish(const Numbers<T>& numbers) {
    network_.store({numbers.data(), network_.outline().numbers}, "fit");
  }

  // Whether the parameters after the last step are good ones.
  LEFTINV_SETUP bool is_sound() {
    if (has_diverged_ || !is_finite(norm_of(state_.stored.data(), parameter_count()))) return false;
    runner_.update(state_.stored.data());
    return is_finite(runner_.value(witnesses_->rows()));
  }

  [[nodiscard]] std::string place(bool held_out) const {
    return loss_.prefix + (held_out ? batches_.validation_place() : batches_.training_place());
  }

  void require_finite(double number, const char* what, const Selection<T>& rows,
                      bool held_out = false) {
    if (!is_finite(number)) blame(number, what, rows, place(held_out));
  }

  // Throws for a number that is not finite. If some row also fails at the parameters that the run
  // began with, the message blames that row, and otherwise the optimiser.
  [[noreturn]] LEFTINV_SETUP void blame(double number, const char* what, const Selection<T>& rows,
                                        const std::string& which) {
    runner_.update(start_.data());
    const Index bad = first_bad_row(runner_, rows, parameter_count());
    if (bad >= 0) {
      check_support(runner_, rows.part(bad, 1), which);
      fail(which, loss_.data == Side::noise ? "the model's samples" : "data", ", row ",
           rows.rows[bad], ": expected a finite ", what,
           " at the parameters that fit started from, found ", number,
           ". The loss is not defined there, or the row is too far out for the model");
    }
    has_diverged_ = true;
    fail("fit, step ", state_.report.steps(), ": expected a finite ", what, ", found ", number,
         ". The model keeps its last good parameters; try a lower learning_rate, or clip");
  }

  [[nodiscard]] bool all_agree(bool goes_on) const {
    double stops = goes_on ? 0 : 1;
    if (someone_may_stop_) options_.cluster->sum(std::span(&stops, 1));
    return stops == 0;
  }

  [[nodiscard]] Selection<T> own_share(const Selection<T>& selection) const {
    if (options_.cluster == nullptr) return selection;
    const auto [first, end] = share_of(selection.size(), options_.cluster->rank(), processes());
    return selection.part(first, end - first);
  }

  // Sets gradient_, and returns the loss.
  double find_gradient(const Selection<T>& rows) {
    if (logits_ == nullptr) return runner_.gradient(rows, gradient_.data());
    std::vector<T> losses(rows.size());
    const double loss =
        runner_.gradient(rows, gradient_.data(), {{losses.data(), rows.size(), 1, 1}, {}});
    add_gradient_of_choice<T>(rows, losses,
                              std::span(&state_.stored[logits_->offset], logits_->size()),
                              &gradient_[logits_->offset]);
    return loss;
  }

  [[gnu::noinline, gnu::hot]] void step() {
    const int index = state_.report.steps();
    if (shows_steps_) publish(state_.stored);
    Selection<T> rows = batches_.at(index);
    rows.scale *= loss_scale_;
    double loss = find_gradient(own_share(rows));
    if (options_.cluster != nullptr) {
      gradient_.back() = static_cast<T>(loss);
      options_.cluster->sum(std::span(gradient_));
      loss = gradient_.back();
    }
    require_finite(loss, "loss", rows);
    loss /= loss_scale_;
    const double scaled_norm = norm_of(gradient_.data(), parameter_count());
    require_finite(scaled_norm, "gradient", rows);
    const double norm = scaled_norm / loss_scale_;

    const double clipping = options_.clip > 0 && norm > options_.clip ? options_.clip / norm : 1;
    if (index == 0) state_.gradient_scale = gradient_scale_for<T>(clipping * norm, loss);
    std::swap(state_.stored, last_good_);
    const AdamStep<T> adam = adam_step<T>(
        options_, index,
        std::min(clipping * state_.gradient_scale, largest_gradient<T> / norm) / loss_scale_);
    const AdamArrays<T> arrays{gradient_.data(), last_good_.data(), state_.stored.data(),
                               state_.mean.data(), state_.square.data()};
    runner_.team().run([&](int member) {
      for (const auto& [start, end] : ranges_) {
        const auto [from, to] =
            share_of(static_cast<Index>(end - start), member, runner_.team().size(), padding);
        cpu<T>().adam(adam, arrays, start + from, start + to);
      }
    });
    runner_.update(state_.stored.data());
    state_.report.losses.push_back(loss);
  }

  // A pass over the training rows comes at most once an epoch.
  [[nodiscard]] Index validation_period() const {
    return std::max<Index>(options_.validate_every,
                           batches_.validates_on_itself() ? batches_.rows() / batches_.batch() : 0);
  }

  double validation_loss(const Selection<T>& rows) {
    const Selection<T> own = own_share(rows);
    std::vector<T> losses(has_negative_weight(rows.columns) ? rows.size() : 0);
    const Samples<T> each{losses.data(), rows.size(), 1, 1};
    const Index first = own.rows.data() - rows.rows.data();
    double loss =
        runner_.value(own, {losses.empty() ? Samples<T>{} : each.part(first, own.size()), {}});
    if (options_.cluster != nullptr) options_.cluster->sum(std::span(&loss, 1));
    require_finite(loss, "validation loss", rows, /*held_out=*/true);
    if (losses.empty()) return loss;
    if (options_.cluster != nullptr) options_.cluster->sum(std::span(losses));
    return capped_mean(
        rows.size(), [&](Index i) { return losses[i]; }, [&](Index i) { return rows.weight(i); });
  }

  void validate() {
    FitReport& report = state_.report;
    const double loss = validation_loss(batches_.validation());
    report.validation_losses.push_back(loss);
    if (loss < report.best_validation_loss) {
      report.best_validation_loss = loss;
      report.best_step = report.steps();
      std::copy_n(state_.stored.begin(), parameter_count(), state_.best.begin());
    }
    const int waited = (report.steps() - report.best_step) / options_.validate_every;
    report.stopped_early =
        options_.patience > 0 && waited >= options_.patience && report.steps() < options_.steps;
  }

  Network<T>& network_;
  const LossText& loss_;
  const FitOptions& options_;
  Batches<T> batches_;
  LossRunner<T> runner_;
  bool shows_steps_;
  bool someone_may_stop_ = false;  // a process of the cluster has an on_step
  bool has_diverged_ = false;
  const NamedBlock* logits_ = nullptr;  // of a mixture, if they choose the samples of the loss
  double loss_scale_ = 1;
  TrainingState<T> state_;
  Numbers<T> start_;
  Numbers<T> last_good_;
  Numbers<T> gradient_;  // and then the loss, so that a cluster sums once
  std::optional<Witnesses<T>> witnesses_;
  std::vector<std::pair<std::size_t, std::size_t>> ranges_;  // of the trained parameters
};

}  // namespace leftinv::detail
