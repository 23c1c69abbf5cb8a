// The exception that the library throws for bad input.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>

namespace leftinv {

// Its message names the place, what was expected and what was found.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace detail
}  // namespace leftinv
