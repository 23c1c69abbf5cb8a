// What a checked inverse reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace leftinv {

enum class InverseStatus : std::uint8_t {
  ok,
  non_finite,     // in y, in x, or on the way back
  inaccurate,     // rounding moves x, or a bijection does not return to y
  outside_range,  // y is not a value of the network
};

constexpr const char* to_string(InverseStatus status) {
  switch (status) {
    case InverseStatus::ok: return "ok";
    case InverseStatus::non_finite: return "non_finite";
    case InverseStatus::inaccurate: return "inaccurate";
    default: return "outside_range";
  }
}

// For x = inverse(y), sample by sample.
struct InverseChecks {
  std::vector<InverseStatus> status;
  std::vector<double> round_trip;  // the most that rounding was seen to move an entry of x
  std::vector<double> distance;    // ||forward(x) - y||, which bounds the distance from the range
  std::vector<std::ptrdiff_t> failed_rows;

  [[nodiscard]] bool ok() const { return failed_rows.empty(); }
};

template <class Values>
struct CheckedInverse : InverseChecks {
  Values values;
};

}  // namespace leftinv
