// Scattered nodes and their weights, from tables or .npy files.
#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <Eigen/Core>

#include "leftinv/base/error.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/io/table.hpp"

namespace leftinv {

struct GridFileOptions {
  TableOptions table{};  // its `columns`, if given, are the coordinates and then the weight
  Grid::Box box{};
};

namespace detail {

// The columns with one of these names, in any letter case, perhaps before a unit as in "x (mm)".
inline std::vector<Eigen::Index> columns_called(const leftinv::Table& table,
                                                std::initializer_list<std::string_view> names) {
  std::vector<Eigen::Index> found;
  for (const std::string_view name : names) {
    for (Eigen::Index column = 0; column < std::ssize(table.names); ++column) {
      const std::string own = lowercase(table.names[column]);
      if (own.substr(0, own.find_first_of(" ([_/")) == name) found.push_back(column);
    }
  }
  return found;
}

// A field saved beside its nodes must not pass for their weights, so a header has to name them.
inline Eigen::Index column_of_weights(const leftinv::Table& table, const std::string& file) {
  const Eigen::Index last = table.values.cols() - 1;
  const auto is_unnamed = [](const std::string& name) {
    return name.size() > 1 && name[0] == 'x' &&
           name.find_first_not_of("0123456789", 1) == std::string::npos;
  };
  if (std::ranges::all_of(table.names, is_unnamed)) return last;
  std::vector<Eigen::Index> named =
      columns_called(table, {"weight", "weights", "area", "volume", "vol", "da", "dv"});
  const bool has_velocity = columns_called(table, {"u", "v"}).size() == 2;
  if (named.empty() && !has_velocity) named = columns_called(table, {"w"});
  if (named.size() != 1) {
    fail(file, ": expected one column of weights, named weight, area or volume, found ",
         named.size(), " among ", column_list(table.names), ". Choose them with table.columns");
  }
  return named[0];
}

// Those named x, y and z, unless the user chose. Otherwise all but the column of weights.
inline Eigen::MatrixXd coordinates_in(const leftinv::Table& table, Eigen::Index weights,
                                      bool is_chosen, const std::string& file) {
  std::vector<Eigen::Index> chosen = columns_called(table, {"x", "y", "z"});
  const Eigen::Index others = table.values.cols() - (weights < 0 ? 0 : 1);
  // A lone x or z may stand beside a t or an r.
  if (is_chosen || chosen.size() < 2) {
    const std::vector<Eigen::Index> labels = columns_called(table, {"id", "index", "node", "i"});
    chosen.clear();
    for (Eigen::Index column = 0; column < table.values.cols(); ++column) {
      if (column != weights && (is_chosen || std::ranges::count(labels, column) == 0))
        chosen.push_back(column);
    }
  }
  if (chosen.empty() || std::ssize(chosen) > Grid::most_axes) {
    fail(file, ": expected a row for each node with 1 to 3 coordinates",
         weights < 0 ? "" : " and a weight", ", found ", others, " beside the weights among ",
         column_list(table.names), ". Choose them with table.columns");
  }
  return table.values(Eigen::seqN(0, table.values.rows()), chosen);
}

inline Grid grid_in_file(const std::string& file, const Eigen::MatrixXd& points,
                         const Eigen::VectorXd& weights, const Grid::Box& box) {
  try {
    return Grid::scattered(points, weights, box);
  } catch (const Error& error) {
    fail(file, ": ", error.what());
  }
}

}  // namespace detail

// A row for each node. Without a header, the weights are the last column.
inline Grid read_grid(const std::filesystem::path& path, const GridFileOptions& options = {}) {
  const Table table = read_table(path, options.table);
  const std::string file = path.string();
  const bool is_chosen = !options.table.columns.empty();
  const Eigen::Index weights =
      is_chosen ? table.values.cols() - 1 : detail::column_of_weights(table, file);
  return detail::grid_in_file(file, detail::coordinates_in(table, weights, is_chosen, file),
                              table.values.col(weights), options.box);
}

// The coordinates in one file, and a column of weights in another.
inline Grid read_grid(const std::filesystem::path& points, const std::filesystem::path& weights,
                      const GridFileOptions& options = {}) {
  const Eigen::MatrixXd nodes = detail::coordinates_in(
      read_table(points, options.table), -1, !options.table.columns.empty(), points.string());
  const Table table = read_table(weights);
  if (table.values.size() != nodes.rows() || (table.values.cols() > 1 && table.values.rows() > 1)) {
    detail::fail(weights.string(), ": expected a column of ", nodes.rows(), " weights, found ",
                 table.values.rows(), " x ", table.values.cols(), " numbers");
  }
  return detail::grid_in_file(points.string() + " with " + weights.string(), nodes,
                              table.values.reshaped(), options.box);
}

}  // namespace leftinv
