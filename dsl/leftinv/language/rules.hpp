// The rules. A broken one is a value while a network is checked, and becomes a type last: the
// name of that type is the compiler's message.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/text.hpp"
#include "leftinv/rules/core.hpp"
#include "leftinv/rules/flows.hpp"
#include "leftinv/rules/images.hpp"
#include "leftinv/rules/operators.hpp"
#include "leftinv/rules/random.hpp"
#include "leftinv/rules/weights.hpp"

// X(name, what its message shows after the layer)
#define LEFTINV_RULES(X)    \
  LEFTINV_CORE_RULES(X)     \
  LEFTINV_FLOW_RULES(X)     \
  LEFTINV_IMAGE_RULES(X)    \
  LEFTINV_OPERATOR_RULES(X) \
  LEFTINV_RANDOM_RULES(X)   \
  LEFTINV_WEIGHT_RULES(X)

namespace leftinv {

enum class Rule : std::uint8_t {
  none,
#define LEFTINV_ENUMERATOR(name, shown) name,
  LEFTINV_RULES(LEFTINV_ENUMERATOR)
#undef LEFTINV_ENUMERATOR
};

constexpr const char* to_string(Rule broken) {
  switch (broken) {
#define LEFTINV_NAME(name, shown) \
  case Rule::name: return #name;
    LEFTINV_RULES(LEFTINV_NAME)
#undef LEFTINV_NAME
    default: return "none";
  }
}

namespace detail {

// Positions from the outermost chain inwards, counted from 0.
struct Path {
  Table<int, 16> index{};
  int depth = 0;

  [[nodiscard]] constexpr Path then(int next) const {
    Path longer = *this;
    longer.index[longer.depth++] = next;
    return longer;
  }
  [[nodiscard]] constexpr Path then(const Path& inner) const {
    Path longer = *this;
    for (int i = 0; i < inner.depth; ++i) longer.index[longer.depth++] = inner.index[i];
    return longer;
  }
};

}  // namespace detail

// A rule with the two numbers or the text that its message shows.
struct Violation {
  Rule rule = Rule::none;
  int first = 0;
  int second = 0;
  detail::Note text;
  detail::Path path;

  constexpr Violation() = default;
  constexpr explicit Violation(Rule broken, int a = 0, int b = 0)
      : rule(broken), first(a), second(b) {}
  constexpr Violation(Rule broken, const char* part) : rule(broken) { text += part; }

  constexpr explicit operator bool() const { return rule != Rule::none; }
};

namespace rule {

struct none_is_broken {};
template <int... Path>
struct layer {};
template <int>
struct m {};
template <int>
struct n {};
template <int>
struct expected {};
template <int>
struct found {};
template <int>
struct kept {};
template <int>
struct changed {};
template <Text>
struct part {};

#define LEFTINV_MESSAGE(name, shown) \
  template <class...>                \
  struct name {};
LEFTINV_RULES(LEFTINV_MESSAGE)
#undef LEFTINV_MESSAGE

template <class Reason>
concept Obeyed = std::is_same_v<Reason, none_is_broken>;

}  // namespace rule

namespace detail {

enum class Shown : std::uint8_t { none, m_n, expected_found, kept_changed, text };

template <int Length>
constexpr Text<Length + 1> as_text(const Note& note) {
  Text<Length + 1> text;
  for (int i = 0; i < Length; ++i) text.chars[i] = note.chars[i];
  return text;
}

// The numbers arrive as arguments of their own, or clang would print how they were computed.
template <template <class...> class Message, Shown What, int A, int B, Text Part, int... Path>
constexpr auto spell() {
  using Layer = rule::layer<Path...>;
  if constexpr (What == Shown::m_n) {
    return Message<Layer, rule::m<A>, rule::n<B>>{};
  } else if constexpr (What == Shown::expected_found) {
    return Message<Layer, rule::expected<A>, rule::found<B>>{};
  } else if constexpr (What == Shown::kept_changed) {
    return Message<Layer, rule::kept<A>, rule::changed<B>>{};
  } else if constexpr (What == Shown::text) {
    return Message<Layer, rule::part<Part>>{};
  } else {
    return Message<Layer>{};
  }
}

template <template <class...> class Message, Shown What, Violation Broken, int... Level>
constexpr auto message(std::integer_sequence<int, Level...> /*levels*/) {
  return spell<Message, What, Broken.first, Broken.second, as_text<Broken.text.length>(Broken.text),
               Broken.path.index[Level]...>();
}

template <Violation Broken>
constexpr auto message() {
  [[maybe_unused]] constexpr auto levels = std::make_integer_sequence<int, Broken.path.depth>{};
#define LEFTINV_CASE(name, shown)                             \
  if constexpr (Broken.rule == Rule::name) {                  \
    return message<rule::name, Shown::shown, Broken>(levels); \
  } else
  LEFTINV_RULES(LEFTINV_CASE) { return rule::none_is_broken{}; }
#undef LEFTINV_CASE
}

}  // namespace detail
}  // namespace leftinv
