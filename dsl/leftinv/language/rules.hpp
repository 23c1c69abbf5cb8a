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

struct RuleName {
  const char* text;
};

// LEFTINV_RULE specialises it. A template argument can point to a variable, but not to a literal.
template <const RuleName* Name>
struct OwnRule;

}  // namespace detail

// One of the library's rules, or one that LEFTINV_RULE declares. As a Rule, that is layer_refuses.
struct AnyRule {
  Rule listed = Rule::none;
  bool is_own = false;  // under -fsanitize=undefined, g++ cannot compare `name` while compiling
  const detail::RuleName* name = nullptr;

  constexpr AnyRule() = default;
  constexpr AnyRule(Rule rule) : listed(rule) {}
  constexpr explicit AnyRule(const detail::RuleName* own)
      : listed(Rule::layer_refuses), is_own(true), name(own) {}
  constexpr operator Rule() const { return listed; }

  constexpr bool operator==(Rule other) const { return !is_own && listed == other; }
  constexpr bool operator==(const AnyRule& other) const {
    return other.is_own ? is_own && detail::same_text(name->text, other.name->text)
                        : *this == other.listed;
  }
};

constexpr const char* to_string(const AnyRule& broken) {
  return broken.is_own ? broken.name->text : to_string(broken.listed);
}

// A rule with the two numbers or the text that its message shows.
struct Violation {
  AnyRule rule;
  int first = 0;
  int second = 0;
  detail::Note text;
  detail::Path path;

  constexpr Violation() = default;
  constexpr explicit Violation(AnyRule broken, int a = 0, int b = 0)
      : rule(broken), first(a), second(b) {}
  constexpr Violation(AnyRule broken, const char* part) : rule(broken) { text += part; }

  constexpr explicit operator bool() const { return rule.listed != Rule::none; }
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
  // The final zero is copied too, or clang prints a text of 8, 16 or 32 characters as numbers.
  for (int i = 0; i <= Length; ++i) text.chars[i] = note.chars[i];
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
  constexpr Rule listed = Broken.rule.listed;
#define LEFTINV_CASE(name, shown)                             \
  if constexpr (listed == Rule::name) {                       \
    return message<rule::name, Shown::shown, Broken>(levels); \
  } else
  if constexpr (Broken.rule.is_own) {
    return OwnRule<Broken.rule.name>::template spelled<Broken>(levels);
  } else {
    LEFTINV_RULES(LEFTINV_CASE) { return rule::none_is_broken{}; }
  }
#undef LEFTINV_CASE
}

}  // namespace detail
}  // namespace leftinv

// Declares the rule `name`, at global scope, and its message leftinv::rule::name. After the layer,
// that shows one of: none, m_n, expected_found, kept_changed, text.
#define LEFTINV_RULE(name, shown)                                       \
  namespace leftinv::rule {                                             \
  template <class...>                                                   \
  struct name {};                                                       \
  }                                                                     \
  namespace leftinv::detail::rule_names {                               \
  inline constexpr RuleName name{#name};                                \
  }                                                                     \
  template <>                                                           \
  struct leftinv::detail::OwnRule<&leftinv::detail::rule_names::name> { \
    template <Violation Broken>                                         \
    static constexpr auto spelled(auto levels) {                        \
      return message<rule::name, Shown::shown, Broken>(levels);         \
    }                                                                   \
  };                                                                    \
  inline constexpr leftinv::AnyRule name { &leftinv::detail::rule_names::name }
