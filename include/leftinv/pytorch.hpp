// Flows that leftinv.from_torch brought from PyTorch.
#pragma once

#include <cmath>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "leftinv/layers/multiscale.hpp"
#include "leftinv/layers/pytorch_laws.hpp"
#include "leftinv/layers/pytorch_splines.hpp"
#include "leftinv/leftinv.hpp"
#include "leftinv/pytorch/imported_file.hpp"

namespace leftinv {
namespace detail {

// Twice the tolerance of from_torch, which keeps only the probes that meet its own.
inline void require_answers(const ImportedFile& file, const char* name, const Batch<double>& found,
                            int features) {
  const Batch<double> wanted = file.probes(name, static_cast<int>(found.cols()));
  for (Eigen::Index row = 0; row < found.rows(); ++row) {
    const double allowed = 1e-5 * (features + wanted.row(row).cwiseAbs().maxCoeff());
    for (Eigen::Index i = 0; i < found.cols(); ++i) {
      if (std::isfinite(allowed) && std::abs(found(row, i) - wanted(row, i)) <= allowed) continue;
      fail(file.place(), ", probe ", row, ": expected PyTorch's ", name, " of ", wanted(row, i),
           ", found ", found(row, i));
    }
  }
}

}  // namespace detail

// The model is compared, in double, with the answers of the module that the file records.
template <class F, class T = float>
Model<F, T> load_pytorch(const std::filesystem::path& path) {
  static_assert(input_space<F>.kind == Space::Kind::vec, "only flows on vectors can be imported");
  constexpr int features = output_space<F>.channels;
  detail::ImportedFile file(path);
  const std::vector<double> stored = file.take_numbers(detail::make_outline<F>());
  const auto model = detail::Access::make<Model<F, double>>(Grid{}, std::span(stored));

  const auto compare = [&](const auto& flow) {
    const Batch<double> x = file.probes("x", features);
    detail::require_answers(file, "log_prob", flow.log_prob(x), features);
    detail::require_answers(file, "latent", flow.inverse(x), features);
  };
  if constexpr (context_size<F> > 0) {
    compare(model.given(file.probes("context", context_size<F>)));
  } else {
    compare(model);
  }

  try {
    return Model<F, T>(model);
  } catch (const Error& error) {
    detail::fail(file.place(), ": ", error.what());
  }
}

// C++ source that declares the file's type as Flow.
inline std::string inspect_pytorch(const std::filesystem::path& path) {
  return detail::ImportedFile(path).declaration();
}

}  // namespace leftinv
