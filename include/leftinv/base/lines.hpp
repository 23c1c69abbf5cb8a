// Compares the texts that files record.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

// Throws at the first pair of lines that are not `same`, and quotes both.
template <class Same = std::equal_to<>>
void require_same_lines(std::string_view expected, std::string_view found, const std::string& place,
                        const Same& same = {}) {
  const auto take_line = [](std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  };
  const auto shown = [](std::string_view line) {
    return line.empty() ? "nothing more" : "'" + std::string(line.substr(0, 300)) + "'";
  };
  while (!expected.empty() || !found.empty()) {
    const std::string_view ours = take_line(expected);
    const std::string_view theirs = take_line(found);
    if (!same(ours, theirs)) fail(place, ": expected ", shown(ours), ", found ", shown(theirs));
  }
}

}  // namespace leftinv::detail
