// For experiments that are repeated over independent draws, and scored by a linear readout.
#pragma once

#include <cmath>
#include <leftinv/kernels.hpp>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/example.hpp"

namespace examples {

inline double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Keeps the mean as `name` and the standard deviation as `name_sd`, and returns the mean.
inline double report(Example& example, const std::string& name, const std::vector<double>& values) {
  const double mean = mean_of(values);
  example.metric(name, mean);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  if (values.size() > 1) {
    example.metric(name + "_sd", std::sqrt(squares / static_cast<double>(values.size() - 1)));
  }
  return mean;
}

// What --draws asks for, or one with --quick.
inline int draws_for(const Example& example, int draws) {
  if (draws < 1)
    throw std::runtime_error("--draws: expected at least 1, found " + std::to_string(draws));
  return example.quick() ? 1 : draws;
}

inline leftinv::RowMatrix normal_matrix(int rows, int columns, leftinv::Random& random) {
  leftinv::RowMatrix matrix(rows, columns);
  for (Eigen::Index i = 0; i < matrix.size(); ++i) matrix(i) = random.normal();
  return matrix;
}

// Targets are one column of -1 and 1, or one-hot.
inline double percent_wrong(const leftinv::RowMatrix& scores, const leftinv::RowMatrix& targets) {
  int wrong = 0;
  for (Eigen::Index i = 0; i < scores.rows(); ++i) {
    Eigen::Index best = 0;
    const double score = scores.row(i).maxCoeff(&best);
    const bool right =
        scores.cols() == 1 ? (score > 0) == (targets(i, 0) > 0) : targets(i, best) == 1;
    if (!right) ++wrong;
  }
  return 100.0 * wrong / static_cast<double>(scores.rows());
}

struct Labelled {
  leftinv::RowMatrix inputs;
  leftinv::RowMatrix targets;
};

// The test error in percent of ridge regression with an intercept and alpha = 0.001 tr(F'F) / m.
inline double ridge_error(const Labelled& train, const Labelled& test) {
  leftinv::FeatureSums sums(train.inputs.cols(), train.targets.cols());
  sums.add(train.inputs, train.targets);
  const auto readout = sums.solve({.relative_alpha = 0.001, .intercept = true});
  return percent_wrong(readout(test.inputs), test.targets);
}

// The same on `width` of the inputs, from `first` on.
inline double ridge_error(const Labelled& train, const Labelled& test, int first, int width) {
  return ridge_error({train.inputs.middleCols(first, width), train.targets},
                     {test.inputs.middleCols(first, width), test.targets});
}

// The outputs of a model, with the same targets.
Labelled through(const auto& model, const Labelled& data) {
  return {model(data.inputs).template cast<double>(), data.targets};
}

}  // namespace examples
