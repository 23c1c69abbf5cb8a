// All that a run needs in order to go on. The random state is the seed and the step.
#pragma once

#include <algorithm>

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/training/identity.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

template <class T>
struct TrainingState {
  const Compiled* model = nullptr;
  Identity identity;
  Numbers<T> stored;
  Numbers<T> mean;
  Numbers<T> square;
  Numbers<T> best;
  FitReport report = {};
  double gradient_scale = 1;
  bool deals_every_row = false;  // it began in format version 1

  // The model's numbers if the run ends now: with validation, the best parameters so far.
  [[nodiscard]] Numbers<T> result() const {
    Numbers<T> numbers = stored;
    if (report.best_step > 0) std::copy(best.begin(), best.end(), numbers.begin());
    return numbers;
  }
};

}  // namespace leftinv::detail
