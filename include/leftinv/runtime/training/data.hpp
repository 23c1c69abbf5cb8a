// The rows that a loss is averaged over, as the runtime sees them.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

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
struct Columns : std::array<Held<T>, column_names.size()> {
  bool takes_negative_weights = false;
  std::vector<Index> integers;  // the columns of the data that get noise, in rising order

  // NOLINTNEXTLINE(*-explicit-*): it stands for the array
  Columns(Held<T> x = {}, Held<T> y = {}, Held<T> context = {}, Held<T> weights = {})
      : std::array<Held<T>, column_names.size()>{std::move(x), std::move(y), std::move(context),
                                                 std::move(weights)} {}
};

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
