// The tensors of one PyTorch module. It notes which have been asked for, so that none is ignored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/io/safetensors.hpp"

namespace leftinv::detail::pytorch {

class StateDict {
 public:
  // Only the tensors whose names start with `prefix` belong to the module.
  StateDict(const std::filesystem::path& path, std::string prefix)
      : place_(path.string()), prefix_(std::move(prefix)), file_(read_safetensors(path)) {
    if (file_.metadata["format"] == "leftinv") {
      fail(place_, ": expected a PyTorch state_dict, found a leftinv model, which load reads");
    }
    if (!prefix_.empty() && !prefix_.ends_with('.')) prefix_ += '.';
  }

  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] bool has(const std::string& name) const { return file_.tensors.contains(name); }

  // The first name that starts with `start` and holds `part`, or nothing.
  [[nodiscard]] std::string find(const std::string& start, const std::string& part = {}) const {
    for (auto next = file_.tensors.lower_bound(start);
         next != file_.tensors.end() && next->first.starts_with(start); ++next) {
      if (next->first.find(part) != std::string::npos) return next->first;
    }
    return {};
  }

  template <class... Parts>
  [[noreturn]] void refuse(const std::string& name, const Parts&... parts) const {
    fail(tensor_place(place_, name), ": ", parts...);
  }

  const StoredTensor& tensor(const std::string& name) {
    if (!has(name)) fail(place_, ": expected the tensor ", excerpt(name), ", found none");
    used_.insert(name);
    return file_.tensors.at(name);
  }

  // Along one axis of a tensor that has `rank` of them.
  int extent(const std::string& name, std::size_t rank, std::size_t axis) {
    const std::vector<std::size_t>& shape = tensor(name).shape;
    constexpr std::size_t longest = std::numeric_limits<int>::max();
    const auto is_unfit = [](std::size_t size) { return size == 0 || size > longest; };
    if (shape.size() != rank || std::ranges::any_of(shape, is_unfit)) {
      refuse(name, "expected a ", rank == 1 ? "vector" : "matrix",
             " with entries, found the shape ", shape_text(shape));
    }
    return static_cast<int>(shape[axis]);
  }

  std::vector<double> values(const std::string& name, const std::vector<int>& extents) {
    const StoredTensor& found = tensor(name);
    const std::vector<std::size_t> shape(extents.begin(), extents.end());
    if (found.shape != shape) {
      refuse(name, "expected the shape ", shape_text(shape), ", found ", shape_text(found.shape));
    }
    std::vector<double> numbers = found.values<double>();
    for (const double number : numbers) {
      if (!is_finite(number)) refuse(name, "expected finite numbers, found ", number);
    }
    return numbers;
  }

  // A vector of any length, of whole numbers below `limit`.
  std::vector<int> indices(const std::string& name, int limit) {
    std::vector<int> whole;
    for (const double number : values(name, {extent(name, 1, 0)})) {
      if (number < 0 || number >= limit || number != static_cast<int>(number)) {
        refuse(name, "expected whole numbers from 0 to ", limit - 1, ", found ", number);
      }
      whole.push_back(static_cast<int>(number));
    }
    return whole;
  }

  void require_all_used(const char* model) const {
    for (const auto& entry : file_.tensors) {
      if (!entry.first.starts_with(prefix_) || used_.contains(entry.first)) continue;
      fail(place_, ": expected only the tensors of ", model, ", found ", excerpt(entry.first));
    }
  }

 private:
  std::string place_;
  std::string prefix_;
  TensorFile file_;
  std::set<std::string> used_;
};

}  // namespace leftinv::detail::pytorch
