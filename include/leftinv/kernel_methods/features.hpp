// A model's features are its outputs over the root of their number, so that their inner products
// approach its limiting kernel and a ridge penalty means the same at every width.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "leftinv/kernel_methods/basic_kernels.hpp"
#include "leftinv/kernel_methods/pages.hpp"
#include "leftinv/kernel_methods/random_layers.hpp"
#include "leftinv/kernel_methods/streamed_ridge.hpp"
#include "leftinv/layers/linear.hpp"
#include "leftinv/model/composition.hpp"

namespace leftinv {
namespace detail {

template <IsEvaluator Source>
constexpr int feature_count() {
  constexpr Space output = output_space<typename Source::Type>;
  static_assert(output.kind != Space::Kind::field, "features are vectors or images, not fields");
  return output.size();
}

}  // namespace detail

// The source is a model or a composition of models. On one thread, each band of rows is scaled
// while it is still in the cache.
template <detail::IsEvaluator Source, class X>
auto features(const Source& model, const Eigen::DenseBase<X>& x) {
  using T = typename Source::Scalar;
  constexpr int width = detail::feature_count<Source>();
  const auto scale = static_cast<T>(1 / std::sqrt(width));
  if constexpr (detail::IsOnePoint<X>) {
    return Batch<T>(scale * model(x.derived()).transpose());
  } else {
    detail::require_resolved<T>(x);
    const Eigen::Ref<const Batch<T>> rows = x.derived().template cast<T>().matrix();
    const Eigen::Index band = detail::Access::manner(model).threads > 1 ? rows.rows() : 64;
    Batch<T> values(rows.rows(), width);
    detail::expect_to_fill(values);
    for (Eigen::Index top = 0; top < rows.rows(); top += band) {
      auto part = values.middleRows(top, std::min(band, rows.rows() - top));
      model.forward_into(rows.middleRows(top, part.rows()), part);
      part *= scale;
    }
    return values;
  }
}

// Any other function of batches, such as nystrom_features, gives its features as they are.
template <class Function, class X>
auto features(const Function& function, const Eigen::DenseBase<X>& x) {
  return function(x.derived()).eval();
}

// The kernel of a model as drawn: the inner product of its features.
template <detail::IsEvaluator Source>
auto feature_kernel(const Source& model) {
  return (1.0 / detail::feature_count<Source>()) * after(model, LinearKernel{});
}

// Ridge regression on features(source, x), which are computed for a band of rows at a time. So x
// can be an expression that converts data kept in a smaller type. As in `fit`, every process of a
// cluster is given all rows and takes its share of them. Without a penalty the result is
// the best fit of least norm.
template <class Source, class X, class Y>
LinearReadout feature_ridge(const Source& source, const Eigen::DenseBase<X>& x,
                            const Eigen::DenseBase<Y>& y, const FeatureRidgeOptions& options) {
  const char* const place = "feature_ridge";
  detail::require_samples(x.rows(), place);
  detail::require_penalty(options);
  if (y.rows() != x.rows()) {
    detail::fail(place, ": expected a row of targets for each of ", x.rows(), " samples, found ",
                 y.rows());
  }
  detail::require_finite(x.derived(), place, "inputs");
  detail::require_finite(y.derived(), place, "targets");
  const auto of_rows = [&](Eigen::Index top, Eigen::Index rows) {
    return features(source, Batch<typename X::Scalar>(x.middleRows(top, rows)));
  };
  const auto first = of_rows(0, 1);
  const auto band = [&](Eigen::Index top, Eigen::Index rows) {
    return detail::FeatureBand{of_rows(top, rows).template cast<double>(),
                               y.middleRows(top, rows).template cast<double>()};
  };
  constexpr double precision = std::numeric_limits<typename decltype(first)::Scalar>::epsilon();
  return detail::streamed_ridge({x.rows(), first.cols(), y.cols(), precision, band}, options);
}

// One model for readout(features(model, x)), which can be saved, trained further or emitted as C.
template <int Outputs, class F, class T>
auto with_readout(const Model<F, T>& model, const LinearReadout& readout) {
  constexpr int width = output_space<F>.channels;
  if (readout.weights.rows() != width || readout.weights.cols() != Outputs) {
    detail::fail("with_readout: expected a readout from ", width, " features to ", Outputs,
                 " outputs, found ", readout.weights.rows(), " to ", readout.weights.cols());
  }
  Model<Chain<F, Linear<width, Outputs>>, T> whole;
  detail::copy_blocks(model, whole);
  whole.set_block("1.weight", RowMatrix(readout.weights.transpose() / std::sqrt(width)));
  whole.set_block("1.bias", detail::transposed(readout.offset));
  return whole;
}

}  // namespace leftinv
