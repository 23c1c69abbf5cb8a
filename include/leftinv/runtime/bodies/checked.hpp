// An inverse with evidence: a proof over the reals does not make floating point work.
//
// A round trip from the computed x proves little, since it repeats the rounding that made x. So
// this also asks how far x moves when y moves by one rounding, and makes round trips from points
// beside x, which rounding has not chosen.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/base/size.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/runtime/bodies/amplification.hpp"
#include "leftinv/runtime/inverse_checks.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

// The input or the output of a route, with room for rows like the given ones.
template <class T>
class Probe {
 public:
  Probe(const Samples<const T>& given, const Space& space)
      : given_(given),
        supports_(space, given.columns),
        numbers_(static_cast<std::size_t>(given.rows * given.columns)) {}

  [[nodiscard]] Samples<T> room() { return {numbers_.data(), given_.rows, width(), width()}; }
  [[nodiscard]] Samples<const T> rows() const {
    return {numbers_.data(), given_.rows, width(), width()};
  }

  // Fills the room with step(entry, sign), or with the opposite step where that leaves the domain.
  // In each group of four columns, the patterns 0 to 3 give the rows of a Hadamard matrix as signs.
  // So any two of those columns move in opposite ways in some pattern.
  void move(unsigned pattern, const auto& step) {
    Random random{Seed{pattern}};
    T group = 1;
    for (Index i = 0; i < width(); ++i) {
      if (i > 0 && i % 4 == 0) group = random.below(2) == 0 ? 1 : -1;
      const T sign =
          std::popcount(pattern & static_cast<unsigned>(i % 4)) % 2 == 0 ? group : -group;
      const Support<T> support = supports_[i];
      for (Index row = 0; row < given_.rows; ++row) {
        T moved = step(given_(row, i), sign);
        if (support.excludes(moved)) moved = step(given_(row, i), -sign);
        room()(row, i) = support.excludes(moved) ? given_(row, i) : moved;
      }
    }
  }

  [[nodiscard]] Size size(Index row) const {
    return size_of(width(), [&](Index i) { return double{given_(row, i)}; });
  }

  [[nodiscard]] Size gap_to(const Samples<const T>& other, Index row) const {
    return size_of(width(), [&](Index i) {
      const double gap = double{rows()(row, i)} - other(row, i);
      return supports_.domain(i) == angles ? std::remainder(gap, 2 * std::numbers::pi) : gap;
    });
  }

  // How far the given row lies beyond the domain.
  [[nodiscard]] double excess(Index row) const {
    const auto beyond = [&](Index i) {
      return double{given_(row, i)} - supports_[i].nearest(given_(row, i));
    };
    return size_of(width(), beyond).largest;
  }

 private:
  [[nodiscard]] Index width() const { return given_.columns; }

  Samples<const T> given_;
  Supports<T> supports_;
  std::vector<T> numbers_;
};

template <class T>
InverseChecks Route<T>::check_inverse(const Samples<const T>& y, const Samples<const T>& x,
                                      bool onto, double tolerance) const {
  if (!is_finite(tolerance) || tolerance < 0)
    fail("tolerance: expected a finite number from 0, found ", tolerance);
  Probe<T> near_x(x, input_space());
  Probe<T> x_again(x, input_space());
  Probe<T> near_y(y, output_space());
  const auto round_trip = [&](const Samples<const T>& from) {
    run(Task::forward, from, near_y.room());
    run(Task::inverse, near_y.rows(), x_again.room());
  };

  InverseChecks checks;
  checks.amplification = Amplification<T>(*this, stages_, manner_, y, x).of_rows();
  round_trip(x);
  std::vector<bool> finite;
  for (Index row = 0; row < y.rows; ++row) {
    checks.distance.push_back(near_y.gap_to(y, row).length);
    checks.round_trip.push_back(x_again.gap_to(x, row).largest);
    finite.push_back(is_finite(checks.distance[row]) && is_finite(checks.round_trip[row]));
  }
  const auto note = [&](Index row, double moved) {
    checks.round_trip[row] = std::max(checks.round_trip[row], moved);
  };

  for (unsigned pattern = 0; pattern < std::min<Index>(y.columns, 4); ++pattern) {
    near_y.move(pattern, [](T entry, T sign) {
      return std::nextafter(entry, sign * std::numeric_limits<T>::infinity());
    });
    run(Task::inverse, near_y.rows(), x_again.room());
    for (Index row = 0; row < y.rows; ++row) note(row, x_again.gap_to(x, row).largest);
  }

  // The step is just over the tolerance, so an inverse that cannot see it fails the check. How far
  // it moves y becomes the unit of y, for data that are much smaller than 1.
  std::vector<double> unit(static_cast<std::size_t>(y.rows));
  for (const unsigned pattern : {0U, 1U}) {
    near_x.move(pattern, [&](T entry, T sign) {
      const double step = 1.1 * tolerance * (1 + std::abs(entry));
      return static_cast<T>(entry + (pattern == 0 ? sign : -sign) * step);
    });
    round_trip(near_x.rows());
    for (Index row = 0; row < y.rows; ++row) {
      const double moved = x_again.gap_to(near_x.rows(), row).largest;
      if (is_finite(moved)) note(row, moved);  // an overflow there says nothing of x
      unit[row] = std::max(unit[row], near_y.gap_to(y, row).length - checks.distance[row]);
    }
  }

  for (Index row = 0; row < y.rows; ++row) {
    const double size = near_y.size(row).length;
    RowStatus status = RowStatus::ok;
    if (checks.distance[row] > tolerance * size + std::min(tolerance, unit[row]))
      status = onto ? RowStatus::inaccurate : RowStatus::outside_range;
    const double allowed = tolerance * (1 + near_x.size(row).largest);
    if (checks.round_trip[row] > allowed) {
      status = RowStatus::inaccurate;
    } else if (near_x.excess(row) > allowed) {
      status = RowStatus::outside_range;
    }
    if (!finite[row]) status = RowStatus::non_finite;
    if (status != RowStatus::ok && is_finite(size) && near_y.excess(row) > 0)
      status = RowStatus::outside_range;
    checks.add_row(status);
  }
  return checks;
}

}  // namespace leftinv::detail
