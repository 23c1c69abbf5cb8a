// The `op` that a layer's forward and inverse are written against.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "leftinv/engine/interpreters.hpp"
#include "leftinv/graph/recording.hpp"
#include "leftinv/model/tensor.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/runtime/primitives/pseudo_inverse.hpp"
#include "leftinv/runtime/primitives/reflect.hpp"
#include "leftinv/runtime/primitives/reorder.hpp"
#include "leftinv/runtime/primitives/root.hpp"
#include "leftinv/runtime/primitives/triangle.hpp"

namespace leftinv::detail {

template <class Interpreter>
class Operations {
 public:
  using Tensor = detail::Tensor<Interpreter>;

  explicit Operations(Recording& recording) : recording_(recording) {}

  Tensor affine(const Tensor& w, const Tensor& x, const Tensor& bias) {
    return wrap(recording_.affine(w.list(), x.list(), &bias.list()));
  }
  Tensor product(const Tensor& w, const Tensor& x) {
    return wrap(recording_.affine(w.list(), x.list()));
  }
  Tensor pseudo_inverse(const Tensor& w) {
    return wrap(primitives::PseudoInverse::record<Interpreter>(recording_, w.list()));
  }
  Tensor concat(const Tensor& a, const Tensor& b) {
    return wrap(recording_.concat(a.list(), b.list()));
  }
  Tensor transpose(const Tensor& x) { return wrap(recording_.transpose(x.list())); }
  Tensor reshape(const Tensor& x, int rows, int sites) {
    return wrap(recording_.reshape(x.list(), rows, sites));
  }
  Tensor permute(const Tensor& x, const Tensor& order) { return reorder(x, order, 0); }
  Tensor unpermute(const Tensor& x, const Tensor& order) {
    return reorder(x, order, primitives::Reorder::undo);
  }

  Tensor constant(double number) { return wrap(recording_.scalar(number)); }

  // The matrix with entries entry(i, j).
  template <class Entry>
  LEFTINV_SETUP Tensor constant(int rows, int columns, const Entry& entry) {
    const Shape shape{rows, columns};
    std::vector<double> entries(shape.size());
    double* next = entries.data();
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) *next++ = static_cast<double>(entry(i, j));
    }
    return wrap(recording_.whole(recording_.graph().constant(shape, std::move(entries))));
  }

  // A lambda without captures, entry by entry. If it returns a std::array, so does this.
  template <class Lambda, class... Tensors>
  auto map(Lambda /*lambda*/, const Tensors&... tensors) {
    using Function = Traced<Lambda, sizeof...(Tensors)>;
    const auto results = apply<Function>(std::array{tensors...});
    if constexpr (Function::outputs == 1) {
      return results[0];
    } else {
      return results;
    }
  }

  // A scalar function, entry by entry.
  template <class Function>
  LEFTINV_SETUP std::array<Tensor, Function::outputs> apply(
      const std::array<Tensor, Function::inputs>& in) {
    int value = primitives::Map<Function>::template record<Interpreter>(recording_, lists(in));
    std::array<Tensor, Function::outputs> out;
    for (Tensor& tensor : out) tensor = wrap(recording_.whole(value++));
    return out;
  }

  // The x with Equation(x, in[1], ...) = in[0].
  template <class Equation>
  Tensor solve(const std::array<Tensor, Equation::inputs>& in) {
    const Primitive* root = &Interpreter::template primitive<primitives::Root<Equation>>;
    return wrap(recording_.whole(recording_.map(root, lists(in), nullptr)));
  }

  // A primitive that has its own `record`, which is given the tensors as Rows.
  template <class P>
  Tensor custom(const auto&... arguments) {
    return wrap(P::template record<Interpreter>(recording_, unwrap(arguments)...));
  }

  // x followed by the context, if the layer has one.
  Tensor with_context(const Tensor& x) {
    return recording_.layer().context == 0 ? x : concat(x, context());
  }
  Tensor context() { return wrap(recording_.context()); }

  [[nodiscard]] const Space& input_space() const { return recording_.layer().input; }
  [[nodiscard]] const Space& output_space() const { return recording_.layer().output; }

  // The entries of `term` sum to ln |det| of the forward map, also where an inverse is being
  // written. A term that all samples share counts `copies` times.
  void add_log_det(const Tensor& term, int copies = 1) {
    recording_.add_log_det(term.list(), copies);
  }

  // Lets users read a shared matrix as model.matrix("<layer>.<name>").
  Tensor expose(const char* name, const Tensor& matrix) {
    recording_.expose(name, matrix.list());
    return matrix;
  }

  [[nodiscard]] const Grid& grid() const { return recording_.grid(); }

  void require(bool holds, const auto&... message) const {
    if (!holds)
      fail("layer ", recording_.layer().path, ", ", recording_.layer().name, ": ", message...);
  }

 private:
  Tensor wrap(const Rows& rows) { return {recording_, rows}; }

  static const Rows& unwrap(const Tensor& x) { return x.list(); }
  static const auto& unwrap(const auto& other) { return other; }

  Tensor reorder(const Tensor& x, const Tensor& order, int option) {
    return wrap(
        primitives::Reorder::record<Interpreter>(recording_, x.list(), order.list(), option));
  }

  template <std::size_t N>
  static std::array<Rows, N> lists(const std::array<Tensor, N>& tensors) {
    std::array<Rows, N> result;
    for (std::size_t i = 0; i < N; ++i) result[i] = tensors[i].list();
    return result;
  }

  Recording& recording_;
};

}  // namespace leftinv::detail
