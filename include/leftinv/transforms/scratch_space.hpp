// Addresses for the values of one program. Each gets the smallest gap that holds it.
#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "leftinv/base/linkage.hpp"

namespace leftinv::detail {

class ScratchSpace {
 public:
  [[nodiscard]] std::size_t peak() const { return peak_; }

  LEFTINV_SETUP std::size_t take(std::size_t size) {
    const auto best = by_size_.lower_bound({size, 0});
    if (best != by_size_.end()) {
      const auto [room, start] = *best;
      close(gaps_.find(start));
      if (room > size) open(start + size, room - size);
      return start;
    }
    std::size_t start = peak_;
    if (!gaps_.empty() && end_of(*gaps_.rbegin()) == peak_) start -= close(std::prev(gaps_.end()));
    peak_ = start + size;
    return start;
  }

  LEFTINV_SETUP void release(std::size_t start, std::size_t size) {
    if (const auto next = gaps_.find(start + size); next != gaps_.end()) size += close(next);
    const auto after = gaps_.lower_bound(start);
    if (after != gaps_.begin() && end_of(*std::prev(after)) == start) {
      const std::size_t before = close(std::prev(after));
      start -= before;
      size += before;
    }
    open(start, size);
  }

 private:
  using Gaps = std::map<std::size_t, std::size_t>;  // start and size

  static std::size_t end_of(const Gaps::value_type& gap) { return gap.first + gap.second; }

  void open(std::size_t start, std::size_t size) {
    gaps_.emplace(start, size);
    by_size_.emplace(size, start);
  }

  // Returns its size.
  std::size_t close(Gaps::iterator gap) {
    const auto [start, size] = *gap;
    by_size_.erase({size, start});
    gaps_.erase(gap);
    return size;
  }

  Gaps gaps_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t peak_ = 0;
};

}  // namespace leftinv::detail
