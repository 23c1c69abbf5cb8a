// Rows of totals, means and the like, which would pass for samples once the column with their label
// is left out. A label alone may also be a name or a category, so its place and numbers count too.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include "leftinv/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

enum class Statistic : std::uint8_t { sum, mean, least, most, deviation, count, other };

struct SummaryWord {
  std::string_view text;
  Statistic statistic;
  bool is_telling = true;  // unlike Max or SD, which also name people and places
};

inline const SummaryWord* find_summary_word(std::string_view text) {
  using enum Statistic;
  static constexpr auto words = std::to_array<SummaryWord>({{"total", sum},
                                                            {"totals", sum},
                                                            {"grand total", sum},
                                                            {"subtotal", sum},
                                                            {"sum", sum},
                                                            {"summe", sum},
                                                            {"gesamt", sum},
                                                            {"all", sum, false},
                                                            {"overall", mean},
                                                            {"mean", mean},
                                                            {"average", mean},
                                                            {"avg", mean},
                                                            {"mittelwert", mean},
                                                            {"moyenne", mean},
                                                            {"minimum", least},
                                                            {"min", least, false},
                                                            {"maximum", most},
                                                            {"max", most, false},
                                                            {"std", deviation},
                                                            {"stdev", deviation},
                                                            {"stddev", deviation},
                                                            {"std dev", deviation},
                                                            {"std. dev", deviation},
                                                            {"standard deviation", deviation},
                                                            {"sd", deviation, false},
                                                            {"count", count},
                                                            {"n", count, false},
                                                            {"median", other},
                                                            {"variance", other},
                                                            {"standard error", other},
                                                            {"summary", other},
                                                            {"var", other, false},
                                                            {"sem", other, false}});
  const auto found = std::ranges::find(words, text, &SummaryWord::text);
  return found == words.end() ? nullptr : &*found;
}

// Rows [begin, end) of a table's values.
struct RowRange {
  Eigen::Index begin = 0;
  Eigen::Index end = 0;
};

// Whether every number of `row` is that statistic of its column over `range`, but for rounding.
inline bool summarises(const leftinv::Table& table, Eigen::Index row, RowRange range,
                       Statistic statistic, double tolerance) {
  const auto count = static_cast<double>(range.end - range.begin);
  if (count < 2 || statistic == Statistic::other) return false;
  bool any_nonzero = false;
  for (Eigen::Index column = 0; column < table.values.cols(); ++column) {
    double sum = 0;
    double squares = 0;
    const double first = table.values(range.begin, column);
    double least = first;
    double most = first;
    for (Eigen::Index i = range.begin; i < range.end; ++i) {
      const double value = table.values(i, column);
      sum += value;
      squares += (value - first) * (value - first);
      least = std::min(least, value);
      most = std::max(most, value);
    }
    const double spread = squares - count * std::pow(sum / count - first, 2);
    const std::array all{sum, sum / count, least, most, std::sqrt(spread / (count - 1)), count};
    const double found = table.values(row, column);
    const bool rounds = statistic != Statistic::least && statistic != Statistic::most;
    const double gap = std::abs(found - all[static_cast<std::size_t>(statistic)]);
    if (!(gap <= (rounds ? tolerance * std::abs(found) : 0))) return false;
    any_nonzero = any_nonzero || found != 0;
  }
  return any_nonzero;
}

class SummaryRows {
 public:
  // `label_columns` are those that are not read as numbers.
  explicit SummaryRows(std::vector<std::size_t> label_columns)
      : columns_(std::move(label_columns)) {}

  // Takes every row, in order.
  void note(const CsvRow& row) {
    bool labelled = false;
    last_ = {index_, {0, index_}, row.line, 0, {}};
    for (const std::size_t column : columns_) {
      labelled = note_cell(row, column) || labelled;
    }
    if (!columns_.empty()) {
      last_.column = columns_.front();
      last_.text = row.cells[last_.column].text;
      if (last_.text.empty()) ++unlabelled_;
    }
    if (!labelled) {
      if (samples_.end < index_) samples_.begin = index_;
      samples_.end = index_ + 1;
      if (first_sample_ < 0) first_sample_ = index_;
    }
    ++index_;
  }

  void refuse_any(const leftinv::Table& table, std::string_view file) const {
    const Place* first = nullptr;
    for (const auto& [label, places] : found_) {
      if (is_summary(label, places, table) && (first == nullptr || places[0].row < first->row))
        first = places.data();
    }
    if (first == nullptr && ends_with_sums(table)) first = &last_;
    if (first == nullptr) return;
    fail(file, ", row ", first->line, ", column ", first->column + 1,
         ": expected a sample, found a summary row labelled ", excerpt(first->text),
         ". Delete the row, or ", first == &last_ ? "move it up" : "change its label",
         " if it is data");
  }

 private:
  struct Label {
    std::size_t column;
    const SummaryWord* word;
    bool is_whole_cell;  // and not only its first or last word
    friend auto operator<=>(const Label&, const Label&) = default;
  };

  struct Place {
    Eigen::Index row = 0;
    RowRange samples;  // the latest run of rows without a label
    std::size_t line = 0;
    std::size_t column = 0;
    std::string_view text;
  };

  bool note_cell(const CsvRow& row, std::size_t column) {
    constexpr std::size_t longest = 40;
    constexpr std::size_t most_places = 8;
    const std::string_view text = row.cells[column].text;
    if (text.empty() || text.size() > longest) return false;
    std::string_view core = trimmed(text.substr(0, text.find_first_of(":(")));
    if (core.ends_with('.')) core.remove_suffix(1);
    const std::string lower = lowercase(core);
    core = lower;
    Label label{column, find_summary_word(core), true};
    if (label.word == nullptr && core.find(' ') != std::string_view::npos) {
      label = {column, find_summary_word(core.substr(0, core.find(' '))), false};
      if (label.word == nullptr) label.word = find_summary_word(core.substr(core.rfind(' ') + 1));
    }
    if (label.word == nullptr) return false;
    std::vector<Place>& places = found_[label];
    if (places.size() < most_places) places.push_back({index_, samples_, row.line, column, text});
    return true;
  }

  // Used once, above or below all the samples.
  [[nodiscard]] bool is_at_an_end(const Label& label, const std::vector<Place>& places) const {
    const Eigen::Index row = places[0].row;
    return label.is_whole_cell && places.size() == 1 &&
           (row >= samples_.end || row < first_sample_);
  }

  [[nodiscard]] bool is_summary(const Label& label, const std::vector<Place>& places,
                                const leftinv::Table& table) const {
    const SummaryWord& word = *label.word;
    const bool at_an_end = is_at_an_end(label, places);
    const bool below = at_an_end && places[0].row >= samples_.end;
    if (word.is_telling && below) return true;
    if (word.is_telling && word.statistic == Statistic::sum && label.is_whole_cell &&
        (places.size() == 1 || word.text == "subtotal")) {
      return true;
    }
    if (!word.is_telling && !below) return false;
    const auto fits = [&](const Place& place) {
      const RowRange range = place.row < first_sample_ ? samples_ : place.samples;
      return summarises(table, place.row, range, word.statistic, 0.01);
    };
    return std::ranges::all_of(places, fits);
  }

  // Whatever its label is, or a mean if it alone has none.
  [[nodiscard]] bool ends_with_sums(const leftinv::Table& table) const {
    const auto is = [&](Statistic statistic, double tolerance) {
      return summarises(table, last_.row, last_.samples, statistic, tolerance);
    };
    if (columns_.empty() || is_whole_number(last_.text)) return false;
    if (last_.text.empty() && unlabelled_ == 1 &&
        (is(Statistic::sum, 1e-3) || is(Statistic::mean, 1e-3)))
      return true;
    return !last_.text.empty() && last_.row * table.values.cols() >= 4 && is(Statistic::sum, 1e-9);
  }

  std::vector<std::size_t> columns_;
  std::map<Label, std::vector<Place>> found_;
  Eigen::Index index_ = 0;
  Eigen::Index first_sample_ = -1;
  RowRange samples_;
  Place last_;
  std::size_t unlabelled_ = 0;
};

}  // namespace leftinv::detail::csv
