// The options and the report of a fit, between C and C++.
#pragma once

#include <algorithm>
#include <string_view>

#include "leftinv/c_interface/handle.hpp"
#include "leftinv/c_interface/interrupts.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail::c_interface {

inline const char* name_of(Schedule schedule) {
  if (schedule == Schedule::cosine) return "cosine";
  return schedule == Schedule::linear ? "linear" : "constant";
}

inline Schedule schedule_named(std::string_view name) {
  for (const Schedule schedule : {Schedule::cosine, Schedule::linear, Schedule::constant}) {
    if (name == name_of(schedule)) return schedule;
  }
  fail("fit, schedule: expected cosine, linear or constant, found '", name, "'");
}

inline FitOptions options_from(const leftinv_options& given) {
  FitOptions options{.steps = given.steps,
                     .batch = given.batch,
                     .learning_rate = given.learning_rate,
                     .threads = given.threads,
                     .seed = Seed{given.seed},
                     .schedule = schedule_named(present(given.schedule, "schedule")),
                     .warmup = given.warmup,
                     .weight_decay = given.weight_decay,
                     .clip = given.clip,
                     .beta1 = given.beta1,
                     .beta2 = given.beta2,
                     .epsilon = given.epsilon,
                     .validation = given.validation,
                     .validate_every = given.validate_every,
                     .patience = given.patience,
                     .recompute = given.recompute != 0,
                     .progress = given.progress != 0};
  for (const char* const* name = given.frozen; name != nullptr && *name != nullptr; ++name)
    options.frozen.emplace_back(*name);
  if (given.checkpoint != nullptr)
    options.checkpoint = checkpoint(given.checkpoint, given.checkpoint_every);
  return options;
}

inline leftinv_report view_of(const FitReport& report, void* user) {
  return {report.steps(),
          report.losses.data(),
          std::ssize(report.validation_losses),
          report.validation_losses.data(),
          report.best_step,
          report.best_validation_loss,
          report.stopped_early ? 1 : 0,
          user};
}

inline thread_local FitReport last_report;

// Calls fit(AnyModel, FitOptions). An interrupt ends it as on_step would, with its checkpoint.
int fitting(leftinv_model* model, const leftinv_options* given, leftinv_report* report,
            const auto& fit) {
  return with(model, [&]<class T>(AnyModel<T>& any) {
    FitOptions options = options_from(*present(given, "options"));
    bool was_interrupted = false;
    options.on_step = [&](const FitReport& so_far) {
      const leftinv_report view = view_of(so_far, given->user);
      if (given->on_step != nullptr && given->on_step(&view) != 0) return false;
      was_interrupted = is_interrupted();
      return !was_interrupted;
    };
    const AnyModel<T> before = any;
    const auto note_change = [&] {
      if (!std::ranges::equal(network_of(before).stored(), network_of(any).stored()))
        model->forget_probes_and_spares();
    };
    try {
      last_report = fit(any, options);
    } catch (...) {
      note_change();
      throw;
    }
    note_change();
    if (report != nullptr) *report = view_of(last_report, given->user);
    if (was_interrupted) fail_as_interrupted();
  });
}

}  // namespace leftinv::detail::c_interface
