// Shows the steps and the losses of a fit.
#pragma once

#include <array>
#include <cstdio>

#include "leftinv/base/progress_bar.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

class Progress {
 public:
  Progress(bool shown, int steps) : shown_(shown), steps_(steps), bar_(steps) {}

  void note(const FitReport& report) {
    if (!shown_) return;
    const int step = report.steps();
    sum_ += report.losses.back();
    ++count_;
    if (!bar_.is_due(step - 1, step)) return;
    std::array<char, 128> text{};
    const int length =
        std::snprintf(text.data(), 64, "step %d/%d  loss %.5g", step, steps_, sum_ / count_);
    if (!report.validation_losses.empty())
      std::snprintf(text.data() + length, 64, "  validation %.5g", report.validation_losses.back());
    bar_.show(step, text.data());
    sum_ = 0;
    count_ = 0;
  }

 private:
  bool shown_;
  int steps_;
  ProgressBar bar_;
  double sum_ = 0;  // of the losses since the last line
  int count_ = 0;
};

}  // namespace leftinv::detail
