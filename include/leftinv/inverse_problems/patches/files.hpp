// A patch prior is the model file of its flow, with the frame in further tensors.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "leftinv/inverse_problems/patches/prior.hpp"
#include "leftinv/io/stored_tensor.hpp"
#include "leftinv/model/files.hpp"

namespace leftinv {

// The file is replaced atomically.
inline void save(const PatchPrior& prior, const std::filesystem::path& path) {
  const detail::PatchFrame& frame = prior.frame;
  constexpr std::size_t size = detail::patch_size;
  detail::TensorFile file;
  const auto put = [&](const char* name, const auto& numbers, std::vector<std::size_t> shape) {
    file.tensors[name] = detail::StoredTensor::of<double>(std::span(numbers.data(), numbers.size()),
                                                          std::move(shape));
  };
  put("training.patch_shape",
      std::array{static_cast<double>(frame.shape.height), static_cast<double>(frame.shape.width)},
      {2});
  put("training.patch_units", std::array{frame.centre, frame.range}, {2});
  put("training.patch_axes", frame.axes, {size, size});
  put("training.patch_variances", frame.variances, {size});
  detail::save_network(detail::network_of(prior.flow), path, &file);
}

inline PatchPrior load_patch_prior(const std::filesystem::path& path) {
  using detail::fail;
  constexpr std::size_t size = detail::patch_size;
  const std::string place = path.string();
  detail::TensorFile file;
  const AnyModel<float> flow = detail::any_model_of(detail::read_any_model<float>(path, 0, &file));
  if (flow.inputs() != size || flow.outputs() != size || flow.context_size() != 1) {
    fail(place, ": expected a patch prior, a flow of ", size,
         " numbers with a context of 1, found ", flow.description());
  }
  const auto take = [&](const char* name, const std::vector<std::size_t>& shape) {
    std::vector<double> numbers = detail::take_tensor<double>(file, name, shape, place);
    for (const double number : numbers) {
      if (!detail::is_finite(number))
        fail(place, ", tensor ", name, ": expected finite numbers, found ", number);
    }
    return numbers;
  };
  const std::vector<double> sides = take("training.patch_shape", {2});
  const std::vector<double> units = take("training.patch_units", {2});
  const std::vector<double> axes = take("training.patch_axes", {size, size});
  const std::vector<double> variances = take("training.patch_variances", {size});
  const auto is_side = [](double side) { return side >= 1 && side == std::floor(side); };
  if (!is_side(sides[0]) || !is_side(sides[1]) || sides[0] * sides[1] != size) {
    fail(place, ": expected a patch of ", size, " pixels, found ", sides[0], " x ", sides[1]);
  }
  if (units[1] <= 0 || std::ranges::min(variances) < 0) {
    fail(place, ": expected a positive range and variances from 0, found ", units[1], " and ",
         std::ranges::min(variances));
  }
  return {flow,
          {{static_cast<detail::Index>(sides[0]), static_cast<detail::Index>(sides[1])},
           units[0],
           units[1],
           Eigen::Map<const Batch<double>>(axes.data(), size, size),
           Eigen::Map<const Eigen::VectorXd>(variances.data(), size)}};
}

}  // namespace leftinv
