// The names of columns, to and from the cells of a header.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "leftinv/base/error.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/utf8.hpp"

namespace leftinv::detail::csv {

// A spreadsheet runs a cell that begins with = + - or @, even in quotes, but not after an
// apostrophe. So writing adds one there, also to a name that has some already, and reading removes
// it.
inline bool begins_like_formula(std::string_view name) {
  while (remove_any_prefix(name, {"'", " ", "\t", "\r", "\n", "\u00a0"})) {
  }
  return name.find_first_of("=+-@") == 0;
}

inline std::string name_in(const Cell& cell) {
  const bool guarded = cell.text.starts_with('\'') && begins_like_formula(cell.text);
  return cell.unescaped().substr(guarded ? 1 : 0);
}

// Unquoted, "day 1" and "share NaN" would look like rows whose cells are separated by blanks.
inline bool could_split_into_numbers(std::string_view name) {
  if (name.find(' ') == std::string_view::npos) return false;
  CsvRow words;
  RowSplitter(name, blanks, 0).next(words);
  return name.find_first_of("0123456789") != std::string_view::npos ||
         std::ranges::any_of(words.cells, is_number, &Cell::text);
}

// Quotes also keep a name such as 2024 from being read back as data. They cannot do that for 1,5,
// which has them as data too.
inline std::string header_cell(std::string name) {
  if (utf8_length(name) < name.size() || name.find('\0') != std::string::npos) {
    fail("a table's column names: expected text in UTF-8, found ", excerpt(name));
  }
  if (begins_like_formula(name)) name.insert(0, 1, '\'');
  if (is_number(trimmed(name)) && name.find(',') != std::string::npos) {
    fail("a table's column names: expected no number with a comma, which would be read back as ",
         "data, found ", excerpt(name));
  }
  if (is_text(name) && !could_split_into_numbers(name) &&
      name.find_first_of(",;\t\r\n\"#") == std::string::npos && !name.starts_with("\ufeff")) {
    return name;
  }
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace leftinv::detail::csv
