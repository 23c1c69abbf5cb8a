// What a leftinv_model is, and the guard that keeps exceptions from leaving a C function.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/stopping.hpp"
#include "leftinv/c_interface/interrupts.hpp"
#include "leftinv/c_interface/spares.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/any_model.hpp"

namespace leftinv::detail::c_interface {

struct StoredProbe {
  std::string name;
  std::vector<std::int64_t> shape;
  std::vector<double> numbers;
};

}  // namespace leftinv::detail::c_interface

// NOLINTNEXTLINE(readability-identifier-naming)
struct leftinv_model {
  std::variant<leftinv::AnyModel<float>, leftinv::AnyModel<double>> any;
  std::string description;
  std::string cpp_type;
  std::vector<leftinv::detail::c_interface::StoredProbe> probes;
  std::shared_ptr<leftinv::detail::c_interface::Spares> spares =
      std::make_shared<leftinv::detail::c_interface::Spares>();

  // Called when the model's numbers change, which makes both stale.
  void forget_probes_and_spares() {
    probes.clear();
    spares = std::make_shared<leftinv::detail::c_interface::Spares>();
  }
};

namespace leftinv::detail::c_interface {

inline thread_local std::string last_error;

int guarded(const auto& work) {
  watch.has_fired = false;
  stop_check = &stop_if_interrupted;
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return 1;
  }
}

template <class Pointer>
Pointer present(Pointer pointer, const char* what) {
  if (pointer == nullptr) fail(what, ": expected a pointer, found NULL");
  return pointer;
}

// Returns 0 if work(AnyModel) does not throw.
int with(auto* model, const auto& work) {
  return guarded([&] { std::visit(work, present(model, "model")->any); });
}

}  // namespace leftinv::detail::c_interface
