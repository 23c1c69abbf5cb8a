// A bar on a terminal, and a plain line for each tenth of the work elsewhere.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

class Progress {
 public:
  Progress(bool shown, int steps) : shown_(shown), steps_(steps) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (is_terminal_ && count_shown_ > 0) std::fputc('\n', stderr);
  }

  void note(const FitReport& report) {
    if (!shown_) return;
    const int step = report.steps();
    sum_ += report.losses.back();
    ++count_;
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    const bool due =
        is_terminal_ ? seconds >= last_ + 0.1 : 10L * step / steps_ > 10L * (step - 1) / steps_;
    if (!due && step < steps_) return;
    if (is_terminal_) {
      constexpr long cells = 24;
      const auto full = static_cast<std::size_t>(cells * step / steps_);
      std::fprintf(stderr, "\r\033[K[%s] ",
                   (std::string(full, '#') + std::string(cells - full, '.')).c_str());
    }
    std::fprintf(stderr, "step %d/%d  loss %.5g", step, steps_, sum_ / count_);
    if (!report.validation_losses.empty())
      std::fprintf(stderr, "  validation %.5g", report.validation_losses.back());
    std::fprintf(stderr, "  %.1f s%s", seconds, is_terminal_ ? "" : "\n");
    last_ = seconds;
    sum_ = 0;
    count_ = 0;
    ++count_shown_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool shown_;
  int steps_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  double last_ = 0;
  double sum_ = 0;  // of the losses since the last line
  int count_ = 0;
  int count_shown_ = 0;
};

}  // namespace leftinv::detail
