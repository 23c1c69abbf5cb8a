// One layer of a model, apart from the others: its numbers, and its own programs.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/certify/input.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv::detail::exact {

// A sample a row.
using SampleMap = std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)>;

// `x` has a sample a row, and the task is forward or inverse.
template <class T>
Eigen::MatrixXd run_network(const Network<T>& network, Task task, const Eigen::MatrixXd& x) {
  const std::array stages{Stage<T>{&network}};
  const Manner<T> manner;
  const Route<T> route(stages, manner);
  const Eigen::MatrixX<T>& from = x.cast<T>();
  Eigen::MatrixX<T> to(x.rows(),
                       (task == Task::forward ? route.output() : route.input()).numbers());
  route.run(task, {from.data(), from.rows(), from.cols(), 1, from.rows()},
            {to.data(), to.rows(), to.cols(), 1, to.rows()});
  return to.template cast<double>();
}

template <class T>
struct LayerNumbers {
  const Network<T>* network;
  std::size_t position;  // in the outline

  [[nodiscard]] const LayerOutline& layer() const { return network->outline().layers[position]; }

  [[nodiscard]] Eigen::MatrixXd block(const char* name) const {
    const NamedBlock& found = network->block(layer().path + "." + name);
    const Eigen::Map<const Batch<T>> numbers(network->stored().data() + found.offset, found.rows,
                                             found.columns);
    return widened(numbers);
  }

  [[nodiscard]] Eigen::MatrixXd matrix(const char* name) const {
    return widened(exposed_matrix(*network, layer().path + "." + name));
  }

  // Runs this layer as a network of its own, on a copy of its numbers. P is its placed type, which
  // must have an inverse.
  template <class P>
  [[nodiscard]] SampleMap alone(Task task) const {
    using Kinds = typename KindsOf<List<P>>::Type;
    static constexpr Summary facts;
    static constexpr Violation no_base{Rule::restricted_input_needs_a_base};
    return alone({all_primitives<T>(),
                  &facts,
                  &no_base,
                  false,
                  {},
                  texts_of<T, Direction::forward>(Kinds{}),
                  texts_of<T, Direction::inverse>(Kinds{})},
                 task);
  }

 private:
  [[nodiscard]] SampleMap alone(const NetworkText& text, Task task) const {
    Outline outline = network->outline();
    outline.top = {position};
    outline.context_size = 0;
    outline.input = layer().input;
    outline.output = layer().output;
    for (NamedBlock& each : outline.blocks) {
      if (!each.name.starts_with(layer().path + ".")) each.rows = 0;
    }
    outline.numbers = 0;
    assign_offsets(outline);
    std::vector<T> numbers(outline.numbers);
    for (std::size_t i = 0; i < outline.blocks.size(); ++i) {
      std::copy_n(network->stored().data() + network->outline().blocks[i].offset,
                  outline.blocks[i].size(), numbers.data() + outline.blocks[i].offset);
    }
    const auto own = std::make_shared<const Network<T>>(
        define(std::move(outline), network->grid(), text), std::span<const T>(numbers));
    return [own, task](const Eigen::MatrixXd& x) { return run_network(*own, task, x); };
  }
};

}  // namespace leftinv::detail::exact
