// Where a text table begins: below its titles and comments.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/csv_sample.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

// numpy.savetxt writes the header as a comment, so the last one above the data stays if it fits.
inline void erase_comments(std::vector<CsvRow>& rows, std::size_t width, char delimiter,
                           const TableOptions& options) {
  const auto comment = [&](const CsvRow& row) { return is_comment(row, width, delimiter); };
  const auto first = std::ranges::find_if_not(rows, comment);
  if (first != rows.begin() && first != rows.end() && has_number(*first)) {
    CsvRow& last = first[-1];
    if (last.cells.size() == width && options.header.value_or(could_be_header(last)))
      last.after_hash = false;
  }
  std::erase_if(rows, comment);
}

// pandas numbers rows from 0, and R from 1.
inline bool are_numbered(std::span<const CsvRow> rows) {
  std::size_t next = rows.front().cells[0].text == "0" ? 0 : 1;
  return std::ranges::all_of(
      rows, [&](const CsvRow& row) { return row.cells[0].text == std::to_string(next++); });
}

// R's write.table gives the row labels no cell in the header. Among commas they must be quoted, as
// they are by default, since a decimal comma also makes a row longer than the header.
inline bool is_header_over_labels(std::span<const CsvRow> rows, std::size_t width, char delimiter,
                                  const TableOptions& options, std::string_view file) {
  const CsvRow& first = rows.front();
  const std::span<const CsvRow> body = rows.subspan(1);
  if (first.cells.size() + 1 != width || first.width() == 0 || options.header == false)
    return false;
  if (body.empty() || body[0].cells.size() != width) return false;
  const auto is_quoted = [](const Cell& cell) { return cell.quoted; };
  const auto is_bare_number = [](const Cell& cell) { return !cell.quoted && is_number(cell.text); };
  if (std::ranges::all_of(first.cells, is_quoted) && body[0].cells[0].quoted &&
      std::ranges::any_of(body[0].cells, is_bare_number)) {
    return true;
  }
  if (delimiter == ',' || !could_be_header(first) || !has_number(body[0])) return false;
  if (first.cells.size() > 1 || options.title_lines) {
    return are_numbered(body) || all_begin_with(body, is_text);
  }
  if (!are_numbered(body) || body[0].line > first.line + 1) return false;
  fail(file, ", row ", first.line, ": ", excerpt(first.cells[0].text),
       " is ambiguous: the name of a column beside row numbers, or a title above two columns. Set ",
       "the number of title lines to ", first.line - 1, " for the first, or to ", first.line,
       " for the second");
}

// A title is text above the table that is narrower than it, or that is set apart from the
// header: by a blank line, a # or Excel's "sep=". With no header under it, it must be a single
// cell, lest it be data.
inline std::size_t count_title_rows(std::span<const CsvRow> rows, std::size_t width) {
  std::size_t titles = 0;
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    const CsvRow& row = rows[i];
    const CsvRow& next = rows[i + 1];
    const bool has_text = count_cells(row, is_text) > 0;
    const bool blank = i > 0 && row.width() == 0;
    const bool narrow = row.width() < width;
    const bool one_cell =
        count_cells(row, [](std::string_view text) { return !text.empty(); }) == 1;
    if (!has_text && !blank) break;
    const std::string_view start = row.cells[0].text;
    const bool apart =
        start.starts_with('#') || start.starts_with("sep=") || next.line > row.line + 1;
    const bool above_header = could_be_header(next) && next.width() >= width;
    if (above_header ? narrow || apart : has_text && narrow && one_cell && titles == i)
      titles = i + 1;
    if (!narrow && !one_cell && titles <= i) break;
  }
  return titles;
}

// Blanks also split a title into words. It is a line that begins with text and cannot be data.
// Right above the data, several words may be names, which are not thrown away.
inline std::size_t count_spaced_title_rows(std::span<const CsvRow> rows, std::size_t width) {
  const bool data_begins_with_numbers = !is_text(rows.back().cells[0].text);
  std::size_t i = 0;
  for (; i + 1 < rows.size() && is_text(rows[i].cells[0].text); ++i) {
    const CsvRow& row = rows[i];
    const CsvRow& next = rows[i + 1];
    const bool apart = next.line > row.line + 1;
    const bool full = row.cells.size() == width;
    const bool above_text =
        is_text(next.cells[0].text) && (data_begins_with_numbers || !has_number(next));
    if (has_number(row) && !data_begins_with_numbers && (full || !above_text)) break;
    const bool title = full ? above_text && (apart || has_number(row) || next.cells.size() != width)
                            : above_text || apart || row.cells.size() == 1;
    if (!title) break;
  }
  return i;
}

}  // namespace leftinv::detail::csv
