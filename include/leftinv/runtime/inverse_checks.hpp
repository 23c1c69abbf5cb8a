// What a checked inverse reports.
#pragma once

#include <vector>

#include "leftinv/base/report.hpp"

namespace leftinv {

using InverseStatus = RowStatus;

// For x = inverse(y), sample by sample: ok, non_finite, inaccurate or outside_range.
struct InverseChecks : RowReport {
  std::vector<double> round_trip;  // the most that rounding was seen to move an entry of x
  std::vector<double> distance;    // ||forward(x) - y||, which bounds the distance from the range
  std::vector<double> amplification;  // the most that a small change in y grows on its way to x
};

template <class Values>
struct CheckedInverse : InverseChecks {
  Values values;
};

}  // namespace leftinv
