// Tables of numbers in .csv, .tsv and .npy files.
#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/io/atomic_file.hpp"
#include "leftinv/io/columns.hpp"
#include "leftinv/io/csv.hpp"
#include "leftinv/io/csv_writing.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/npy.hpp"
#include "leftinv/io/shape.hpp"

namespace leftinv {
namespace detail {

inline leftinv::Table read_npy_table(const std::filesystem::path& path,
                                     const TableOptions& options) {
  const std::string file = path.string();
  NpyFile array(path);
  if (array.shape().empty() || array.shape().size() > 2) refuse_rank(path, "1 or 2", array.shape());
  if (array.count() == 0) {
    fail(file, ": expected rows of numbers, found the shape ", shape_text(array.shape()));
  }
  const std::size_t rows = array.shape().front();
  std::vector<std::string> names(array.count() / rows);
  std::vector<std::size_t> chosen(names.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const std::size_t column : chosen) names[column] = default_column_name(column);
  if (!options.columns.empty()) chosen = find_columns(names, options.columns, file);

  leftinv::Table table;
  for (const std::size_t column : chosen) table.names.push_back(names[column]);
  table.values = array.read_dense<RowMajorMatrix<double>>();
  if (!options.columns.empty()) {
    table.values = table.values(Eigen::seqN(0, table.values.rows()), chosen).eval();
  }
  const double* next = table.values.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::size_t column : chosen) {
      if (const double value = *next++; !std::isfinite(value)) {
        fail(cell_place(file, row + 1, column, names[column]), ": expected a finite number, found ",
             value, ". Delete the row, or choose columns without this one");
      }
    }
  }
  return table;
}

}  // namespace detail

// Any file not named .npy is read as text. The result has at least one row and one column, and
// only finite values. Columns that the file does not name are x1, x2, ...
inline Table read_table(const std::filesystem::path& path, const TableOptions& options = {}) {
  if (detail::lowercase(path.extension().string()) == ".npy")
    return detail::read_npy_table(path, options);
  detail::InputFile file(path);
  return detail::csv::parse(file.read_up_to(file.remaining()), options, file.name());
}

// The extension chooses the format. A .npy file has no place for the names.
inline void write_table(const std::filesystem::path& path, const Table& table) {
  if (table.names.empty() || std::ssize(table.names) != table.values.cols()) {
    detail::fail(path.string(), ": expected at least one column and a name for each, found ",
                 table.values.cols(), " columns and ", table.names.size(), " names");
  }
  const std::string extension = detail::lowercase(path.extension().string());
  if (extension == ".npy") {
    write_npy(path, table.values);
  } else if (extension == ".csv" || extension == ".tsv") {
    detail::write_atomically(path, detail::csv::to_text(table, extension == ".csv" ? ',' : '\t'));
  } else {
    detail::fail(path.string(), ": expected the extension .csv, .tsv or .npy, found ",
                 detail::excerpt(extension));
  }
}

}  // namespace leftinv
