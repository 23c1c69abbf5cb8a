// What the columns of a text table hold, and which of them are data.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_layout.hpp"
#include "leftinv/io/csv_names.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

// The kinds of cell that a column has.
struct ColumnContents {
  bool filled = false;
  bool numbers = false;
  bool quantities = false;
  bool words = false;

  void note(std::string_view text) {
    if (text.empty() || numbers) return;
    filled = true;
    if (is_missing(text) || text == "nan" || text == "NaN") return;
    if (is_number(text)) {
      numbers = true;
    } else if (!words) {
      (is_quantity(text) ? quantities : words) = true;
    }
  }

  // Quantities such as 5% are meant as data, so they are refused and not left out.
  [[nodiscard]] bool is_data() const { return numbers || (quantities && !words); }
};

struct CsvContents {
  std::size_t rows = 0;
  std::vector<ColumnContents> columns;
};

[[noreturn]] inline void refuse_width(const CsvLayout& layout, std::size_t width,
                                      const CsvRow& row) {
  const bool spaced = layout.delimiter == blanks;
  std::string delimiters = spaced ? "spaces" : excerpt({&layout.delimiter, 1});
  if (layout.delimiter == '\t') delimiters = "tabs";
  fail(layout.file, ", row ", row.line, ": expected ", width, " cells separated by ", delimiters,
       " as in row ", layout.top.line, ", found ", row.cells.size(), ", beginning with ",
       excerpt(row.cells[0].text), ". Mend or delete the row, quote cells that contain ",
       spaced ? "spaces" : "the delimiter", ", or set the number of title lines");
}

// The top row sets the width. Empty cells beyond it do no harm.
inline CsvContents survey(const CsvLayout& layout) {
  const std::size_t most = layout.top.cells.size();
  CsvContents contents{0, std::vector<ColumnContents>(most)};
  std::size_t width = layout.top.width();
  std::optional<CsvRow> shortest;
  layout.for_each_row([&](const CsvRow& row) {
    const std::size_t filled = row.width();
    width = std::max(width, std::min(filled, most));
    if (row.cells.size() < width || filled > most) refuse_width(layout, width, row);
    if (row.cells.size() < (shortest ? shortest->cells.size() : most)) shortest = row;
    for (std::size_t i = 0; i < filled; ++i) contents.columns[i].note(row.cells[i].text);
    ++contents.rows;
  });
  if (contents.rows == 0) fail(layout.file, ": expected rows of numbers, found only comments");
  if (shortest && shortest->cells.size() < width) refuse_width(layout, width, *shortest);
  contents.columns.resize(width);
  return contents;
}

inline std::vector<std::string> column_names(const CsvLayout& layout, std::size_t width) {
  std::vector<std::string> names(width);
  for (std::size_t column = 0; column < width; ++column) {
    Cell cell = layout.has_header ? layout.top.cells[column] : Cell{};
    // numpy.savetxt puts "# " before the header.
    if (column == 0 && !cell.quoted && remove_any_prefix(cell.text, {"# "}))
      cell.text = trimmed(cell.text);
    names[column] = name_in(cell);
    if (names[column].empty()) names[column] = default_column_name(column);
  }
  return names;
}

// pandas gives row labels no name, and this one once it has read them back as a column.
inline bool is_name_of_labels(const Cell& cell) {
  return cell.text.empty() || (!cell.quoted && cell.text.starts_with("Unnamed: 0"));
}

// An unnamed column with fractions may hold measurements, so it is not taken for row labels.
inline bool has_fractions(const CsvLayout& layout, std::size_t column) {
  bool found = false;
  layout.for_each_row([&](const CsvRow& row) {
    const std::string_view text = row.cells[column].text;
    const double value = parse_number(text, '.').value_or(parse_number(text, ',').value_or(0));
    found = found || value > std::floor(value);
  });
  return found;
}

// A pandas index may span several unnamed columns, but not more than this.
inline constexpr std::size_t most_label_columns = 8;

struct ColumnChoice {
  std::vector<std::size_t> chosen;
  std::vector<std::size_t> left_out;
};

// All but row labels, columns with no number, and the empty margins that spreadsheets save.
inline ColumnChoice choose_data_columns(const CsvLayout& layout, const CsvContents& contents) {
  ColumnChoice choice;
  bool before_names = layout.has_header;
  for (std::size_t column = 0; column < contents.columns.size(); ++column) {
    const ColumnContents& found = contents.columns[column];
    const Cell& top = layout.top.cells[column];
    if (!found.filled && top.text.empty()) continue;
    before_names =
        before_names && is_name_of_labels(top) && choice.left_out.size() < most_label_columns;
    if (!found.is_data() || (before_names && !has_fractions(layout, column))) {
      choice.left_out.push_back(column);
    } else if (layout.has_header && top.text.empty()) {
      fail(layout.file, ", row ", layout.top.line, ", column ", column + 1,
           ": expected a name, found an empty cell. If the column labels the rows, choose the ",
           "other columns; otherwise name it");
    } else {
      choice.chosen.push_back(column);
    }
  }
  if (choice.chosen.empty() && choice.left_out.empty())
    fail(layout.file, ": expected rows of numbers, found only empty cells");
  // Without data, every column is tried, so that the first cell that is no number is named.
  return choice.chosen.empty() ? ColumnChoice{choice.left_out, {}} : choice;
}

}  // namespace leftinv::detail::csv
