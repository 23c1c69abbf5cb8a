// Users' Eigen objects, contiguous ranges and xtensor arrays as strided rows of numbers. xtensor is
// recognised by its members, so that programs without it do not compile its headers.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <limits>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/io/mappings.hpp"
#include "leftinv/runtime/extents.hpp"

namespace leftinv::detail {

template <class X>
concept IsEigen = requires(const X& x) {
  x.derived();
  X::ColsAtCompileTime;
};

template <class X>
concept IsXtensor = requires(const X& x) {
  x.dimension();
  x.shape();
  typename X::expression_tag;
};

template <class X>
concept IsFlat = !IsEigen<X> && !IsXtensor<X> && requires(const X& x) {
  std::size(x);
  requires std::is_arithmetic_v<std::remove_reference_t<decltype(*std::data(x))>>;
};

template <class X>
concept IsSamples = IsEigen<std::remove_cvref_t<X>> || IsXtensor<std::remove_cvref_t<X>> ||
                    IsFlat<std::remove_cvref_t<X>>;

// Whether an X is one sample, where a sample has N numbers along `Rank` axes.
template <class X, int N, int Rank>
constexpr bool is_point() {
  if constexpr (IsEigen<X>) {
    return X::ColsAtCompileTime == 1 && (N == Eigen::Dynamic || X::RowsAtCompileTime == N);
  } else if constexpr (IsXtensor<X>) {
    return requires { requires std::tuple_size<typename X::shape_type>::value == Rank; };
  } else {
    return decltype(std::span(std::declval<const X&>()))::extent == static_cast<std::size_t>(N) &&
           N != Eigen::Dynamic;
  }
}

// Where no type gives the `width` of a sample: a vector is one sample, unless each number is.
template <class X>
bool is_point_of(const X& x, Index width) {
  if constexpr (IsEigen<X>) {
    return X::ColsAtCompileTime == 1 && width > 1;
  } else if constexpr (IsXtensor<X>) {
    return x.dimension() == 1 && width > 1;
  } else {
    return false;
  }
}

template <class X, int N>
constexpr bool may_have_width() {
  if constexpr (IsEigen<X>) {
    return N == Eigen::Dynamic || X::ColsAtCompileTime == Eigen::Dynamic ||
           X::ColsAtCompileTime == N || is_point<X, N, 1>();
  }
  return true;
}

// Whether its numbers can be used where they lie.
template <class X, class T>
constexpr bool lies_in_memory() {
  if constexpr (IsEigen<X>) {
    return std::is_same_v<typename X::Scalar, T> && requires(const X& x) { x.rowStride(); } &&
           (X::Flags & Eigen::DirectAccessBit) != 0;
  } else if constexpr (IsXtensor<X>) {
    return std::is_same_v<std::remove_const_t<typename X::value_type>, T> && requires(const X& x) {
      x.data() + x.data_offset();
      x.strides();
    };
  } else {
    return std::is_same_v<std::remove_cvref_t<decltype(*std::data(std::declval<X&>()))>, T>;
  }
}

template <class X>
Extents extents_in(const X& x, bool point, const char* what) {
  Extents found{static_cast<int>(x.dimension()) - (point ? 0 : 1)};
  if (found.rank < 0 || found.rank > 4)
    fail(what, ": expected an array of rank 1 to 5, found rank ", x.dimension());
  for (int axis = 0; axis < found.rank; ++axis)
    found.size[axis] = static_cast<Index>(x.shape()[axis + (point ? 0 : 1)]);
  return found;
}

inline std::string extents_text(const Extents& extents) {
  std::string text = extents.rank == 0 ? "1" : "";
  for (int axis = 0; axis < extents.rank; ++axis)
    text += (axis == 0 ? "" : " x ") + std::to_string(extents.size[axis]);
  return text;
}

// Whether the axes of one sample merge into one stride.
template <class X>
bool has_even_stride(const X& x, bool point) {
  Index next = 0;
  for (std::size_t axis = x.dimension(); axis-- > (point ? 0U : 1U);) {
    if (x.shape()[axis] == 1) continue;
    if (next != 0 && x.strides()[axis] != next) return false;
    next = x.strides()[axis] * static_cast<Index>(x.shape()[axis]);
  }
  return true;
}

// The rows of x, without their address.
template <class T, class X>
Samples<T> measure(const X& x, bool point, const Extents& expected, const char* what) {
  Samples<T> samples;
  const Index width = expected.numbers();
  if constexpr (IsEigen<X>) {
    samples = {nullptr, point ? 1 : x.rows(), point ? x.size() : x.cols()};
  } else if constexpr (IsXtensor<X>) {
    const Extents found = extents_in(x, point, what);
    if (expected.rank > 1 && found.rank > 1 &&
        (found.rank != expected.rank || found.size != expected.size)) {
      fail(what, ": expected samples of shape ", extents_text(expected), ", found ",
           extents_text(found));
    }
    samples = {nullptr, point ? 1 : static_cast<Index>(x.shape()[0]), found.numbers()};
  } else {
    const auto size = static_cast<Index>(std::size(x));
    if (size % width != 0) fail(what, ": expected a multiple of ", width, " numbers, found ", size);
    samples = {nullptr, size / width, width};
  }
  if (expected.rank >= 0 && samples.columns != width) {
    fail(what, ": expected ", width, " numbers in each row, found ", samples.columns);
  }
  samples.row_stride = samples.columns;
  return samples;
}

// Gives `samples` the address and strides of x. Returns false if they cannot describe it.
template <class T, class X>
bool locate(Samples<T>& samples, X& x, bool point) {
  using Plain = std::remove_const_t<X>;
  if constexpr (IsEigen<Plain>) {
    samples.data = x.derived().data();
    samples.row_stride = x.rowStride();
    samples.column_stride = point ? x.rowStride() : x.colStride();
  } else if constexpr (IsXtensor<Plain>) {
    if (!has_even_stride(x, point)) return false;
    samples.data = x.data() + x.data_offset();
    samples.row_stride = point ? 0 : x.strides()[0];
    for (std::size_t axis = point ? 0 : 1; axis < x.dimension(); ++axis) {
      if (x.shape()[axis] > 1) samples.column_stride = x.strides()[axis];
    }
  } else {
    samples.data = std::data(x);
  }
  return true;
}

template <class X>
auto number_in(const X& x) {
  if constexpr (IsEigen<X>) {
    return typename X::Scalar{};
  } else {
    return std::remove_cvref_t<decltype(*std::begin(x))>{};
  }
}

// Numbers that T would round are copied as double, so that the rounding can be judged.
template <class T, class X>
Held<T> copy_of(const X& x, bool point, const Extents& expected, const char* what) {
  using Number = std::conditional_t<(std::numeric_limits<decltype(number_in(x))>::digits >
                                     std::numeric_limits<T>::digits),
                                    double, T>;
  Samples<const Number> samples = measure<const Number>(x, point, expected, what);
  const auto copy = std::make_shared<std::vector<Number>>(samples.rows * samples.columns);
  if constexpr (IsEigen<X>) {
    Eigen::Map<Batch<Number>>(copy->data(), x.rows(), x.cols()) =
        x.template cast<Number>().matrix();
  } else {
    std::transform(std::begin(x), std::end(x), copy->data(),
                   [](auto number) { return static_cast<Number>(number); });
  }
  samples.data = copy->data();
  return Held<T>::of(samples, copy);
}

// For the length of a call.
template <class T, class X>
Held<T> hold(const X& x, bool point, const Extents& expected, const char* what) {
  using Number = std::conditional_t<lies_in_memory<X, T>(), T, OtherReal<T>>;
  if constexpr (lies_in_memory<X, Number>()) {
    Samples<const Number> samples = measure<const Number>(x, point, expected, what);
    if (locate(samples, x, point))
      return Held<T>::of(samples, samples.rows > 1 ? Mappings::owner_of(samples.data) : nullptr);
  }
  return copy_of<T>(x, point, expected, what);
}

// For longer. Temporaries and other types of number are copied, unless they lie in a mapped file.
template <class T, class X>
Held<T> hold(const X& x, bool point, const Extents& expected, const char* what, bool is_temporary) {
  Held<T> held = hold<T>(x, point, expected, what);
  const bool lasts = held.copy != nullptr || (!is_temporary && held.other == nullptr);
  return lasts ? held : copy_of<T>(x, point, expected, what);
}

// The rows of x, which must be `rows` writable samples.
template <class T, class X>
Samples<T> writable(X& x, bool point, const Extents& expected, Index rows) {
  static_assert(lies_in_memory<std::remove_const_t<X>, T>(),
                "the output must hold numbers of the model's type");
  Samples<T> samples = measure<T>(x, point, expected, "output");
  if (samples.rows != rows) fail("output: expected ", rows, " rows, found ", samples.rows);
  if (!locate(samples, x, point))
    fail("output: expected each sample at one stride, found a view with several");
  return samples;
}

// The rows of a row-major matrix, or of a column.
template <class Matrix>
auto rows_in(Matrix& matrix) {
  using Number = std::remove_pointer_t<decltype(matrix.data())>;
  return Samples<Number>{matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
}

// An xtensor container like Example, of another rank and element type.
template <class Example, class T, std::size_t Rank>
struct TensorLike;

template <template <class, std::size_t, auto, class> class Container,
          template <class, class> class Storage, class U, class Allocator, std::size_t Old,
          auto Layout, class Tag, class T, std::size_t Rank>
struct TensorLike<Container<Storage<U, Allocator>, Old, Layout, Tag>, T, Rank> {
  using Type =
      Container<Storage<T, typename std::allocator_traits<Allocator>::template rebind_alloc<T>>,
                Rank, decltype(Layout)::row_major, Tag>;
};

// A new result for the input X: a sample of N numbers along `Rank` axes for each of its rows.
// It is an xtensor for an xtensor that names its container, and otherwise an Eigen object.
template <class T, int N, int Rank, bool IsPoint, class X>
auto result_for(Index rows, const Extents& extents) {
  constexpr std::size_t axes = Rank + (IsPoint ? 0 : 1);
  if constexpr (IsPoint && Rank == 0) {
    return std::array<T, 1>{};
  } else if constexpr (requires {
                         typename TensorLike<typename X::temporary_type, T, axes>::Type;
                       }) {
    std::array<std::size_t, axes> shape{static_cast<std::size_t>(rows)};
    std::copy_n(extents.size.begin(), Rank, shape.end() - Rank);
    return TensorLike<typename X::temporary_type, T, axes>::Type::from_shape(shape);
  } else {
    std::conditional_t<IsPoint, Point<T, N>, Batch<T, N>> result;
    result.resize(IsPoint ? extents.numbers() : rows, IsPoint ? 1 : extents.numbers());
    return result;
  }
}

}  // namespace leftinv::detail
