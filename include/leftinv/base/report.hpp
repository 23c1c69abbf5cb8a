// What became of each row of a batch, for every routine that can fail on one row and not another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace leftinv {

// Each routine has its own word for success, so test with `succeeded`.
enum class RowStatus : std::uint8_t {
  ok,              // a checked inverse returns to y
  found,           // a certificate's inverse gives f(x) = y up to rounding, with x in the domain
  converged,       // an iteration met its tolerance
  non_finite,      // in what was given, in the result, or on the way
  inaccurate,      // rounding moves x, or a bijection does not return to y
  outside_range,   // y is not a value of the network
  outside_domain,  // the iteration ended outside the certificate's domain
  not_converged,   // a certificate's inverse ran out of steps or overflowed
  out_of_steps,
  stalled,      // no step lowers the residual
  unexplained,  // no answer fits both the measurements and the prior
};

constexpr bool succeeded(RowStatus status) {
  return status == RowStatus::ok || status == RowStatus::found || status == RowStatus::converged;
}

constexpr const char* to_string(RowStatus status) {
  switch (status) {
    case RowStatus::ok: return "ok";
    case RowStatus::found: return "found";
    case RowStatus::converged: return "converged";
    case RowStatus::non_finite: return "non_finite";
    case RowStatus::inaccurate: return "inaccurate";
    case RowStatus::outside_range: return "outside_range";
    case RowStatus::outside_domain: return "outside_domain";
    case RowStatus::not_converged: return "not_converged";
    case RowStatus::out_of_steps: return "out_of_steps";
    case RowStatus::stalled: return "stalled";
    default: return "unexplained";
  }
}

struct RowReport {
  std::vector<RowStatus> status = {};
  std::vector<std::ptrdiff_t> failed_rows = {};

  [[nodiscard]] bool ok() const { return failed_rows.empty(); }

  void add_row(RowStatus next) {
    if (!succeeded(next)) failed_rows.push_back(static_cast<std::ptrdiff_t>(status.size()));
    status.push_back(next);
  }
};

}  // namespace leftinv
