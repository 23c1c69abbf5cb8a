#include "leftinv/base/report.hpp"

#include <doctest/doctest.h>

#include <cstddef>
#include <string>
#include <vector>

TEST_CASE("a report lists every row that has none of the three words for success") {
  using leftinv::RowStatus;
  leftinv::RowReport report;
  std::string words;
  for (int next = 0; next <= static_cast<int>(RowStatus::unexplained); ++next) {
    report.add_row(static_cast<RowStatus>(next));
    CHECK(report.ok() == (next < 3));
    words += std::string(to_string(report.status.back())) + " ";
  }
  CHECK(report.failed_rows == std::vector<std::ptrdiff_t>{3, 4, 5, 6, 7, 8, 9, 10});
  CHECK(words ==
        "ok found converged non_finite inaccurate outside_range outside_domain not_converged "
        "out_of_steps stalled unexplained ");
}
