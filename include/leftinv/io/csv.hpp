// Tables from delimited text.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_columns.hpp"
#include "leftinv/io/csv_decimal_mark.hpp"
#include "leftinv/io/csv_layout.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/csv_summaries.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/utf8.hpp"

namespace leftinv::detail::csv {

[[noreturn]] inline void refuse_cell(const std::string& place, std::string_view text,
                                     char decimal_mark, bool in_first_row) {
  constexpr std::string_view advice =
      ". Put a number there, delete the row, or choose columns without this one";
  if (text.empty()) fail(place, ": expected a number, found an empty cell", advice);
  if (is_missing(text)) {
    fail(place, ": expected a number, found the missing value ", excerpt(text), advice);
  }
  if (parse_number(text, decimal_mark)) {
    fail(place, ": expected a finite number in the range of a double, found ", excerpt(text),
         advice);
  }
  if (is_number(text)) {
    fail(place, ": expected a number with the decimal mark \"", decimal_mark, "\", found ",
         excerpt(text), ". Mend the cell or set the other mark");
  }
  fail(place, ": expected a number, found the text ", excerpt(text), advice,
       in_first_row ? ". If the table begins lower, set the number of title lines; if commas, "
                      "semicolons, tabs or spaces do not separate its cells, set the delimiter"
                    : "");
}

inline void require_usable(const TableOptions& options, std::string_view file) {
  const char mark = options.decimal_mark.value_or('.');
  if (mark != '.' && mark != ',') {
    fail(file, R"(: expected the decimal mark "." or ",", found )", excerpt({&mark, 1}));
  }
  const char delimiter = options.delimiter.value_or(',');
  if (delimiter == '"' || delimiter == '\r' || delimiter == '\n') {
    fail(file, ": expected a delimiter other than a quote or a line end, found ",
         excerpt({&delimiter, 1}));
  }
}

// `part` lies within `text`.
inline void require_utf8(std::string_view part, std::string_view text, std::string_view file) {
  const std::size_t valid = utf8_length(part);
  if (valid == part.size()) return;
  const std::string_view before(text.data(), part.data() + valid);
  const auto breaks = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  fail(file, ", row ", breaks + 1, ": expected text in UTF-8, found the byte ",
       excerpt(part.substr(valid, 1)), " of another encoding. Save the table as \"CSV UTF-8\"");
}

// With no other column to show the delimiter, spaces set thousands apart only under a name, and
// beside a decimal comma or a delimiter that was set.
inline void refuse_spaced_numbers(const CsvLayout& layout, std::size_t column) {
  layout.for_each_row([&](const CsvRow& row) {
    const Cell& cell = row.cells[column];
    if (!is_spaced_number(cell.text)) return;
    fail(layout.file, ", row ", row.line, ": ", excerpt(cell.text),
         " is ambiguous: columns separated by spaces, or one number with its thousands set apart. ",
         "Give every row as many columns and no other delimiter, or remove the spaces");
  });
}

// The columns that may label a row.
inline std::vector<std::size_t> columns_besides(const std::vector<std::size_t>& chosen,
                                                const CsvContents& contents) {
  std::vector<bool> taken(contents.columns.size());
  for (const std::size_t column : chosen) taken[column] = true;
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < taken.size(); ++column) {
    if (!taken[column] && contents.columns[column].filled) others.push_back(column);
  }
  return others;
}

inline leftinv::Table parse(std::string_view text, const TableOptions& options,
                            std::string_view file) {
  require_usable(options, file);
  remove_any_prefix(text, {"\ufeff"});
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    fail(file, ", byte ", zero + 1, ": expected text in UTF-8, found a zero byte, as in UTF-16 or ",
         "a workbook. Save the table as \"CSV UTF-8\"");
  }
  // Columns that are not chosen may hold anything.
  if (options.columns.empty()) require_utf8(text, text, file);
  const CsvLayout layout = infer_layout(text, options, file);
  if (layout.has_header) {
    for (const Cell& cell : layout.top.cells) require_utf8(cell.text, text, file);
  }
  const CsvContents contents = survey(layout);
  std::vector<std::string> names = column_names(layout, contents.columns.size());
  const ColumnChoice choice = options.columns.empty()
                                  ? choose_data_columns(layout, contents)
                                  : ColumnChoice{find_columns(names, options.columns, file), {}};
  const std::vector<std::size_t>& chosen = choice.chosen;
  const char mark =
      options.decimal_mark ? *options.decimal_mark : infer_decimal_mark(layout, chosen, file);
  if (std::ranges::count(contents.columns, true, &ColumnContents::filled) == 1 &&
      !(layout.has_header && (options.delimiter || mark == ','))) {
    refuse_spaced_numbers(layout, chosen.front());
  }

  leftinv::Table table;
  table.values.resize(static_cast<Eigen::Index>(contents.rows), std::ssize(chosen));
  double* next = table.values.data();
  SummaryRows summaries(columns_besides(chosen, contents));
  layout.for_each_row([&](const CsvRow& row) {
    for (const std::size_t column : chosen) {
      const std::string_view cell = row.cells[column].text;
      const std::optional<double> value = parse_number(cell, mark);
      if (!value || !std::isfinite(*value)) {
        require_utf8(cell, text, file);
        refuse_cell(cell_place(file, row.line, column, names[column]), cell, mark,
                    row.line == layout.first_line);
      }
      *next++ = *value;
    }
    summaries.note(row);
  });
  summaries.refuse_any(table, file);
  table.names.reserve(chosen.size());
  for (const std::size_t column : chosen) table.names.push_back(std::move(names[column]));
  for (const std::size_t column : choice.left_out)
    table.left_out.push_back(std::move(names[column]));
  return table;
}

}  // namespace leftinv::detail::csv
