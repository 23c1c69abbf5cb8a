// A learned prior: x = f(z) + e, with z from the model's base and a normal residual e.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/io/safetensors.hpp"
#include "leftinv/manifold/mapping.hpp"
#include "leftinv/manifold/on_base.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/runtime/moments.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv {
namespace detail {

template <class F>
constexpr auto as_prior() {
  if constexpr (rule::Obeyed<decltype(as_invertible<F>())>) {
    constexpr bool fits = (input_space<F>.is_whole() || HasModelSpace<F>) && context_size<F> == 0 &&
                          output_space<F>.kind != Space::Kind::field;
    return message<fits ? Violation{}
                        : Violation{Rule::prior_needs_a_density_on_a_whole_latent_space}>();
  } else {
    return as_invertible<F>();
  }
}

}  // namespace detail

// Any of them may be left empty, the first two only together.
struct PriorStatistics {
  Eigen::VectorXd mean = {};      // of the data
  Batch<double> covariance = {};  // of the data
  Batch<double> residual = {};    // the second moment of x - f(f^-1(x))
};

template <class F, class T = float>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
struct Prior {
  Model<F, T> model;
  PriorStatistics statistics = {};
};

template <class F, class T, class... Statistics>
Prior(Model<F, T>, Statistics...) -> Prior<F, T>;

namespace detail {

inline void check_statistics(const PriorStatistics& statistics, Index size,
                             const std::string& place) {
  const bool has_mean = statistics.mean.size() > 0 || statistics.covariance.size() > 0;
  if (has_mean && statistics.mean.size() != size) {
    fail(place, ", mean: expected ", size, " numbers, found ", statistics.mean.size());
  }
  finite_rows(rows_in(statistics.mean), (place + ", mean").c_str());
  const auto check = [&](const Batch<double>& matrix, const std::string& name) {
    if (matrix.rows() != size || matrix.cols() != size) {
      fail(name, ": expected ", size, " x ", size, ", found ", matrix.rows(), " x ", matrix.cols());
    }
    finite_rows(rows_in(matrix), name.c_str());
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) {
        if (std::abs(matrix(i, j) - matrix(j, i)) <= 1e-5 * (matrix(i, i) + matrix(j, j))) continue;
        fail(name, ", row ", i, ", column ", j,
             ": expected a symmetric matrix with a diagonal from 0, found ", matrix(i, j),
             " opposite ", matrix(j, i));
      }
    }
  };
  if (has_mean) check(statistics.covariance, place + ", covariance");
  if (statistics.residual.size() > 0) check(statistics.residual, place + ", residual");
}

// `load` passes over tensors whose names start with "training.", so a prior is also a model file.
inline constexpr std::array statistic_names{"training.data_mean", "training.data_covariance",
                                            "training.residual"};

}  // namespace detail

// Measures the statistics on the rows of `data`.
template <class F, class T, detail::IsSamples X>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
Prior<F, T> make_prior(const Model<F, T>& model, const X& data, Threads threads = {1}) {
  using detail::Index;
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(model), data, Side::output, detail::x_column)};
  detail::check_columns(columns, "");
  const auto& all = columns[detail::x_column];
  const auto parallel = model.with(threads);
  constexpr Index part = 512;
  detail::Moments samples;
  detail::Moments residuals;
  for (Index first = 0; first < all.rows; first += part) {
    Batch<T> x(std::min(part, all.rows - first), all.columns);
    for (Index i = 0; i < x.size(); ++i) x.data()[i] = all(first + i / x.cols(), i % x.cols());
    samples.add(detail::rows_in(std::as_const(x)));
    const Batch<T> gaps = x - parallel(detail::on_base(parallel, Batch<T>(parallel.inverse(x))));
    residuals.add(detail::rows_in(gaps));
  }
  const Index m = all.columns;
  Prior<F, T> prior{model, {Eigen::VectorXd(m), Batch<double>(m, m), Batch<double>(m, m)}};
  for (Index i = 0; i < m; ++i) {
    prior.statistics.mean[i] = samples.mean(i);
    for (Index j = 0; j < m; ++j) {
      prior.statistics.covariance(i, j) = samples.covariance(i, j);
      prior.statistics.residual(i, j) =
          residuals.covariance(i, j) + residuals.mean(i) * residuals.mean(j);
    }
  }
  detail::check_statistics(prior.statistics, all.columns, "make_prior");
  return prior;
}

// The file is replaced atomically.
template <class F, class T>
void save(const Prior<F, T>& prior, const std::filesystem::path& path) {
  const PriorStatistics& statistics = prior.statistics;
  detail::check_statistics(statistics, output_space<F>.size(), "prior");
  detail::TensorFile file;
  const auto put = [&](std::size_t index, const auto& matrix) {
    if (matrix.size() == 0) return;
    file.tensors[detail::statistic_names[index]] = detail::StoredTensor::of<double>(
        std::span(matrix.data(), matrix.size()),
        {static_cast<std::size_t>(matrix.rows()), static_cast<std::size_t>(matrix.cols())});
  };
  put(0, statistics.mean);
  put(1, statistics.covariance);
  put(2, statistics.residual);
  detail::save_network(detail::network_of(prior.model), path, &file);
}

// A plain model file gives a prior without statistics.
template <class F, class T = float>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
Prior<F, T> load_prior(const std::filesystem::path& path) {
  Prior<F, T> prior{load<F, T>(path)};
  detail::TensorFile file = detail::read_safetensors(path);
  constexpr auto size = static_cast<std::size_t>(output_space<F>.size());
  const auto take = [&](std::size_t index, auto& matrix, std::size_t columns) {
    const char* const name = detail::statistic_names[index];
    if (!file.tensors.contains(name)) return;
    const auto numbers = detail::take_tensor<double>(file, name, {size, columns}, path.string());
    matrix.resize(size, static_cast<detail::Index>(columns));
    std::copy(numbers.begin(), numbers.end(), matrix.data());
  };
  take(0, prior.statistics.mean, 1);
  take(1, prior.statistics.covariance, size);
  take(2, prior.statistics.residual, size);
  detail::check_statistics(prior.statistics, size, path.string());
  return prior;
}

}  // namespace leftinv
