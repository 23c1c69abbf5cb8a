// The caller's arrays as matrices, and the parts in which a model takes them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "leftinv/base/stopping.hpp"
#include "leftinv/c_interface/handle.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/runtime/training/loss_text.hpp"

namespace leftinv::detail::c_interface {

template <class Number>
auto table_at(Number* numbers, std::int64_t rows, Eigen::Index columns, const char* what) {
  if (rows < 0) fail(what, ": expected a number of rows from 0, found ", rows);
  using Rows = std::conditional_t<std::is_const_v<Number>, const Batch<double>, Batch<double>>;
  return Eigen::Map<Rows>(rows > 0 ? present(numbers, what) : numbers, rows, columns);
}

// A single row stands for all `rows`.
template <class T>
Held<T> column_of(const Eigen::Map<const Batch<double>>& table, Index rows) {
  return Held<T>::of(Samples<const double>{table.data(), rows, table.cols(),
                                           table.rows() == 1 ? 0 : table.cols()});
}

inline std::vector<Eigen::Index> columns_at(const std::int64_t* columns, std::int64_t count) {
  if (count < 0) fail("integer columns: expected a count from 0, found ", count);
  if (count > 0) present(columns, "integer columns");
  return {columns, columns + count};
}

// The numbers of noise that make one sample: standard normal ones, then ones uniform on (0, 1).
struct NoiseSizes {
  Index normal;
  Index uniform;

  [[nodiscard]] Index all() const { return normal + uniform; }
};

template <class T>
NoiseSizes noise_sizes(const AnyModel<T>& model) {
  const Definition& definition = network_of(model).definition();
  require_task(definition.claims, Task::latent, "sample");
  const Index sites = sites_of(definition.outline.input, definition.grid);
  return {definition.noise.normal * sites, definition.noise.uniform * sites};
}

// `either` stands for one number.
template <class T>
Index width_of(const AnyModel<T>& model, Side side) {
  if (side == Side::noise) return noise_sizes(model).all();
  if (side == Side::either) return 1;
  return side == Side::input ? model.inputs() : model.outputs();
}

// Whole tiles, so that rows get the same bits in parts as at once.
template <class T>
std::int64_t part_size(const AnyModel<T>& model) {
  return 4 * network_of(model).lanes();
}

// Calls work(first, count) for each part of the rows.
template <class T>
void in_parts(const AnyModel<T>& model, std::int64_t rows, const auto& work) {
  for (std::int64_t first = 0; first < rows; first += part_size(model)) {
    stop_if_asked();
    work(first, std::min(part_size(model), rows - first));
  }
}

// The context of `rows` samples.
class ContextRows {
 public:
  ContextRows(Eigen::Index size, const double* numbers, std::int64_t count, std::int64_t rows)
      : table_(table_at(numbers, checked(size, count, rows), size, "context")) {}

  [[nodiscard]] bool exists() const { return table_.cols() > 0; }
  [[nodiscard]] const Eigen::Map<const Batch<double>>& table() const { return table_; }

  // The model at the context of some of those samples.
  template <class T>
  [[nodiscard]] AnyModel<T> given_to(const AnyModel<T>& model, Eigen::Index first,
                                     Eigen::Index count) const {
    if (!exists()) return model;
    const bool is_shared = table_.rows() == 1;
    return model.given(table_.middleRows(is_shared ? 0 : first, is_shared ? 1 : count).cast<T>());
  }

 private:
  static std::int64_t checked(Eigen::Index size, std::int64_t count, std::int64_t rows) {
    if (size == 0 && count != 0)
      fail("context: expected none for this model, found ", count, " rows");
    if (size > 0 && count == 0 && rows != 0)
      fail("context: expected rows of ", size, " numbers, found none");
    if (size > 0 && count != 1 && count != rows)
      fail("context: expected 1 or ", rows, " rows, found ", count);
    return count;
  }

  Eigen::Map<const Batch<double>> table_;
};

}  // namespace leftinv::detail::c_interface
