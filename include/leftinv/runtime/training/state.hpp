// All that a run needs in order to go on. The random state is the seed and the step.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "leftinv/base/numbers.hpp"
#include "leftinv/graph/definition.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

// What makes a problem the one it is; see identity.hpp. Each text has lines of a name and a value.
// Format version 1 has only the options.
struct Identity {
  std::string options;
  std::string model;
  std::string rows;
  std::string seen;  // the model that a stream saw when it made its first batch
  // A loss has no name, so it is known by its values at a few rows.
  std::vector<double> losses;
};

template <class T>
struct TrainingState {
  const Definition* model = nullptr;
  Identity identity;
  Numbers<T> stored;
  Numbers<T> mean;  // Adam's two moments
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
