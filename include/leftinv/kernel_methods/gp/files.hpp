// Gaussian processes as safetensors files, in double.
#pragma once

#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/gp/regression.hpp"
#include "leftinv/kernel_methods/readout_files.hpp"

namespace leftinv {
namespace detail {

inline constexpr const char* process_format = "leftinv gaussian process 2";

}  // namespace detail

// The file holds the hyperparameters, and names the kernel.
inline void save(const GaussianProcessRegression& process, const std::filesystem::path& path) {
  const auto stored_row = [](const std::vector<double>& numbers) {
    return detail::stored_matrix(
        Eigen::Map<const RowMatrix>(numbers.data(), 1, std::ssize(numbers)));
  };
  detail::TensorFile file = detail::expansion_file(process, detail::process_format);
  file.tensors["hyperparameters"] = stored_row(detail::values_of(process.hyperparameters()));
  file.tensors["log_evidence"] = stored_row({process.log_evidence});
  file.tensors["converged"] = stored_row({process.converged ? 1.0 : 0.0});
  file.tensors["factor"] = detail::stored_matrix(process.factors().outer.packed());
  if (process.factors().inner.size() > 0)
    file.tensors["inner_factor"] = detail::stored_matrix(process.factors().inner.packed());
  detail::write_safetensors(path, file);
}

// The kernel must have the form of the one that was saved. Its hyperparameters come from the file.
inline GaussianProcessRegression load_gaussian_process(const std::filesystem::path& path,
                                                       const AnyKernel& kernel) {
  detail::ReadoutFile file(path, detail::read_safetensors(path), detail::process_format);
  AnyKernel scaled = detail::with_scale(kernel, 1);
  const std::size_t count = scaled.hyperparameters().size();
  const RowMatrix values = file.matrix("hyperparameters", 1, detail::ReadoutFile::any);
  if (values.size() != static_cast<Eigen::Index>(count) + 1) {
    file.require_text("kernel", scaled.name());
    detail::fail(path.string(), ": expected ", count + 1, " hyperparameters, found ",
                 values.size());
  }
  try {
    scaled.assign({values.data(), count});
    detail::require_nonnegative(values(values.size() - 1), "hyperparameters", "noise");
  } catch (const Error& error) {
    detail::fail(path.string(), ", ", error.what());
  }
  KernelExpansion mean = file.expansion(scaled);
  const Eigen::Index n = mean.centres.rows();
  const auto factor = [&](const char* key) {
    auto found = detail::CholeskyFactor::unpacked(n, file.matrix(key, 1, n * (n + 1) / 2).data());
    if (n > 0 && found.ok()) return found;
    detail::fail(path.string(), ", ", key, ": expected a diagonal above 0, found another");
  };
  GaussianProcessRegression process(
      scaled, values(values.size() - 1),
      {std::move(mean.centres), std::move(mean.coefficients), factor("factor"),
       file.has("inner_factor") ? factor("inner_factor") : detail::CholeskyFactor(),
       file.matrix("log_evidence", 1, 1)(0, 0)},
      mean.offset);
  process.converged = file.matrix("converged", 1, 1)(0, 0) != 0;
  return process;
}

}  // namespace leftinv
