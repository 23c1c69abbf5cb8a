// Counts the work of a search, reports progress, and stops the search when its budget is spent.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>

#include "leftinv/base/error.hpp"
#include "leftinv/certify/options.hpp"

namespace leftinv::detail::exact {

// Never reaches the caller of the library: it becomes the verdict `unknown`.
struct OutOfBudget : std::exception {
  const char* reason;

  explicit OutOfBudget(const char* what_ran_out) : reason(what_ran_out) {}
};

class Meter {
 public:
  explicit Meter(const CertifyOptions& options)
      : options_(options), next_report_(options.seconds_between_reports) {
    const auto [nodes, seconds] = options.budget;
    if (nodes < 0 || !(seconds >= 0)) {
      fail("budget: expected amounts of at least 0, found ", nodes, " nodes and ", seconds, " s");
    }
  }

  void check() {
    if (++calls_ % calls_between_looks == 0) look_at_clock();
  }

  void count_node() {
    if (progress_.nodes >= options_.budget.nodes) throw OutOfBudget("the budget of nodes ran out");
    ++progress_.nodes;
    look_at_clock();
  }

  void set_share(double share) { progress_.share = share; }

  [[nodiscard]] std::int64_t nodes() const { return progress_.nodes; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned calls_between_looks = 8;

  void look_at_clock() {
    progress_.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (progress_.seconds >= options_.budget.seconds) {
      throw OutOfBudget("the budget of time ran out");
    }
    if (options_.progress && progress_.seconds >= next_report_) {
      next_report_ = progress_.seconds + options_.seconds_between_reports;
      options_.progress(progress_);
    }
  }

  CertifyOptions options_;
  double next_report_;
  Clock::time_point start_ = Clock::now();
  SearchProgress progress_;
  unsigned calls_ = 0;
};

}  // namespace leftinv::detail::exact
