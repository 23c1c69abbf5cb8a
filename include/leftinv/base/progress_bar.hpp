// On standard error: a bar on a terminal, and a plain line for each tenth of the work elsewhere.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

namespace leftinv::detail {

class ProgressBar {
 public:
  explicit ProgressBar(std::int64_t total) : total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (is_terminal_ && has_shown_) std::fputc('\n', stderr);
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }
  [[nodiscard]] bool has_shown() const { return has_shown_; }

  // Whether to show the work now that it has gone from `before` to `done`.
  [[nodiscard]] bool is_due(std::int64_t before, std::int64_t done) const {
    if (done >= total_) return true;
    return is_terminal_ ? seconds() >= last_ + 0.1 : 10 * done / total_ > 10 * before / total_;
  }

  void show(std::int64_t done, const char* text) {
    if (is_terminal_) {
      constexpr std::size_t cells = 24;
      const auto full = static_cast<std::size_t>(std::int64_t{cells} * done / total_);
      std::fprintf(stderr, "\r\033[K[%s] ",
                   (std::string(full, '#') + std::string(cells - full, '.')).c_str());
    }
    last_ = seconds();
    std::fprintf(stderr, "%s  %.1f s%s", text, last_, is_terminal_ ? "" : "\n");
    has_shown_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t total_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool has_shown_ = false;
  Clock::time_point start_ = Clock::now();
  double last_ = 0;
};

}  // namespace leftinv::detail
