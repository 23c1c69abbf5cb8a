// A network's type with its numbers.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/grid_access.hpp"
#include "leftinv/base/shared.hpp"
#include "leftinv/layers/on.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/model/erased_as.hpp"
#include "leftinv/model/evaluator.hpp"
#include "leftinv/model/network_text.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv {
namespace detail {

template <class T>
Batch<T> exposed_matrix(const Network<T>& network, std::string_view name) {
  const ExposedMatrix<T> found = network.matrix(name);
  return Eigen::Map<const Batch<T>>(found.entries.data(), found.rows, found.columns);
}

}  // namespace detail

template <class F, class T = float>
class Model : public detail::Evaluator<Model<F, T>, F, T, 1, context_size<F> == 0> {
  static_assert(std::same_as<T, float> || std::same_as<T, double>, "a model holds float or double");
  static_assert(rule::Obeyed<decltype(detail::as_model<F>())>);
  // A stand-in keeps a broken rule to one error.
  using Sound = std::conditional_t<rule::Obeyed<decltype(detail::as_model<F>())>, F, On<Vec<1>>>;

 public:
  Model() : Model(Seed{}) {}
  explicit Model(Seed seed) : Model(Grid{}, seed) {}
  template <std::integral Number>
  explicit Model(Number seed) : Model(Seed{seed}) {
    static_assert(detail::never<Number>, "a seed has a type of its own: write Seed{1}");
  }
  // For a network on fields.
  explicit Model(const Grid& grid, Seed seed = {}) : network_(fresh(grid, seed)) {}

  // The same numbers, rounded if need be.
  template <class U>
    requires(!std::same_as<U, T>)
  explicit Model(const Model<F, U>& other) : Model(other.grid(), detail::Access::network(other)) {
    network_->require_factors();
  }

  // A copy that works at another resolution.
  [[nodiscard]] Model on(const Grid& grid) const {
    return {detail::GridAccess::following(network_->grid(), grid), *network_};
  }
  [[nodiscard]] const Grid& grid() const& { return network_->grid(); }

  // The trainable numbers, unconstrained.
  [[nodiscard]] std::span<const T> parameters() const& {
    return network_->stored().first(network_->outline().parameters);
  }

  void set_parameters(std::span<const T> numbers) {
    if (numbers.size() != parameters().size()) {
      detail::fail("set_parameters: expected ", parameters().size(), " numbers, found ",
                   numbers.size());
    }
    network_->store(numbers, "set_parameters");
  }

  // Blocks are the stored matrices, buffers too, named as in "1.0.weight".
  [[nodiscard]] std::vector<std::string> block_names() const {
    std::vector<std::string> names;
    for (const detail::NamedBlock& each : network_->outline().blocks) {
      if (each.size() > 0) names.push_back(each.name);
    }
    return names;
  }

  [[nodiscard]] Eigen::Map<const Batch<T>> block(std::string_view name) const& {
    const detail::NamedBlock& found = network_->block(name);
    return {network_->stored().data() + found.offset, found.rows, found.columns};
  }

  template <detail::IsEigen Matrix>
  void set_block(std::string_view name, const Matrix& values) {
    const detail::NamedBlock& found = network_->block(name);
    if (values.rows() != found.rows || values.cols() != found.columns) {
      detail::fail("set_block, block ", name, ": expected ", found.rows, " x ", found.columns,
                   ", found ", values.rows(), " x ", values.cols());
    }
    std::vector<T> numbers(network_->stored().begin(), network_->stored().end());
    Eigen::Map<Batch<T>>(numbers.data() + found.offset, found.rows, found.columns) =
        values.template cast<T>().matrix();
    network_->store(numbers, "set_block");
  }

  // A temporary gives copies, where a view would outlive its numbers.
  [[nodiscard]] Grid grid() const&& { return grid(); }
  [[nodiscard]] std::vector<T> parameters() const&& {
    return {parameters().begin(), parameters().end()};
  }
  [[nodiscard]] Batch<T> block(std::string_view name) const&& { return block(name); }

  // What a layer computes from its blocks, such as the "0.W" of a Linear under a demand.
  [[nodiscard]] Batch<T> matrix(std::string_view name) const {
    return detail::exposed_matrix(*network_, name);
  }

 private:
  friend detail::Access;

  template <class Number>
  Model(const Grid& grid, std::span<const Number> numbers)
      : network_({detail::definition_of<Sound, T>(grid), numbers}) {}

  template <class Number>
  Model(const Grid& grid, const detail::Network<Number>& other) : Model(grid, other.stored()) {
    network_->set_halved(other.halved());
  }

  LEFTINV_SETUP static detail::Network<T> fresh(const Grid& grid, Seed seed) {
    const auto definition = detail::definition_of<Sound, T>(grid);
    detail::Network<T> network(definition, detail::first_numbers<Sound>(definition->outline, seed));
    network.require_factors();
    return network;
  }

  [[nodiscard]] std::array<detail::Stage<T>, 1> stages() const { return {{{&*network_}}}; }
  [[nodiscard]] const detail::Manner<T>& manner() const { return manner_; }

  detail::Shared<detail::Network<T>> network_;
  detail::Manner<T> manner_;
};

}  // namespace leftinv
