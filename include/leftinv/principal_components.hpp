// Starts tall linear layers at the best linear fit to the data. It has a header of its own because
// Eigen's eigensolver is slow to compile.
#pragma once

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/cpu/loops/multiply.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/runtime/training/loss_runner.hpp"

namespace leftinv {
namespace detail {

// The weighted mean and covariance of rows that arrive in parts.
class Moments {
 public:
  // Each weight is that of as many consecutive rows as the others.
  template <class T>
  void add(const Batch<T>& rows, const std::vector<double>& weights = {1}) {
    const Index m = rows.cols();
    if (count_ == 0) {
      origin_ = rows.row(0).transpose().template cast<double>();
      sum_ = Eigen::VectorXd::Zero(m);
      products_ = Eigen::MatrixXd::Zero(m, m);
    }
    Numbers<double> centred(rows.size() + padding);
    for (Index row = 0; row < rows.rows(); ++row) {
      const double weight = weights[row * std::ssize(weights) / rows.rows()];
      const double root = std::sqrt(weight);
      count_ += weight;
      for (Index i = 0; i < m; ++i) {
        sum_[i] += weight * (rows(row, i) - origin_[i]);
        centred[row * m + i] = root * (rows(row, i) - origin_[i]);
      }
    }
    Numbers<double> product(m * m);
    multiply<double>({static_cast<int>(m), static_cast<int>(rows.rows()), static_cast<int>(m),
                      centred.data(), 1, m, centred.data(), m, product.data(), m});
    products_ += Eigen::Map<Eigen::MatrixXd>(product.data(), m, m);
  }

  [[nodiscard]] Eigen::VectorXd mean() const { return origin_ + sum_ / count_; }
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    return (products_ - sum_.lazyProduct(sum_.transpose()) / count_) / count_;
  }

 private:
  double count_ = 0;
  Eigen::VectorXd origin_;  // the first row, so that a large mean costs no accuracy
  Eigen::VectorXd sum_;
  Eigen::MatrixXd products_;
};

// Row i holds, after its diagonal, the reflector i of a Q whose first columns are the n leading
// eigenvectors, up to sign.
template <class Matrix>
Matrix leading_reflectors(const Matrix& covariance, Index n) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(covariance);
  if (solver.info() != Eigen::Success)
    fail("principal components: expected finite values at the layer, found others");
  Matrix vectors = solver.eigenvectors().rightCols(n).rowwise().reverse();
  const Index m = vectors.rows();
  for (Index k = 0; k < n; ++k) {
    auto v = vectors.col(k).tail(m - k);
    const double head = v[0] + std::copysign(v.norm(), v[0]);
    v /= head;
    v[0] = 1;
    for (Index j = k + 1; j < n; ++j)
      vectors.col(j).tail(m - k) -= 2 * v.dot(vectors.col(j).tail(m - k)) / v.squaredNorm() * v;
  }
  return vectors.transpose();
}

// values_of(part) gives the rows to add for a part of the selection.
template <class T>
Moments moments_of(const Selection<T>& rows, const auto& values_of) {
  constexpr Index most = 256;
  Moments moments;
  for (Index first = 0; first < rows.size(); first += most) {
    const Selection<T> part = rows.part(first, std::min(most, rows.size() - first));
    std::vector<double> weights(part.size());
    for (Index i = 0; i < part.size(); ++i) weights[i] = part.weight(i);
    moments.add(values_of(part), weights);
  }
  return moments;
}

// Gives a Linear under a demand the mean and the leading principal components of its outputs.
template <class T>
void start_linear(const Network<T>& network, const LayerOutline& layer, const Moments& moments,
                  T* stored) {
  const Index n = layer.input.channels;
  const auto block = [&](const char* name) {
    const NamedBlock& found = network.block(layer.path + name);
    return Eigen::Map<Batch<T>>(stored + found.offset, found.rows, found.columns);
  };
  block(".reflectors") = leading_reflectors(moments.covariance(), n).template cast<T>();
  block(".bias") = moments.mean().template cast<T>();
  block(".triangles").setZero();
  block(".tail").setZero();
}

inline bool is_tall_linear(const LayerOutline& layer) {
  return layer.start == Start::at_principal_components &&
         layer.output.channels > layer.input.channels;
}

// `inverse` takes the data through the network. The model changes only if all goes well.
template <class T>
LEFTINV_SETUP void start_tall_linears(Network<T>& network, const LossText& inverse,
                                      const Dataset<T>& data) {
  const Outline& outline = network.outline();
  Batches<T> batches(data, {});
  LossRunner<T> runner(network.compiled(), inverse, widths_of(batches.columns()), batches.batch(),
                       {.parameters = false});
  const std::vector<Visit>& visits = runner.code().visits;
  std::size_t end = visits.size();
  while (end > 0 && !is_tall_linear(outline.layers[visits[end - 1].layer])) --end;
  if (end == 0) fail("principal components: expected a tall Linear under a demand, found none");

  Numbers<T> stored = numbers_of(network);
  runner.reset(stored.data());
  const Selection<T> opening = batches.opening();
  check_resolution(inverse, runner.code(), opening);
  check_support(runner, batches.training(), "");
  const std::vector<bool> frozen(outline.blocks.size());
  Standardiser<T> standardiser(outline, runner, frozen, stored.data());
  standardiser.set_context(batches.training());
  for (std::size_t visit = 0; visit < end; ++visit) {
    standardiser.set_visited(visit, opening);
    const LayerOutline& layer = outline.layers[visits[visit].layer];
    if (!is_tall_linear(layer)) continue;
    const auto reaching = [&](const Selection<T>& part) -> Batch<T> {
      const std::vector<T> values = runner.probe(visit, part);
      const Index m = layer.output.channels;
      return Eigen::Map<const Batch<T>>(values.data(), std::ssize(values) / m, m);
    };
    start_linear(network, layer, moments_of(batches.training(), reaching), stored.data());
    runner.reset(stored.data());
  }
  network.store({stored.data(), outline.numbers}, "principal components");
}

}  // namespace detail

// From the output inwards, gives each tall Linear under a demand the mean and the leading principal
// components, in order, of the data as the inverse brings them to it. It sets each new ActNorm on
// the way, as the first fit would.
template <class F, class T>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
void start_at_principal_components(Model<F, T>& model, const Dataset<T>& data) {
  using Interpreter = detail::Evaluation<T>;
  const auto record = [](detail::Recording& recording, const detail::LossInputs& in) {
    return sum(detail::Passes<F, Interpreter>(recording, in[detail::context_column])
                   .inverse({recording, in[detail::x_column]}))
        .list();
  };
  detail::start_tall_linears(
      detail::Access::network(model),
      {record, &detail::toolkit_of<Interpreter>, nullptr, nullptr, Side::output}, data);
}

template <class F, class T, detail::IsSamples X>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
void start_at_principal_components(Model<F, T>& model, const X& data) {
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(model), data, Side::output, detail::x_column)};
  start_at_principal_components(model, Dataset<T>(columns));
}

}  // namespace leftinv
