// Reads the rows that a fitted flow is asked about.
#pragma once

#include <filesystem>
#include <fstream>
#include <iostream>
#include <leftinv/io/table.hpp>
#include <optional>
#include <string>
#include <vector>

namespace examples {

// Reads a file that holds only numbers. Returns nothing if it has a header or title lines.
inline std::optional<leftinv::Table> read_bare_numbers(const std::filesystem::path& file,
                                                       leftinv::TableOptions options) {
  char first = 0;
  std::ifstream(file) >> first;
  if (options.header == true || first == '#') return {};  // a comment may hold the names
  options.header = false;
  options.title_lines = 0;
  try {
    leftinv::Table table = leftinv::read_table(file, options);
    options.header.reset();
    if (leftinv::read_table(file, options).names == table.names) return table;
    return {};
  } catch (const leftinv::Error&) {
    return {};
  }
}

// The columns of these names, in this order. A file without names must hold just those, in order.
inline leftinv::Table read_observations(const std::filesystem::path& file,
                                        const std::vector<std::string>& names,
                                        leftinv::TableOptions options = {}) {
  const std::optional<leftinv::Table> bare = read_bare_numbers(file, options);
  options.columns = names;
  if (!bare) return {names, leftinv::read_table(file, options).values};
  if (bare->names.size() != names.size()) {
    leftinv::detail::fail(file.string(), ": expected a header with the names ",
                          leftinv::detail::column_list(names), ", or just those ", names.size(),
                          " columns, found ", bare->names.size(), " columns without names");
  }
  return {names, bare->values};
}

// Warns of contexts outside the range of the table, where the flow has learnt nothing.
inline void note_novelties(const leftinv::Table& observed, const auto& seen) {
  for (Eigen::Index j = 0; j < seen.cols(); ++j) {
    const auto values = observed.values.col(j).array();
    const auto count = (values < seen.col(j).minCoeff() || values > seen.col(j).maxCoeff()).count();
    if (count == 0) continue;
    std::cout << "Note: " << count << " given values of \"" << observed.names[j]
              << "\" lie outside the range of the table, so their samples are a guess.\n";
  }
}

}  // namespace examples
