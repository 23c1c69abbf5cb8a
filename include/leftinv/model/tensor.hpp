// What layers and losses compute with: channels at sites, for each sample or shared by all.
// Arithmetic works entry by entry, and repeats a number, a single channel or a single site.
#pragma once

#include <array>
#include <span>

#include "leftinv/graph/builder.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/symbolic.hpp"
#include "leftinv/runtime/primitives/map.hpp"

namespace leftinv::detail {

// An operation whose second operand must be known when it is compiled.
constexpr bool needs_constant(Op op) { return op >= Op::pow && op < Op::add; }

template <class Interpreter>
class Tensor : public symbolic::Symbolic<Tensor<Interpreter>> {
 public:
  Tensor() = default;
  Tensor(Builder& builder, const Rows& rows) : builder_(&builder), rows_(rows) {}

  [[nodiscard]] int rows() const { return rows_.rows; }
  [[nodiscard]] int sites() const { return rows_.sites; }
  [[nodiscard]] const Rows& list() const { return rows_; }

  [[nodiscard]] Tensor slice(int first, int count) const {
    return with(builder_->stride(rows_, first, 1, count));
  }
  [[nodiscard]] Tensor reversed() const {
    return with(builder_->stride(rows_, rows() - 1, -1, rows()));
  }
  [[nodiscard]] Tensor padded(int total) const {
    return with(builder_->stride(rows_, 0, 1, rows(), total));
  }
  [[nodiscard]] Tensor pick(std::span<const int> indices) const {
    return with(builder_->pick(rows_, indices));
  }

  // Over all channels and sites of each sample.
  friend Tensor sum(const Tensor& x) {
    if (x.rows() * x.sites() == 1) return x;
    return x.with(x.builder_->sum({&x.rows_, 1}, {1, 1, x.rows_.lanes}));
  }
  friend Tensor mean(const Tensor& x) { return sum(x) / (x.rows() * x.sites()); }

  template <Op operation, class... Operands>
  static Tensor make(const Operands&... operands) {
    Builder* builder = nullptr;
    ((builder = builder_of(operands, builder)), ...);
    static_assert(!needs_constant(operation),
                  "use pow, root, soft_clip and leaky_rectify inside map(lambda, tensors...)");
    const std::array in{rows_of(operands, *builder)...};
    using Map = primitives::Map<Operation<operation>>;
    return {*builder, builder->whole(Map::template record<Interpreter>(*builder, in))};
  }

 private:
  [[nodiscard]] Tensor with(const Rows& rows) const { return {*builder_, rows}; }
  static Builder* builder_of(const Tensor& x, Builder* /*known*/) { return x.builder_; }
  static Builder* builder_of(double /*number*/, Builder* known) { return known; }
  static Rows rows_of(const Tensor& x, Builder& /*builder*/) { return x.rows_; }
  static Rows rows_of(double number, Builder& builder) { return builder.scalar(number); }

  Builder* builder_ = nullptr;
  Rows rows_;
};

}  // namespace leftinv::detail
