// A table as delimited text that reads back the same.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_delimiter.hpp"
#include "leftinv/io/csv_names.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

// Each number has the fewest digits that read back as the same double. Integers are written
// out: 100000, and not 1e+05.
inline std::string to_text(const leftinv::Table& table, char delimiter) {
  std::string text;
  for (std::size_t column = 0; column < table.names.size(); ++column) {
    const std::string& name = table.names[column];
    text += header_cell(trimmed(name).empty() ? default_column_name(column) : name) + delimiter;
  }
  text.back() = '\n';
  std::array<char, 32> digits{};
  for (Eigen::Index row = 0; row < table.values.rows(); ++row) {
    for (const double value : table.values.row(row)) {
      char* const end = digits.data() + digits.size();
      const bool is_integer = std::abs(value) < 0x1p53 && value == std::round(value);
      text.append(digits.data(),
                  is_integer
                      ? std::to_chars(digits.data(), end, value, std::chars_format::fixed).ptr
                      : std::to_chars(digits.data(), end, value).ptr);
      text += delimiter;
    }
    text.back() = '\n';
  }
  // Numbers between other delimiters inside the names can outvote a short table's own.
  if (table.names.size() > 1 && infer_delimiter(text, {}, "a table's copy") != delimiter) {
    fail("a table's column names: expected no numbers between delimiters, which would hide the ",
         "real one, found ", excerpt(text));
  }
  return text;
}

}  // namespace leftinv::detail::csv
