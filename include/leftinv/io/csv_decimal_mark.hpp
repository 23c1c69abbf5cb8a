// Inferring whether the numbers of a text table have a decimal point or a decimal comma.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/csv_layout.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

struct MarkedCell {
  std::size_t line;
  std::size_t column;
  std::string_view text;
};

// The first cells that are numbers only with a decimal point, only with a decimal comma, or
// different numbers with each, as 1.234 and 1,234 are.
struct DecimalEvidence {
  std::optional<MarkedCell> point, comma, either_with_point, either_with_comma;

  void note(const MarkedCell& cell) {
    const bool has_point = std::ranges::find(cell.text, '.') != cell.text.end();
    const bool has_comma = std::ranges::find(cell.text, ',') != cell.text.end();
    if ((!has_point && !has_comma) || (point && !has_comma)) return;
    const bool by_point = parse_number(cell.text, '.').has_value();
    const bool by_comma = parse_number(cell.text, ',').has_value();
    if (!by_point && !by_comma) return;
    std::optional<MarkedCell>& either = has_point ? either_with_point : either_with_comma;
    std::optional<MarkedCell>& only = by_point ? point : comma;
    std::optional<MarkedCell>& slot = by_point && by_comma ? either : only;
    if (!slot) slot = cell;
  }
};

// One mark serves the whole file. The chosen columns decide it, then the others, then custom:
// a comma goes with semicolons, and a point with every other delimiter.
inline char infer_decimal_mark(const CsvLayout& layout, const std::vector<std::size_t>& chosen,
                               std::string_view file) {
  constexpr std::size_t lines_of_other_columns = 200;
  const char delimiter = layout.delimiter;
  DecimalEvidence seen;
  DecimalEvidence anywhere;
  layout.for_each_row([&](const CsvRow& row) {
    for (const std::size_t column : chosen) seen.note({row.line, column, row.cells[column].text});
    if (seen.point || seen.comma || row.line > layout.first_line + lines_of_other_columns) return;
    for (const Cell& cell : row.cells) anywhere.note({row.line, 0, cell.text});
  });
  if (seen.point && seen.comma) {
    fail(file, ": expected one decimal mark, found ", excerpt(seen.point->text), " in row ",
         seen.point->line, ", column ", seen.point->column + 1, " and ", excerpt(seen.comma->text),
         " in row ", seen.comma->line, ", column ", seen.comma->column + 1,
         ". Write every number with the same mark");
  }
  if (seen.point || seen.comma) return seen.point ? '.' : ',';
  if (anywhere.point.has_value() != anywhere.comma.has_value()) return anywhere.point ? '.' : ',';

  const auto& unusual = delimiter == ';' ? seen.either_with_point : seen.either_with_comma;
  if (!unusual) return delimiter == ';' ? ',' : '.';
  fail(file, ", row ", unusual->line, ", column ", unusual->column + 1, ": ",
       excerpt(unusual->text),
       " is ambiguous: its mark may begin the decimals or set the thousands apart. ",
       "Set the decimal mark to \".\" or \",\"");
}

}  // namespace leftinv::detail::csv
