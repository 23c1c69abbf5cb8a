// Inferring how a text table is laid out: its delimiter, its header and its first row of data.
// Where two readings fit, the file is refused with the option that settles it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_delimiter.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_numeric_header.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/csv_sample.hpp"
#include "leftinv/io/csv_titles.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

// The columns in which numbers outnumber text.
inline std::vector<std::size_t> numeric_columns(std::span<const CsvRow> rows, std::size_t width) {
  std::vector<std::ptrdiff_t> lead(width);
  for (const CsvRow& row : rows) {
    for (std::size_t column = 0; column < std::min(width, row.cells.size()); ++column) {
      const std::string_view text = row.cells[column].text;
      if (!is_missing(text)) lead[column] += is_number(text) ? 1 : -1;
    }
  }
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    if (lead[column] > 0) columns.push_back(column);
  }
  return columns;
}

// pandas leaves the cell above the row labels empty, whatever the names beside it are.
inline bool has_corner_over_labels(std::span<const CsvRow> rows,
                                   const std::vector<std::string_view>& numbers) {
  const std::span<const CsvRow> body = rows.subspan(1);
  if (!rows.front().cells[0].text.empty()) return false;
  if (are_numbered(body)) return std::ranges::all_of(numbers, is_whole_number);
  return (looks_like_numbered_names(numbers) || (numbers.size() == 1 && numbers[0] == "0")) &&
         all_begin_with(body, is_text);
}

// The first row is a header if it has text, or quotes of its own, above the numeric columns.
inline bool infer_header(std::span<const CsvRow> rows, std::string_view file) {
  const CsvRow& first = rows.front();
  const std::vector<std::size_t> columns = numeric_columns(rows.subspan(1), first.cells.size());
  if (columns.empty()) return count_cells(first, is_number) == 0;

  std::vector<std::string_view> numbers;
  bool any_text = false;
  for (const std::size_t column : columns) {
    const Cell& cell = first.cells[column];
    const bool only_its_quotes = cell.quoted && !cell.text.empty() &&
                                 cell.text.find(',') == std::string_view::npos &&
                                 column < rows[1].cells.size() && !rows[1].cells[column].quoted;
    if (is_text(cell.text) || only_its_quotes) {
      any_text = true;
    } else if (!is_missing(cell.text)) {
      numbers.push_back(cell.text);
    }
  }
  if (numbers.empty()) return any_text;
  if (has_corner_over_labels(rows, numbers)) return true;
  const bool is_numbered = looks_like_numbered_names(numbers);
  if (!any_text && !is_numbered && !looks_like_an_axis(rows, columns)) return false;
  const char* const unlike_data =
      is_numbered ? "successive whole numbers from " : "ordered numbers unlike those below, from ";
  fail(file, ", row ", first.line,
       " is ambiguous: it may name the columns or hold data, since it has ",
       any_text ? "both text and numbers such as " : unlike_data, excerpt(numbers.front()),
       ". Set the header option to say which");
}

inline void require_closed_quotes(const RowSplitter& splitter, std::string_view file) {
  if (const std::optional<std::size_t> line = splitter.unclosed_quote()) {
    fail(file, ", row ", *line, ": expected a closing quote at the end of the cell, found none. ",
         "Close the quote or remove it");
  }
}

// The rows of data are not kept: each pass splits them afresh, so that memory holds only the text.
struct CsvLayout {
  std::string_view text;
  std::string_view file;
  char delimiter = ',';
  CsvRow top;  // the header or else the first row, which sets the width
  bool has_header = false;
  std::size_t first_line = 0;  // of the data

  void for_each_row(const auto& visit) const {
    RowSplitter splitter(text, delimiter, first_line - 1);
    for (CsvRow row; splitter.next(row);) {
      if (!is_comment(row, top.cells.size(), delimiter)) visit(std::as_const(row));
    }
    require_closed_quotes(splitter, file);
  }
};

[[noreturn]] inline void refuse_empty_table(const CsvLayout& layout, std::string_view found) {
  RowSplitter splitter(layout.text, layout.delimiter, layout.first_line - 1);
  for (CsvRow row; splitter.next(row);) {
  }
  require_closed_quotes(splitter, layout.file);
  fail(layout.file, ": expected rows of numbers, found ", found);
}

inline CsvLayout infer_layout(std::string_view text, const TableOptions& options,
                              std::string_view file) {
  const char delimiter =
      options.delimiter ? *options.delimiter : infer_delimiter(text, options, file);
  CsvLayout layout{text, file, delimiter, {}, false, options.title_lines.value_or(0) + 1};
  std::vector<CsvRow> sample = layout_sample(text, delimiter, layout.first_line - 1);
  const std::size_t width = usual_width(sample);
  if (width > 0) erase_comments(sample, width, delimiter, options);
  if (sample.empty()) refuse_empty_table(layout, "none");

  std::size_t titles = 0;
  if (!options.title_lines) {
    titles = (delimiter == blanks ? count_spaced_title_rows : count_title_rows)(sample, width);
  }
  // A header over row labels is narrower than the table, as titles are.
  const auto data = std::ranges::find_if(
      sample, [&](const CsvRow& row) { return row.width() == width && has_number(row); });
  const auto above_data = static_cast<std::size_t>(data - sample.begin()) - 1;
  const bool over_labels =
      data != sample.begin() && (above_data == 0 || !options.title_lines) &&
      (above_data <= titles || std::ranges::none_of(sample.begin(), data - 1, has_number)) &&
      is_header_over_labels(std::span(sample).subspan(above_data), width, delimiter, options, file);
  const std::span<CsvRow> rows = std::span(sample).subspan(over_labels ? above_data : titles);
  if (over_labels) rows[0].cells.insert(rows[0].cells.begin(), Cell{});

  layout.has_header = over_labels || (options.header ? *options.header : infer_header(rows, file));
  if (layout.has_header && rows.size() == 1) refuse_empty_table(layout, "only a header");
  layout.first_line = rows[layout.has_header ? 1 : 0].line;
  layout.top = std::move(rows[0]);
  return layout;
}

}  // namespace leftinv::detail::csv
