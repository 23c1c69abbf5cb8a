// A table of named columns, and the choice of some of them.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv {

struct Table {
  std::vector<std::string> names;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> values;  // a sample a row
  std::vector<std::string> left_out{};  // the file's row labels and columns without a number
};

// What is left unset is inferred from the file.
struct TableOptions {
  std::vector<std::string> columns{};  // names, or numbers counted from 1; none means all with data
  std::optional<bool> header{};
  std::optional<char> delimiter{};
  std::optional<char> decimal_mark{};
  std::optional<std::size_t> title_lines{};  // lines above the header or the first row
};

// The names of the columns that hold one value throughout. Such data has no density.
inline std::vector<std::string> constant_columns(const Table& table) {
  std::vector<std::string> constant;
  for (Eigen::Index column = 0; column < table.values.cols(); ++column) {
    Eigen::Index row = 0;
    while (row < table.values.rows() && table.values(row, column) == table.values(0, column)) ++row;
    if (row == table.values.rows()) {
      constant.push_back(table.names.at(static_cast<std::size_t>(column)));
    }
  }
  return constant;
}

namespace detail {

inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

inline std::string default_column_name(std::size_t column) {
  return std::string("x").append(std::to_string(column + 1));
}

inline std::string cell_place(std::string_view file, std::size_t row, std::size_t column,
                              std::string_view name) {
  return std::string(file) + ", row " + std::to_string(row) + ", column " +
         std::to_string(column + 1) + " (" + excerpt(name) + ")";
}

inline std::string column_list(const std::vector<std::string>& names) {
  constexpr std::size_t longest = 20;
  std::string list;
  for (std::size_t column = 0; column < names.size() && column < longest; ++column) {
    list += (column == 0 ? "" : ", ") + excerpt(names[column]);
  }
  return names.size() > longest ? list + ", ..." : list;
}

// The positions of the wanted columns, in the order asked for. An exact name wins over one
// in another letter case, and that over a number.
inline std::vector<std::size_t> find_columns(const std::vector<std::string>& names,
                                             const std::vector<std::string>& wanted,
                                             std::string_view file) {
  std::unordered_map<std::string_view, std::vector<std::size_t>> exact;
  std::unordered_map<std::string, std::vector<std::size_t>> any_case;
  for (const std::string& key : wanted) {
    exact.try_emplace(key);
    any_case.try_emplace(lowercase(key));
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto similar = any_case.find(lowercase(names[column]));
    if (similar == any_case.end()) continue;
    similar->second.push_back(column);
    if (exact.contains(names[column])) exact[names[column]].push_back(column);
  }
  std::vector<std::size_t> chosen;
  std::vector<bool> taken(names.size());
  for (const std::string& key : wanted) {
    std::size_t number = 0;
    const auto& named = exact[key].empty() ? any_case[lowercase(key)] : exact[key];
    if (named.size() > 1) {
      fail(file, ": expected one column named ", excerpt(key), ", found ", named.size(),
           "; choose it by number");
    }
    if (!named.empty()) {
      number = named.front() + 1;
    } else if (std::from_chars(key.data(), key.data() + key.size(), number).ptr !=
                   key.data() + key.size() ||
               number < 1 || number > names.size()) {
      fail(file, ": expected a column number from 1 to ", names.size(), " or one of the names ",
           column_list(names), ", found ", excerpt(key));
    }
    if (taken[number - 1]) {
      fail(file, ": expected each column to be chosen once, found ", excerpt(key), " again");
    }
    taken[number - 1] = true;
    chosen.push_back(number - 1);
  }
  return chosen;
}

}  // namespace detail
}  // namespace leftinv
