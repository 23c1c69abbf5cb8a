// The caller's arrays as matrices.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <type_traits>

#include "leftinv/c_interface/handle.hpp"

namespace leftinv::detail::c {

template <class Number>
auto table_at(Number* numbers, std::int64_t rows, Eigen::Index columns, const char* what) {
  if (rows < 0) fail(what, ": expected a number of rows from 0, found ", rows);
  using Rows = std::conditional_t<std::is_const_v<Number>, const Batch<double>, Batch<double>>;
  return Eigen::Map<Rows>(rows > 0 ? present(numbers, what) : numbers, rows, columns);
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

}  // namespace leftinv::detail::c
