// Text in files is UTF-8. Nothing else is recognised or converted.
#pragma once

#include <cstddef>
#include <string_view>

#include <boost/locale/utf.hpp>

namespace leftinv::detail {

// The length of the longest beginning that is UTF-8.
inline std::size_t utf8_length(std::string_view text) {
  namespace utf = boost::locale::utf;
  auto end = text.begin();
  for (auto next = end; utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()));)
    end = next;
  return static_cast<std::size_t>(end - text.begin());
}

}  // namespace leftinv::detail
