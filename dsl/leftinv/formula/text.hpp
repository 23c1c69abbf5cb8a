// Text that can be a template argument, so that compiler errors can show it.
#pragma once

#include <cstddef>

#include "leftinv/formula/tape.hpp"

namespace leftinv {

template <int N>
struct Text {
  detail::Table<char, N> chars{};

  constexpr Text() = default;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays, google-explicit-constructor): from a string literal
  constexpr Text(const char (&literal)[N]) {
    for (int i = 0; i < N; ++i) chars[i] = literal[i];
  }
};

namespace detail {

constexpr bool same_text(const char* a, const char* b) {
  for (; *a != 0 && *a == *b; ++a) ++b;
  return *a == *b;
}

// A short note built during constant evaluation. What does not fit is cut.
struct Note {
  static constexpr int capacity = 95;
  Table<char, capacity + 1> chars{};
  int length = 0;

  constexpr Note& operator+=(const char* text) {
    for (; *text != 0 && length < capacity; ++text) chars[length++] = *text;
    return *this;
  }
};

// Appends a number with up to six significant digits.
constexpr void append_number(Note& note, double number) {
  if (number < 0) note += "-";
  if (!intervals::is_finite(number)) {
    note += number < 0 || number > 0 ? "inf" : "nan";
    return;
  }
  double size = number < 0 ? -number : number;
  int exponent = 0;
  if (size != 0 && (size < 1e-3 || size >= 1e6)) {
    // What rounds to a power of ten counts as one.
    for (; size < 0.9999995; --exponent) size *= 10;
    for (; size >= 9.999995; ++exponent) size /= 10;
  }
  int decimals = 0;
  for (; size != 0 && size < 1e5; ++decimals) size *= 10;
  auto digits = static_cast<int>(size + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  for (; decimals > 0 && digits % 10 == 0; --decimals) digits /= 10;

  Table<char, 16> text{};
  int start = 15;
  for (int place = 0; digits > 0 || place <= decimals; ++place, digits /= 10) {
    if (place == decimals && place > 0) text[--start] = '.';
    text[--start] = static_cast<char>('0' + digits % 10);
  }
  note += text + start;
  if (exponent != 0) append_number(note += "e", exponent);
}

}  // namespace detail
}  // namespace leftinv
