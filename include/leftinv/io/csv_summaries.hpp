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
#include <unordered_map>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv::detail::csv {

enum class Statistic : std::uint8_t { sum, mean, least, most, deviation, count, other };

// When a label that occurs once marks a summary row, whatever the row's numbers are. Some words
// need more evidence: Max and SD also name people and places, and Average is also a rating.
enum class Trusted : std::uint8_t { anywhere, below_the_samples, beside_another_summary };

struct SummaryWords {
  Statistic statistic;
  Trusted trusted;
  std::string_view labels;  // each ends with a bar
};

inline constexpr auto summary_words = [] {
  using enum Statistic;
  using enum Trusted;
  return std::to_array<SummaryWords>({
      {sum, anywhere, "total|totals|grand total|subtotal|sub-total|sum|summe|gesamt|"},
      {sum, beside_another_summary, "all|"},
      {mean, below_the_samples, "mean|average|avg|overall|mittelwert|moyenne|"},
      {least, below_the_samples, "minimum|"},
      {least, beside_another_summary, "min|"},
      {most, below_the_samples, "maximum|"},
      {most, beside_another_summary, "max|"},
      {deviation, anywhere, "stdev|stddev|std dev|std. dev|st. dev|standard deviation|"},
      {deviation, below_the_samples, "std|"},
      {deviation, beside_another_summary, "sd|s.d|"},
      {count, below_the_samples, "count|"},
      {count, beside_another_summary, "n|"},
      {other, below_the_samples, "median|variance|standard error|stderr|iqr|95% ci|summary|"},
      {other, beside_another_summary, "var|se|sem|cv|range|mode|25%|50%|75%|"},
  });
}();

// Null if the text is no such label.
inline const SummaryWords* find_summary_words(std::string_view text) {
  static const auto known = [] {
    std::unordered_map<std::string_view, const SummaryWords*> all;
    for (const SummaryWords& words : summary_words) {
      for (auto rest = words.labels; !rest.empty(); rest.remove_prefix(rest.find('|') + 1))
        all[rest.substr(0, rest.find('|'))] = &words;
    }
    return all;
  }();
  const auto found = known.find(text);
  return found == known.end() ? nullptr : found->second;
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
    const SummaryWords* words;
    bool is_whole_cell;  // and not only its first or last word
    std::string text;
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
    const std::string lower = lowercase(text.substr(0, std::min(text.find(':'), text.find('('))));
    std::string_view core = lower;
    while (remove_any_prefix(core, {"*"})) {
    }
    core = core.substr(0, core.find_last_not_of(" .*") + 1);
    const std::array parts{core, core.substr(0, core.find(' ')), core.substr(core.rfind(' ') + 1)};
    const std::size_t tried = parts[1] == core ? 1 : parts.size();
    std::size_t i = 0;
    while (i < tried && find_summary_words(parts[i]) == nullptr) ++i;
    if (i == tried) return false;
    const Label label{column, find_summary_words(parts[i]), i == 0, std::string(parts[i])};
    std::vector<Place>& places = found_[label];
    if (places.size() < most_places) places.push_back({index_, samples_, row.line, column, text});
    return true;
  }

  // The whole of a cell, used once, and below all the samples.
  [[nodiscard]] bool is_below(const Label& label, const std::vector<Place>& places) const {
    return label.is_whole_cell && places.size() == 1 && places[0].row >= samples_.end;
  }

  [[nodiscard]] bool is_summary(const Label& label, const std::vector<Place>& places,
                                const leftinv::Table& table) const {
    const Trusted trusted = label.words->trusted;
    const bool once = label.is_whole_cell && places.size() == 1;
    const bool below = is_below(label, places);
    if (trusted == Trusted::anywhere && (once || label.text.starts_with("sub"))) return true;
    if (trusted == Trusted::below_the_samples && below) return true;
    if (trusted == Trusted::beside_another_summary && !below) return false;
    const auto is_another_summary = [&](const auto& other) {
      return other.second[0].row != places[0].row && is_below(other.first, other.second);
    };
    if (below && std::ranges::any_of(found_, is_another_summary)) return true;
    for (const Place& place : places) {
      const RowRange range = place.row < first_sample_ ? samples_ : place.samples;
      if (!summarises(table, place.row, range, label.words->statistic, once ? 0.05 : 0.01))
        return false;
    }
    return true;
  }

  // Whether the last row holds the sums of the columns, under any label. If it is the only row
  // without a label, their means count too.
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
