// The `op` that a layer's forward and inverse are written against.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/tracer.hpp"
#include "leftinv/model/tensor.hpp"

namespace leftinv::detail {

template <class T>
class Operations {
 public:
  using Number = T;
  using Tensor = detail::Tensor<T>;
  using Tensors = std::initializer_list<Tensor>;
  using Integers = std::initializer_list<int>;

  explicit Operations(Tracer& tracer) : tracer_(tracer) {}

  Tensor affine(const Tensor& w, const Tensor& x, const Tensor& bias) {
    return call("affine", {w, x, bias});
  }
  Tensor product(const Tensor& w, const Tensor& x) { return call("affine", {w, x}); }
  Tensor pseudo_inverse(const Tensor& w) { return call("pseudo_inverse", {w}); }
  Tensor concat(const Tensor& a, const Tensor& b) { return call("concat", {a, b}); }
  Tensor transpose(const Tensor& x) { return call("transpose", {x}); }
  Tensor reshape(const Tensor& x, int rows, int sites) {
    return call("reshape", {x}, {rows, sites});
  }
  Tensor permute(const Tensor& x, const Tensor& order) { return call("reorder", {x, order}, {0}); }
  Tensor unpermute(const Tensor& x, const Tensor& order) {
    return call("reorder", {x, order}, {1});
  }

  Tensor constant(double number) { return wrap(tracer_.number(number)); }

  // The matrix with entries entry(i, j).
  template <class Entry>
  Tensor constant(int rows, int columns, const Entry& entry) {
    return call_with_table("constant", {}, rows, columns, entry);
  }

  // A lambda without captures, entry by entry. If it returns a std::array, so does this.
  template <class Lambda, class... Given>
  auto map(Lambda /*lambda*/, const Given&... tensors) {
    using Function = Traced<Lambda, sizeof...(Given)>;
    const auto results = apply<Function>(std::array{tensors...});
    if constexpr (Function::outputs == 1) {
      return results[0];
    } else {
      return results;
    }
  }

  // A scalar function, entry by entry.
  template <class Function>
  std::array<Tensor, Function::outputs> apply(const std::array<Tensor, Function::inputs>& in) {
    std::array<Tensor, Function::outputs> out;
    share_out(record("map", in, {}, LEFTINV_SET::text_of<Function, T, Use::map>()), out);
    return out;
  }

  // The x with Equation(x, in[1], ...) = in[0]. For k equations, the first k inputs play that part,
  // and the solutions follow each other.
  template <class Equation>
  Tensor solve(const std::array<Tensor, Equation::inputs>& in) {
    return record("root", in, {}, LEFTINV_SET::text_of<Equation, T, Use::equation>());
  }

  // Any primitive, by its name in runtime/primitives/.
  Tensor call(const char* name, Tensors in, Integers integers = {}) {
    return record(name, in, integers, {});
  }

  // The function of a sum over pairs of nodes says which of its inputs go with the `targets`.
  template <class Function>
  Tensor call_with(const char* name, Tensors in, Integers integers) {
    constexpr Use use = requires { Function::targets; } ? Use::pairs : Use::value;
    return record(name, in, integers, LEFTINV_SET::text_of<Function, T, use>());
  }

  // The table stays in double.
  template <class Entry>
  LEFTINV_SETUP Tensor call_with_table(const char* name, Tensors in, int rows, int columns,
                                       const Entry& entry) {
    std::vector<double> table(static_cast<std::size_t>(rows) * columns);
    double* next = table.data();
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) *next++ = static_cast<double>(entry(i, j));
    }
    return wrap(tracer_.call_with_table(name, handles(in), rows, columns, std::move(table)));
  }

  // x followed by the context, if the layer has one.
  Tensor with_context(const Tensor& x) {
    return tracer_.layer().context == 0 ? x : concat(x, context());
  }
  Tensor context() { return call("context", {}); }

  [[nodiscard]] const Space& input_space() const { return tracer_.layer().input; }
  [[nodiscard]] const Space& output_space() const { return tracer_.layer().output; }

  // The entries of `term` sum to ln |det| of the forward map, also where an inverse is being
  // written. A term that all samples share counts `copies` times.
  void add_log_det(const Tensor& term, int copies = 1) {
    tracer_.add_log_det(term.handle(), copies);
  }

  // Lets users read a shared matrix as model.matrix("<layer>.<name>").
  Tensor expose(const char* name, const Tensor& matrix) {
    tracer_.expose(name, matrix.handle());
    return matrix;
  }

  [[nodiscard]] const Grid& grid() const { return tracer_.definition().grid; }

  void require(bool holds, const auto&... message) const {
    if (!holds) fail("layer ", tracer_.layer().path, ", ", tracer_.layer().name, ": ", message...);
  }

 private:
  Tensor wrap(Handle handle) { return {tracer_, handle}; }

  LEFTINV_SETUP static std::vector<Handle> handles(std::span<const Tensor> tensors) {
    std::vector<Handle> all(tensors.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = tensors[i].handle();
    return all;
  }

  LEFTINV_SETUP Tensor record(const char* name, std::span<const Tensor> in,
                              std::span<const int> integers, const FunctionText& function) {
    return wrap(tracer_.call(name, handles(in), integers, function));
  }

  LEFTINV_SETUP static void share_out(const Tensor& all, std::span<Tensor> parts) {
    const int rows = all.rows() / static_cast<int>(parts.size());
    int first = -rows;
    for (Tensor& part : parts) part = parts.size() == 1 ? all : all.slice(first += rows, rows);
  }

  Tracer& tracer_;
};

}  // namespace leftinv::detail
