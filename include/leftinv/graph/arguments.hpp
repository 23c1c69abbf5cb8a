// The arguments of a statement. They may come from a file, so each is checked as it is taken.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/builder.hpp"
#include "leftinv/graph/definition.hpp"

namespace leftinv::detail {

class Arguments {
 public:
  Arguments(const Statement& statement, std::span<const Rows> tensors)
      : statement_(statement), tensors_(tensors) {}

  [[nodiscard]] int inputs() const { return static_cast<int>(statement_.inputs.size()); }
  [[nodiscard]] const std::vector<int>& integers() const { return statement_.integers; }

  // Input i, which may have no rows.
  [[nodiscard]] LEFTINV_SETUP Rows any(int i) const {
    require(i < inputs(), "more inputs", inputs());
    const int tensor = statement_.inputs[i];
    require(tensor >= 0 && tensor < std::ssize(tensors_), "an earlier tensor", tensor);
    return tensors_[tensor];
  }

  // Input i, which must have numbers.
  [[nodiscard]] LEFTINV_SETUP Rows in(int i) const {
    const Rows x = any(i);
    if (x.size() == 0) fail("expected at least one channel, found none");
    return x;
  }

  [[nodiscard]] LEFTINV_SETUP std::vector<Rows> all() const {
    std::vector<Rows> tensors;
    for (int i = 0; i < inputs(); ++i) tensors.push_back(any(i));
    return tensors;
  }

  // Input i, which must be a matrix that all samples share. A size of `nothing` accepts any.
  [[nodiscard]] LEFTINV_SETUP Rows shared(int i, int rows = nothing, int sites = nothing) const {
    const Rows x = in(i);
    if (x.phase == Phase::sample)
      fail(statement_.name, ": expected a matrix that all samples share");
    if ((rows != nothing && x.rows != rows) || (sites != nothing && x.sites != sites)) {
      fail(statement_.name, ": expected a matrix of ", rows == nothing ? x.rows : rows, " x ",
           sites == nothing ? x.sites : sites, ", found ", x.rows, " x ", x.sites);
    }
    return x;
  }

  [[nodiscard]] LEFTINV_SETUP int integer(int i, int least, int most = largest_value) const {
    require(i < std::ssize(integers()), "more integers", std::ssize(integers()));
    const int number = integers()[i];
    if (number < least || number > most)
      fail(statement_.name, ": expected an integer from ", least, " to ", most, ", found ", number);
    return number;
  }

  [[nodiscard]] LEFTINV_SETUP const SharedTable& table(int rows, int columns) const {
    const std::ptrdiff_t size = statement_.table != nullptr ? std::ssize(*statement_.table) : -1;
    require(size == size_from(rows, columns), "a number for each entry of its table", size);
    return statement_.table;
  }

  // A count of `nothing` accepts any.
  [[nodiscard]] LEFTINV_SETUP const SharedFunction& function(int inputs, int outputs) const {
    const SharedFunction& given = statement_.function;
    if (given == nullptr) fail(statement_.name, ": expected a scalar function, found none");
    require(inputs == nothing || given->inputs() == inputs, "a function with other inputs",
            given->inputs());
    require(outputs == nothing || given->outputs() == outputs, "a function with other outputs",
            given->outputs());
    return given;
  }

  LEFTINV_SETUP void require(bool holds, const char* expected, std::ptrdiff_t found) const {
    if (!holds) fail(statement_.name, ": expected ", expected, ", found ", found);
  }

 private:
  const Statement& statement_;
  std::span<const Rows> tensors_;
};

}  // namespace leftinv::detail
