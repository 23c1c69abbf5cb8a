// The library's way into the private parts of its public classes.
#pragma once

#include <utility>

namespace leftinv::detail {

struct Access {
  static auto& network(auto& model) { return *model.network_; }
  static auto memory(auto& workspace) { return workspace.memory_.share(); }
  static auto stages(const auto& evaluator) { return evaluator.stages(); }
  static const auto& manner(const auto& evaluator) { return evaluator.manner(); }
  static const auto& data(const auto& dataset) { return dataset.data_; }
  static auto& held(auto& any_model) { return any_model.held_; }
  static auto context(const auto& any_model) { return any_model.context_; }

  template <class Made, class... Arguments>
  static Made make(Arguments&&... arguments) {
    return Made(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace leftinv::detail
