// The intervals of an OntoBounds layer, which a model stores with its other numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "leftinv/layers/onto.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv {

namespace detail {

// The two blocks of the model's one OntoBounds layer.
inline const NamedBlock* bounds_blocks(const Outline& outline, const char* call) {
  const auto count = std::ranges::count(outline.blocks, Holds::lows_then_highs, &Block::holds);
  const auto found = std::ranges::find(outline.blocks, Holds::lows_then_highs, &Block::holds);
  if (count != 1) fail(call, ": expected a model with one OntoBounds layer, found ", count);
  return &*found;
}

template <class T>
std::vector<Interval> intervals_in(const Network<T>& network, const NamedBlock* blocks) {
  const T* const bounds = network.stored().data() + blocks[0].offset;
  const T* const ends = network.stored().data() + blocks[1].offset;
  std::vector<Interval> intervals(blocks[1].size());
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    if (ends[i] == 1 || ends[i] == 3) intervals[i].low = bounds[i];
    if (ends[i] >= 2) intervals[i].high = bounds[intervals.size() + i];
  }
  return intervals;
}

}  // namespace detail

// One interval for each channel. An end may be infinite; no end is reached.
template <detail::IsModel M, class T = typename M::Scalar>
void set_bounds(M& model, const std::vector<Interval>& intervals) {
  const detail::NamedBlock* const blocks =
      detail::bounds_blocks(detail::network_of(model).outline(), "set_bounds");
  const int n = blocks[1].rows;
  if (std::ssize(intervals) != n)
    detail::fail("set_bounds: expected ", n, " intervals, found ", intervals.size());
  Batch<double, 1> bounds(2 * n);
  Batch<double, 1> ends(n);
  for (int i = 0; i < n; ++i) {
    const Interval& each = intervals[static_cast<std::size_t>(i)];
    if (!(each.low < each.high))
      detail::fail("set_bounds, channel ", i, ": expected low < high, found ", to_string(each));
    if (sizeof(T) < sizeof(double) && detail::end_beyond_float(each) != 0) {
      detail::fail("set_bounds, channel ", i,
                   ": expected ends that float can hold and tell apart, found ", to_string(each),
                   "; use a model in double");
    }
    ends[i] = detail::OntoIntervals::ends_of(each);
    // An end that is not used only has to lie on its side of the other.
    const double used =
        std::isfinite(each.low) ? each.low : (std::isfinite(each.high) ? each.high : 0);
    bounds[i] = std::isfinite(each.low) ? each.low : used - 1 - std::abs(used) / 2;
    bounds[n + i] = std::isfinite(each.high) ? each.high : used + 1 + std::abs(used) / 2;
  }
  const std::size_t first = blocks[0].offset;
  const std::size_t second = blocks[1].offset;
  detail::changing(model, [&](detail::Network<T>& network) {
    std::vector<T> numbers(network.stored().begin(), network.stored().end());
    Eigen::Map<Batch<T, 1>>(&numbers[first], 2 * n) = bounds.cast<T>();
    Eigen::Map<Batch<T, 1>>(&numbers[second], n) = ends.cast<T>();
    network.store(numbers, "set_bounds");
  });
}

template <detail::IsModel M>
std::vector<Interval> get_bounds(const M& model) {
  const auto& network = detail::network_of(model);
  return detail::intervals_in(network, detail::bounds_blocks(network.outline(), "get_bounds"));
}

}  // namespace leftinv
