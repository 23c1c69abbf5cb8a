// ||found - truth|| / ||truth|| for each sample, as a loss and as a mean over rows.
#pragma once

#include <leftinv/base/batch.hpp>
#include <leftinv/model/losses.hpp>

namespace examples {

struct RelativeError {
  static constexpr leftinv::Side data = leftinv::Side::input;
  static constexpr leftinv::Side targets = leftinv::Side::output;

  auto operator()(auto& net, const auto& x, const auto& y) const {
    return sqrt(sum(square(net(x) - y)) / sum(square(y)));
  }
};

inline double relative_error(const leftinv::Batch<float>& found,
                             const leftinv::Batch<float>& truth) {
  return ((found - truth).rowwise().norm().array() / truth.rowwise().norm().array()).mean();
}

}  // namespace examples
