// The statistics of a prior as tensors. `load` passes over tensors whose names start with
// "training.", so a prior is also a model file.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "leftinv/inverse_problems/statistics.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv {
namespace detail {

inline constexpr const char* mean_tensor = "training.data_mean";
inline constexpr const char* covariance_tensor = "training.data_covariance";
inline constexpr const char* residual_tensor = "training.residual";
inline constexpr const char* temperature_tensor = "training.temperature";

inline TensorFile statistics_file(const PriorStatistics& statistics) {
  TensorFile file;
  const auto put = [&](const std::string& name, const auto& matrix) {
    const std::span numbers(matrix.data(), matrix.size());
    const std::vector shape{static_cast<std::size_t>(matrix.rows()),
                            static_cast<std::size_t>(matrix.cols())};
    if (numbers.empty()) return;
    const std::vector<float> narrowed(numbers.begin(), numbers.end());
    file.tensors[name] = name.ends_with(".factor") && std::ranges::equal(numbers, narrowed)
                             ? StoredTensor::of<float>(narrowed, shape)
                             : StoredTensor::of<double>(numbers, shape);
  };
  const auto put_covariance = [&](const std::string& name, const Covariance& c) {
    put(name + ".factor", c.factor());
    put(name + ".diagonal", c.diagonal_part());
  };
  put(mean_tensor, statistics.mean);
  put_covariance(covariance_tensor, statistics.covariance);
  put_covariance(residual_tensor, statistics.residual);
  put(temperature_tensor, Eigen::VectorXd(Eigen::VectorXd::Constant(1, statistics.temperature)));
  return file;
}

inline PriorStatistics take_statistics(TensorFile file, Index size, const std::string& place) {
  const auto take = [&](const std::string& name, Index rows, Index columns) -> Batch<double> {
    const std::vector<double> numbers = take_tensor<double>(
        file, name, {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)}, place);
    return Eigen::Map<const Batch<double>>(numbers.data(), rows, columns);
  };
  const auto made = [&](const std::string& name, auto... parts) {
    try {
      return Covariance(std::move(parts)...);
    } catch (const Error& error) {
      fail(place, ", tensor ", name, ": ", error.what());
    }
  };
  const auto take_covariance = [&](const std::string& name) -> Covariance {
    if (file.tensors.contains(name)) return made(name, take(name, size, size));  // version 1
    Batch<double> factor;
    if (const auto found = file.tensors.find(name + ".factor"); found != file.tensors.end()) {
      const std::vector<std::size_t>& shape = found->second.shape;
      factor = take(name + ".factor", shape.empty() ? 1 : static_cast<Index>(shape[0]), size);
    } else if (!file.tensors.contains(name + ".diagonal")) {
      return {};
    }
    return made(name, std::move(factor), Eigen::VectorXd(take(name + ".diagonal", size, 1)));
  };
  PriorStatistics statistics;
  if (file.tensors.contains(mean_tensor)) statistics.mean = take(mean_tensor, size, 1);
  statistics.covariance = take_covariance(covariance_tensor);
  statistics.residual = take_covariance(residual_tensor);
  if (file.tensors.contains(temperature_tensor))
    statistics.temperature = take(temperature_tensor, 1, 1)(0, 0);
  check_statistics(statistics, size, place);
  return statistics;
}

}  // namespace detail

// The file is replaced atomically.
inline void save(const PriorStatistics& statistics, const std::filesystem::path& path) {
  detail::require_moments(statistics);
  detail::write_safetensors(path, detail::statistics_file(statistics));
}

// From such a file, or from that of a Prior.
inline PriorStatistics load_statistics(const std::filesystem::path& path) {
  detail::TensorFile file = detail::read_safetensors(path);
  const auto mean = file.tensors.find(detail::mean_tensor);
  if (mean == file.tensors.end() || mean->second.shape.empty())
    detail::fail(path.string(), ": expected the statistics of a prior, found no mean");
  const auto size = static_cast<detail::Index>(mean->second.shape[0]);
  return detail::take_statistics(std::move(file), size, path.string());
}

}  // namespace leftinv
