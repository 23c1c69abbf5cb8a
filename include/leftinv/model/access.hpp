// The library's way into the private parts of its public classes.
#pragma once

#include <utility>

namespace leftinv::detail {

struct Access {
  static auto& network(auto& model) { return *model.network_; }
  static auto memory(auto& workspace) { return workspace.memory_.share(); }
  static auto stages(const auto& evaluator) { return evaluator.stages(); }
  static const auto& manner(const auto& evaluator) { return evaluator.manner(); }
  static const auto& columns(const auto& dataset) { return dataset.columns_; }
  static const auto* validation(const auto& dataset) { return dataset.validation_.get(); }

  template <class Made, class... Arguments>
  static Made make(Arguments&&... arguments) {
    return Made(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace leftinv::detail
