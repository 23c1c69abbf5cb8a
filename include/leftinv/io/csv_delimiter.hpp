// Inferring what separates the cells of a text table. Where two readings fit, the file is refused
// with the option that settles it.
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
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/csv_sample.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

// In "5," and ",5" the comma is a delimiter beside an empty cell.
inline bool is_complete_number(std::string_view text) {
  return is_number(text) && !text.starts_with(',') && !text.ends_with(',');
}

// The first rows as one delimiter splits them.
struct Reading {
  char delimiter;
  std::vector<CsvRow> rows;  // from the first that has a number and is not a title; no comments
  CsvRow above;              // the row before those, if there is one
  std::size_t width = 0;
  std::size_t numbers = 0;
  std::size_t most_cells = 0;

  Reading(std::string_view text, char candidate, const TableOptions& options)
      : delimiter(candidate),
        rows(layout_sample(text, candidate, options.title_lines.value_or(0))),
        width(usual_width(rows)) {
    for (const CsvRow& row : rows) {
      if (!row.after_hash) numbers += count_cells(row, is_complete_number);
      most_cells = std::max(most_cells, row.cells.size());
    }
    const bool labelled = !rows.empty() && is_text(rows.back().cells[0].text);
    const auto first = std::ranges::find_if(rows, [&](const CsvRow& row) {
      return !row.after_hash && has_number(row) &&
             (labelled || row.width() == width || !is_text(row.cells[0].text));
    });
    if (first != rows.begin()) above = first[-1];
    rows.erase(rows.begin(), first);
    std::erase_if(rows, [](const CsvRow& row) { return row.after_hash; });
  }

  // Perhaps without a cell for the row labels.
  [[nodiscard]] bool has_header() const {
    const std::size_t names = above.cells.size();
    if (rows.empty() || names < 2) return false;
    return names == rows[0].cells.size() || above.width() == width ||
           (names + 1 == width && (above.cells[0].quoted || delimiter == '\t'));
  }

  [[nodiscard]] bool is_ragged() const {
    return std::ranges::any_of(
        rows, [&](const CsvRow& row) { return row.cells.size() != rows[0].cells.size(); });
  }

  [[nodiscard]] std::size_t texts() const {
    std::size_t count = 0;
    for (const CsvRow& row : rows) count += count_cells(row, is_text);
    return count;
  }

  [[nodiscard]] bool has_cell(const auto& test) const {
    return std::ranges::any_of(
        rows, [&](const CsvRow& row) { return std::ranges::any_of(row.cells, test); });
  }
};

// Of tab, semicolon and comma, the one that yields the most numbers, and without numbers the widest
// row. The comma loses a tie, because it also splits decimals.
inline Reading best_punctuated_reading(std::string_view text, const TableOptions& options) {
  const auto score = [](const Reading& reading) {
    return std::pair{reading.numbers, reading.numbers == 0 ? reading.most_cells : 0};
  };
  Reading best(text, '\t', options);
  for (const char delimiter : {';', ','}) {
    if (text.find(delimiter) == std::string_view::npos) continue;
    if (Reading next(text, delimiter, options); score(next) > score(best)) best = std::move(next);
  }
  return best;
}

// Lines such as 170 165 are columns, unless something speaks for thousands: a group such as 005,
// or a name above that is not one for each column.
inline void refuse_possible_thousands(const Reading& spaced, std::string_view file) {
  if (!std::ranges::all_of(spaced.rows, is_number, text_of)) return;
  if (spaced.has_header()) return;
  const bool named = !spaced.above.cells.empty() && !spaced.above.after_hash;
  const auto is_padded = [](const Cell& cell) { return cell.text.starts_with('0'); };
  if (!named && !spaced.has_cell(is_padded)) return;
  fail(file, ", row ", spaced.rows[0].line, ": ", excerpt(text_of(spaced.rows[0])),
       " is ambiguous: columns separated by spaces, or one number with its thousands set apart. ",
       "Set the delimiter to \" \" for the first, or remove the spaces for the second");
}

// Blanks separate the cells only if every comma or semicolon is quoted or a decimal mark, and they
// make the better table.
inline bool blanks_separate(const Reading& spaced, const Reading& punctuated,
                            std::string_view file) {
  if (spaced.width < 2) return false;
  const bool stray_marks = spaced.has_cell([](const Cell& cell) {
    return !cell.quoted && cell.text.find_first_of(",;") != std::string_view::npos &&
           !is_complete_number(cell.text);
  });
  if (stray_marks && (punctuated.numbers > 0 || punctuated.above.cells.size() > 1)) {
    return false;
  }
  const bool one_column = std::ranges::all_of(punctuated.rows, [](const CsvRow& row) {
    return count_cells(row, [](std::string_view text) { return !text.empty(); }) < 2;
  });
  if (one_column || punctuated.width == 0) {
    refuse_possible_thousands(spaced, file);
    return true;
  }
  if (spaced.is_ragged() || (punctuated.has_header() && !spaced.has_header())) return false;
  if (punctuated.is_ragged() || spaced.texts() < punctuated.texts()) return true;
  if (punctuated.has_header()) return false;
  const auto is_spaced = [](const Cell& cell) { return is_spaced_number(cell.text); };
  if (punctuated.delimiter == '\t' && !punctuated.has_cell(is_spaced)) return false;
  if (spaced.has_header()) return true;
  fail(file, ", row ", spaced.rows[0].line, ": ", excerpt(text_of(spaced.rows[0])),
       " is ambiguous: its spaces may separate columns, or lie within cells. Set the delimiter");
}

// A quoted name may hold a line break, so its row can begin several lines above.
inline bool has_two_names_above(std::size_t line, std::string_view text,
                                const TableOptions& options) {
  std::size_t names = 0;
  RowSplitter splitter(text, ',', options.title_lines.value_or(0));
  for (CsvRow row; splitter.next(row) && row.line < line;) names = row.cells.size();
  return names > 1;
}

// Lines such as 1,5 are two whole numbers or one decimal. A header of two names shows the first.
// Under a single name, a line such as 1,05 or 3 shows the second.
inline bool is_one_column_of_decimal_commas(std::string_view text, const TableOptions& options,
                                            std::string_view file) {
  RowSplitter lines(text, ';', options.title_lines.value_or(0));
  std::string_view name;
  std::optional<CsvRow> pair;
  bool decimal_only = false;
  for (CsvRow row; lines.next(row);) {
    if (row.after_hash && pair) continue;
    const std::string_view line = row.cells[0].text;
    const std::size_t comma = line.find(',');
    if (row.cells.size() == 1 && comma != 0 && parse_number(line, ',') &&
        line.find('.') == line.npos) {
      if (!pair && comma != line.npos) pair = row;
      decimal_only |= comma == line.npos || (line.size() > comma + 2 && line[comma + 1] == '0');
    } else if (pair || row.cells.size() > 1 || is_number(line)) {
      return false;
    } else {
      name = line;
    }
  }
  if (!pair || name.find(',') != name.npos) return false;
  if (has_two_names_above(pair->line, text, options)) return false;
  if (options.decimal_mark) return options.decimal_mark == ',';
  if (!name.empty() && (decimal_only || options.header == true)) return true;
  fail(file, ", row ", pair->line, ": ", excerpt(pair->cells[0].text),
       " is ambiguous: one number with a decimal comma, or two columns. Set the decimal mark to ",
       "\",\" for the first, or the delimiter to \",\" for the second");
}

inline char infer_delimiter(std::string_view text, const TableOptions& options,
                            std::string_view file) {
  const Reading best = best_punctuated_reading(text, options);
  if (blanks_separate(Reading(text, blanks, options), best, file)) return blanks;
  const bool decimals = best.delimiter == ',' && best.width <= 2 &&
                        is_one_column_of_decimal_commas(text, options, file);
  return decimals ? '\t' : best.delimiter;
}

}  // namespace leftinv::detail::csv
