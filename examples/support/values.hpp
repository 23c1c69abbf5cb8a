// Copies of the numbers to draw, so that the drawing code needs no templates and no Eigen.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace examples {

// From a braced list, a standard container or an Eigen vector expression such as `x.col(0)`.
struct Values : std::vector<double> {
  Values() = default;
  Values(std::initializer_list<double> values) : vector(values) {}

  template <class Sequence>
    requires requires(const Sequence& sequence) { sequence.size(); }
  Values(const Sequence& sequence) {
    for (decltype(sequence.size()) i = 0; i < sequence.size(); ++i) {
      push_back(static_cast<double>(sequence[i]));
    }
  }
};

// The rows of an Eigen matrix expression.
struct ValueRows : std::vector<Values> {
  template <class Matrix>
    requires requires(const Matrix& matrix) { matrix.eval(); }
  ValueRows(const Matrix& matrix) {
    const auto& evaluated = matrix.eval();
    for (const auto& row : evaluated.rowwise()) emplace_back(row);
  }
};

struct Range {
  double low = 0;
  double high = 1;
};

// A palette that turns a number into a colour.
enum class Ramp : std::uint8_t { heat, diverging, grey };

}  // namespace examples
