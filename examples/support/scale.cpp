#include "support/scale.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "leftinv/base/error.hpp"

namespace examples {
namespace {

constexpr double most_intervals = 7;

// Enough digits to tell apart numbers that are `step` apart.
std::string label_of(double value, double step) {
  if (value == 0) return "0";
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9));
  const int last_place = static_cast<int>(std::floor(std::log10(step) + 1e-9));
  std::ostringstream text;
  if (exponent >= -3 && exponent <= 4) {
    text << std::fixed << std::setprecision(std::max(0, -last_place)) << value;
  } else {
    text << std::setprecision(exponent - last_place + 1) << value / std::pow(10.0, exponent) << 'e'
         << exponent;
  }
  return text.str();
}

std::vector<Tick> linear_ticks(Range range) {
  const double least = (range.high - range.low) / most_intervals;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= least) step = factor * power;
  }
  std::vector<Tick> ticks;
  const double first = std::ceil(range.low / step - 1e-9);
  for (int i = 0; i <= most_intervals && first + i <= range.high / step + 1e-9; ++i) {
    ticks.push_back({(first + i) * step, label_of((first + i) * step, step)});
  }
  return ticks;
}

std::vector<Tick> log_ticks(Range decades) {
  const double length = decades.high - decades.low;
  if (length < 1) return linear_ticks({std::pow(10.0, decades.low), std::pow(10.0, decades.high)});
  const auto stride = static_cast<int>(std::ceil(length / most_intervals));
  std::vector<Tick> ticks;
  for (auto decade = static_cast<int>(std::floor(decades.low)); decade <= decades.high; ++decade) {
    const double power = std::pow(10.0, decade);
    for (const double factor : length < 2.5 ? Values{1, 2, 5} : Values{1}) {
      const double share = decades.share_of(decade + std::log10(factor));
      if (decade % stride == 0 && share > -1e-9 && share < 1 + 1e-9) {
        ticks.push_back({factor * power, label_of(factor * power, power)});
      }
    }
  }
  return ticks;
}

}  // namespace

Range range_of(const Values& values, double margin) {
  Values finite = values;
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  if (finite.empty()) return {};
  const auto [low, high] = std::ranges::minmax(finite);
  const bool is_flat = high - low <= 1e-12 * std::abs(high);
  const double extra = is_flat ? std::max(0.5, 0.1 * std::abs(high)) : margin * (high - low);
  return {low - extra, high + extra};
}

Scale::Scale(const Values& values, double margin, bool is_log, std::optional<Range> limits)
    : is_log_(is_log) {
  if (limits) {
    range_ = {warped(limits->low), warped(limits->high)};
    if (!std::isfinite(length()) || length() <= 0) {
      leftinv::detail::fail("plot: expected finite increasing limits, positive on a log axis, ",
                            "found ", limits->low, " to ", limits->high);
    }
    return;
  }
  Values positions;
  for (const double value : values) positions.push_back(warped(value));
  range_ = range_of(positions, margin);
}

double Scale::warped(double value) const { return is_log_ ? std::log10(value) : value; }

double Scale::value_at(double share) const {
  const double position = std::lerp(range_.low, range_.high, share);
  return is_log_ ? std::pow(10.0, position) : position;
}

void Scale::widen_to(double length) {
  const double extra = std::max(0.0, length - this->length()) / 2;
  range_ = {range_.low - extra, range_.high + extra};
}

std::vector<Tick> Scale::ticks() const {
  return is_log_ ? log_ticks(range_) : linear_ticks(range_);
}

}  // namespace examples
