// Splitting delimited text into rows of cells, with the quoting of RFC 4180 and any line ending.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/io/csv_numbers.hpp"

namespace leftinv::detail::csv {

// As a delimiter, it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

struct Cell {
  std::string_view text;  // without its quotes and the blanks around it
  bool quoted = false;

  [[nodiscard]] std::string unescaped() const {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
      plain += text[i];
      if (quoted && text[i] == '"') ++i;
    }
    return plain;
  }
};

struct CsvRow {
  std::size_t line = 0;  // where it begins in the file, counted from 1
  std::vector<Cell> cells;
  bool after_hash = false;  // it begins like a comment; between blanks the # is no cell

  // The number of cells up to the last that holds something.
  [[nodiscard]] std::size_t width() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].text.empty()) --count;
    return count;
  }
};

// Spreadsheets and web pages pad with the no-break space as well.
inline std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\xc2\xa0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

class RowSplitter {
 public:
  RowSplitter(std::string_view text, char delimiter, std::size_t skipped_lines)
      : text_(text), delimiter_(delimiter) {
    while (line_ <= skipped_lines && at_ < text_.size()) {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      pass_line_end();
    }
  }

  // False at the end. Blank rows are left out. A lone "" is not blank: it is how one column spells
  // an empty cell.
  bool next(CsvRow& row) {
    while (at_ < text_.size()) {
      row.line = line_;
      row.after_hash = pass_hash();
      row.cells.assign(1, next_cell());
      while (pass_delimiter()) row.cells.push_back(next_cell());
      if (unclosed_quote_) break;
      pass_line_end();
      if (row.width() > 0 || (row.cells.size() == 1 && row.cells[0].quoted)) return true;
    }
    return false;
  }

  // The line of a quote that stopped the splitting.
  [[nodiscard]] std::optional<std::size_t> unclosed_quote() const { return unclosed_quote_; }

 private:
  [[nodiscard]] bool is_line_end(std::size_t at) const {
    return at >= text_.size() || text_[at] == '\n' || text_[at] == '\r';
  }

  [[nodiscard]] bool is_delimiter(std::size_t at) const {
    return text_[at] == delimiter_ || (delimiter_ == blanks && text_[at] == '\t');
  }

  [[nodiscard]] std::size_t cell_end(std::size_t from) const {
    while (!is_line_end(from) && !is_delimiter(from)) ++from;
    return from;
  }

  void pass_blanks() {
    while (delimiter_ == blanks && at_ < text_.size() && is_delimiter(at_)) ++at_;
  }

  bool pass_delimiter() {
    pass_blanks();
    if (is_line_end(at_)) return false;
    if (delimiter_ != blanks) ++at_;
    return true;
  }

  // #N/A is no comment. Nor, where another delimiter follows, is a column named # or a label #5.
  bool pass_hash() {
    pass_blanks();
    if (delimiter_ == '#' || !text_.substr(at_).starts_with('#')) return false;
    const std::size_t end = cell_end(at_);
    const std::string_view first = text_.substr(at_, end - at_);
    if (is_missing(first)) return false;
    if (delimiter_ != blanks) return first.starts_with("# ") || is_line_end(end);
    ++at_;
    pass_blanks();
    return true;
  }

  void pass_line_end() {
    at_ += text_.substr(at_).starts_with("\r\n") ? 2U : 1U;
    ++line_;
  }

  Cell next_cell() {
    const std::size_t begin = std::exchange(at_, cell_end(at_));
    const std::string_view plain = trimmed(text_.substr(begin, at_ - begin));
    return plain.starts_with('"') ? quoted_cell(text_.find('"', begin)) : Cell{plain};
  }

  // Text may follow the closing quote on the same line. Across lines that is a stray quote, which
  // would swallow the rows in between.
  Cell quoted_cell(std::size_t opening) {
    const std::size_t first_line = line_;
    for (at_ = opening + 1; at_ < text_.size();) {
      if (is_line_end(at_)) {
        pass_line_end();
      } else if (text_[at_] != '"') {
        ++at_;
      } else if (text_.substr(at_).starts_with("\"\"")) {
        at_ += 2;
      } else {
        const std::size_t closing = std::exchange(at_, cell_end(at_));
        if (trimmed(text_.substr(closing + 1, at_ - closing - 1)).empty()) {
          return {trimmed(text_.substr(opening + 1, closing - opening - 1)), true};
        }
        if (line_ == first_line) return {trimmed(text_.substr(opening, at_ - opening))};
        break;
      }
    }
    unclosed_quote_ = first_line;
    at_ = text_.size();
    return {};
  }

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  std::optional<std::size_t> unclosed_quote_;
};

// Unless blanks separate the cells, a full row may just have a label such as "# 5".
inline bool is_comment(const CsvRow& row, std::size_t width, char delimiter) {
  if (!row.after_hash || delimiter == blanks) return row.after_hash;
  return row.cells.size() != width || (width == 1 && row.cells[0].text.starts_with("# "));
}

}  // namespace leftinv::detail::csv
