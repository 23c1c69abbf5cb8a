// Saving and loading models. docs/model-files.md describes the format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/shared.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/model/erased_as.hpp"
#include "leftinv/runtime/files.hpp"

namespace leftinv {

namespace detail {

template <class T>
struct Loaded {
  using Scalar = T;
  Shared<Network<T>> network_;  // NOLINT(readability-identifier-naming): as Access knows it
};

template <class T>
AnyModel<T> any_model_of(Network<T> network) {
  return Access::make<AnyModel<T>>(std::shared_ptr<Erased<T>>(
      std::make_shared<ErasedAs<Loaded<T>>>(Loaded<T>{Shared(std::move(network))})));
}

}  // namespace detail

// The file is replaced atomically.
template <detail::IsModel M>
void save(const M& model, const std::filesystem::path& path) {
  detail::save_network(detail::network_of(model), path);
}

// Numbers are rounded to T if the file has wider ones, unless the model would not survive that.
template <class F, class T = float>
Model<F, T> load(const std::filesystem::path& path) {
  std::optional<Model<F, T>> model;
  std::vector<std::string> halved = detail::read_model(
      path, detail::chain_data<F>, [&](const Grid& grid, std::span<const double> stored) {
        model.emplace(detail::Access::make<Model<F, T>>(grid, stored));
      });
  detail::Access::network(model.value()).set_halved(std::move(halved));
  return std::move(model).value();
}

struct LoadOptions {
  // The bytes that the model may take beside its stored numbers. 0 means 256 MiB and 64 times the
  // size of the file.
  std::size_t memory = 0;
};

// Any saved model, from the graph in its file. Its facts are those that were recorded there.
template <class T = float>
AnyModel<T> load_any(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return detail::any_model_of(detail::read_any_model<T>(path, options.memory));
}

}  // namespace leftinv
