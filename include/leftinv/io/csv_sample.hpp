// The first rows of a text table, from which its layout is inferred, and what they show.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"

namespace leftinv::detail::csv {

inline std::string_view text_of(const CsvRow& row) {
  const std::string_view last = row.cells.back().text;
  return {row.cells.front().text.data(), last.data() + last.size()};
}

// Up to some thousands of rows, but only the first few of a very wide table.
inline std::vector<CsvRow> layout_sample(std::string_view text, char delimiter,
                                         std::size_t skipped_lines) {
  constexpr std::size_t cells = 8000;
  constexpr std::size_t fewest_rows = 4;
  RowSplitter splitter(text, delimiter, skipped_lines);
  std::vector<CsvRow> rows;
  CsvRow row;
  for (std::size_t taken = 0; taken < cells && splitter.next(row);) {
    // By its length too, since under a wrong delimiter a long row is one cell.
    const std::size_t size = std::max(row.cells.size(), text_of(row).size() / 16);
    taken += std::min(row.after_hash ? 1 + size / 16 : size, cells / fewest_rows);
    rows.push_back(row);
  }
  return rows;
}

inline std::size_t count_cells(const CsvRow& row, bool (*test)(std::string_view)) {
  std::size_t count = 0;
  for (const Cell& cell : row.cells) count += test(cell.text) ? 1U : 0U;
  return count;
}

inline bool has_number(const CsvRow& row) {
  return std::ranges::any_of(row.cells, is_number, &Cell::text);
}

inline bool could_be_header(const CsvRow& row) {
  return !has_number(row) && count_cells(row, is_text) > 0;
}

// The commonest width among the rows that hold a number.
inline std::size_t usual_width(std::span<const CsvRow> rows) {
  std::map<std::size_t, std::size_t> votes;
  std::pair<std::size_t, std::size_t> winner;
  for (const CsvRow& row : rows) {
    if (row.after_hash || !has_number(row)) continue;
    winner = std::max(winner, std::pair{++votes[row.width()], row.width()});
  }
  return winner.second;
}

inline bool all_begin_with(std::span<const CsvRow> rows, bool (*test)(std::string_view)) {
  return std::ranges::all_of(rows, [&](const CsvRow& row) { return test(row.cells[0].text); });
}

}  // namespace leftinv::detail::csv
