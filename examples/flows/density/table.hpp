// Reads the chosen columns of a table, and refuses those that have no density.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <leftinv/io/table.hpp>
#include <set>
#include <string>
#include <vector>

#include "flows/density/gaussian.hpp"
#include "flows/density/rows.hpp"

namespace examples {

using Names = std::vector<std::string>;

inline leftinv::Table read_all(const std::filesystem::path& file,
                               const leftinv::TableOptions& options) {
  leftinv::Table all = leftinv::read_table(file, options);
  for (const std::string& name : all.left_out)
    std::cout << "Left out: the column \"" << name << "\", which holds labels or no numbers.\n";
  return all;
}

// The leading columns, then the chosen ones, which by default are all the others.
inline leftinv::Table read_columns(const std::filesystem::path& file, leftinv::TableOptions options,
                                   const Names& leading, const Names& chosen) {
  if (leading.empty() && chosen.empty()) return read_all(file, options);
  const leftinv::Table all = chosen.empty() ? read_all(file, options) : leftinv::Table{};
  options.columns = leading;
  options.columns.insert(options.columns.end(), chosen.begin(), chosen.end());
  leftinv::Table table = leftinv::read_table(file, options);
  Indices others;
  for (Eigen::Index j = 0; j < all.values.cols(); ++j) {
    bool leads = false;
    for (Eigen::Index k = 0; k < table.values.cols(); ++k)
      leads |= table.names[k] == all.names[j] && table.values.col(k) == all.values.col(j);
    if (!leads) others.push_back(j);
  }
  table.values.conservativeResize(Eigen::NoChange, table.values.cols() + std::ssize(others));
  for (const Eigen::Index j : others) {
    table.values.col(std::ssize(table.names)) = all.values.col(j);
    table.names.push_back(all.names[j]);
  }
  return table;
}

// Removes the first column and returns it as weights, scaled so that the largest absolute value is
// 1. Rows of weight 0 are dropped.
inline Eigen::VectorXd take_weights(leftinv::Table& table, const std::string& file) {
  const Eigen::VectorXd weights = table.values.col(0);
  if (!(weights.sum() > 0)) {
    leftinv::detail::fail(file, ", column \"", table.names[0],
                          "\": expected weights with a positive sum, found ", weights.sum());
  }
  Indices counted;
  for (Eigen::Index row = 0; row < weights.size(); ++row) {
    if (weights[row] != 0) counted.push_back(row);
  }
  table.names.erase(table.names.begin());
  table.values = Rows(table.values(counted, Eigen::seqN(1, table.values.cols() - 1)));
  return weights(counted) / weights.cwiseAbs().maxCoeff();
}

inline void check_shape(const leftinv::Table& table, Eigen::Index given, const std::string& file) {
  using leftinv::detail::fail;
  constexpr int fewest_rows = 20;
  constexpr int most_columns = 128;
  const Eigen::Index rows = table.values.rows();
  const Eigen::Index columns = table.values.cols();
  if (columns == given || columns > most_columns) {
    fail(file, ": expected a column besides the context, and at most ", most_columns,
         " in all, found ", columns, ". Choose with --columns");
  }
  if (const Eigen::Index needed = fewest_rows + 2 * columns; rows < needed)
    fail(file, ": expected at least ", needed, " rows, found ", rows);
  for (const std::string& name : leftinv::constant_columns(table)) {
    fail(file, ": the column \"", name, "\" is constant, so it has no density and tells nothing. ",
         "Choose the others with --columns");
  }
}

inline void check_training_rows(const WeightedRows& rows, const Names& names) {
  using leftinv::detail::fail;
  const BestGaussian gaussian(rows.values, rows.weights.cwiseAbs());
  for (Eigen::Index j = 0; j < rows.values.cols(); ++j) {
    if (!std::isnormal(gaussian.deviation[j])) {
      fail("the column \"", names[j],
           "\" is constant in the training rows, or too large to square. ",
           "Choose the others with --columns");
    }
    if (j >= rows.given && gaussian.left[j] < BestGaussian::least) {
      fail("the column \"", names[j], "\" is a linear function of the ones before it, so there is ",
           "no density. Leave it out with --columns");
    }
  }
}

// The columns that hold only whole numbers; 0 is the first column after the context.
inline Indices integer_columns(const leftinv::Table& table, Eigen::Index given) {
  Indices integers;
  for (Eigen::Index j = given; j < table.values.cols(); ++j) {
    const auto column = table.values.col(j);
    if (column.array().round().matrix() == column &&
        column.cwiseAbs().maxCoeff() < leftinv::detail::integer_limit<double>) {
      std::cout << "The column \"" << table.names[j]
                << "\" holds integers, and so will its samples.\n";
      integers.push_back(j - given);
      continue;
    }
    const std::set<double> values(column.begin(), column.end());
    if (std::ssize(values) > std::min<Eigen::Index>(20, column.size() / 5)) continue;
    std::cout << "Note: the column \"" << table.names[j] << "\" has only " << values.size()
              << " values. A density piles up on those, which flatters the NLL; it may serve "
                 "better as --context, or in units that make it integers.\n";
  }
  return integers;
}

}  // namespace examples
