// The rows that a loss is averaged over, as the runtime sees them.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>

#include "leftinv/base/random.hpp"
#include "leftinv/base/samples.hpp"

namespace leftinv {

// What a stream is asked for. If its answer depends on these alone, a run can be resumed exactly.
struct BatchRequest {
  int step = 0;
  int rows = 0;
  Seed seed;  // another for each step
};

namespace detail {

enum Column : std::size_t { x_column, y_column, context_column, weight_column };
inline constexpr std::array column_names{"data", "targets", "context", "weights"};

template <class T>
using Columns = std::array<Held<T>, column_names.size()>;

template <class T>
struct TrainingData {
  Columns<T> columns;
  std::shared_ptr<const TrainingData> validation = {};

  [[nodiscard]] Index rows() const { return columns[x_column].rows; }
};

template <class T>
using Stream = std::function<TrainingData<T>(const BatchRequest&)>;

}  // namespace detail
}  // namespace leftinv
