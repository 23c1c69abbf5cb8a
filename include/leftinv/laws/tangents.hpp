// Forward mode against a central difference.
#pragma once

#include "leftinv/laws/numbers.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail::laws {

inline double tangent_error(const Stage<double>& stage, const Manner<double>& manner,
                            const Matrix& x) {
  constexpr double step = 1e-6;
  const Route<double> route({&stage, 1}, manner);
  const Matrix v = normal(x.rows(), x.cols(), 5);
  const auto moved = [&](double by) {
    const Matrix from = x + by * v;
    Matrix to(x.rows(), route.output().numbers());
    route.run(Task::forward, rows_in(from), rows_in(to));
    return to;
  };
  const Matrix expected = (moved(step) - moved(-step)) / (2 * step);
  Matrix found = Matrix::Zero(expected.rows(), expected.cols());
  route.push_forward(rows_in(x), rows_in(v), found.data());
  return difference(found, expected);
}

}  // namespace leftinv::detail::laws
