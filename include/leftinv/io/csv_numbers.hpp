// Numbers as people and spreadsheets spell them, whatever the program's locale.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <locale>
#include <optional>
#include <string>
#include <string_view>

namespace leftinv::detail::csv {

inline bool remove_any_prefix(std::string_view& text,
                              std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.starts_with(prefix)) {
      text.remove_prefix(prefix.size());
      return true;
    }
  }
  return false;
}

inline std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

// Without thousands, and with a point. A magnitude that a double cannot hold gives NaN.
// libc++ 19 has no from_chars for doubles. Its <locale> declares strtod_l on every system.
inline std::optional<double> parse_plain_number(std::string_view text) {
  // strtod_l would also take a leading space or plus sign, and hexadecimal.
  const auto is_hexadecimal = [](char letter) { return letter == 'x' || letter == 'X'; };
  if (text.empty() || text[0] < '-' || std::ranges::any_of(text.substr(0, 3), is_hexadecimal)) {
    return std::nullopt;
  }
  static const locale_t classic = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = strtod_l(terminated.c_str(), &end, classic);
  if (end != terminated.c_str() + terminated.size()) return std::nullopt;
  const bool is_lost = errno == ERANGE && (value == 0 || std::isinf(value));
  return is_lost ? std::numeric_limits<double>::quiet_NaN() : value;
}

// Thousands may be set apart, in groups of exactly three, by the other mark, a space or an
// apostrophe. An exponent may be Fortran's, as in 1.5D+03.
inline std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> value = parse_plain_number(text)) return value;
  }
  if (!text.empty() && text[0] >= 'A' && text[0] <= 'z') return parse_plain_number(text);  // inf
  const std::string_view other_mark = decimal_mark == ',' ? "." : ",";
  const bool negative = remove_any_prefix(text, {"-", "\u2212"});
  if (!negative) remove_any_prefix(text, {"+"});

  std::string plain(text.substr(0, leading_digits(text)));
  text.remove_prefix(plain.size());
  if (!plain.empty() && plain.size() <= 3 && plain[0] != '0') {
    while (remove_any_prefix(text, {other_mark, " ", "'", "\u00a0", "\u202f", "\u2019"})) {
      if (leading_digits(text) != 3) return std::nullopt;
      plain += text.substr(0, 3);
      text.remove_prefix(3);
      if (text.find_first_of("eE") == 0) return std::nullopt;  // 1,234e5 has no thousands
    }
  }
  if (text.starts_with('-') || text.find(other_mark) != std::string_view::npos) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, decimal_mark, '.');
  const std::size_t sign = plain.find_first_of("+-");
  if (sign != plain.npos && plain.find('.') < sign &&
      (plain[sign - 1] == 'D' || plain[sign - 1] == 'd')) {
    plain[sign - 1] = 'e';
  }
  const std::optional<double> value = parse_plain_number(plain);
  return value && negative ? -*value : value;
}

inline bool is_number(std::string_view text) {
  return parse_number(text, '.') || parse_number(text, ',');
}

inline bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 11> marks{"",     "NA",   "N/A", "n/a", "#N/A", "null",
                                                   "NULL", "None", "?",   "-",   "."};
  const bool formula_error = text == "#NAME?" || (text.starts_with('#') && text.ends_with('!') &&
                                                  text.find(' ') == text.npos);  // #DIV/0!
  return formula_error || std::ranges::find(marks, text) != marks.end();
}

inline bool is_text(std::string_view text) { return !is_missing(text) && !is_number(text); }

inline bool is_whole_number(std::string_view text) {
  remove_any_prefix(text, {"-"});
  return !text.empty() && leading_digits(text) == text.size();
}

// 170 165 180 is one number by the rule for thousands, but far more often three.
inline bool is_spaced_number(std::string_view text) {
  return text.find(' ') != std::string_view::npos && is_number(text);
}

// A number with a sign of currency, a short unit or further numbers: $5, 5%, (5), 5 kg, 5|6.
inline bool is_quantity(std::string_view text) {
  while (remove_any_prefix(text, {"$", "\u20ac", "\u00a3", "\u00a5", "(", "'", "=", "\"", "<", ">",
                                  "~", "-", "\u2212", "\u2013", "+", " ", "\u00a0"})) {
  }
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789.,"));
  if (!is_number(number)) return false;
  text.remove_prefix(number.size());
  const bool spaced = remove_any_prefix(text, {" ", "\t", "\u00a0", "\u202f"});
  if (text.find_first_of("0123456789") == std::string_view::npos) return text.size() <= 4;
  return remove_any_prefix(text, {"|", ";", "\u00b1"}) ||
         (spaced && is_number(text.substr(0, text.find_first_of(" \t"))));
}

}  // namespace leftinv::detail::csv
