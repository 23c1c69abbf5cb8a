// The functions that a header may have, and their parameters.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/tasks.hpp"

namespace leftinv::detail {

// One function of the header. `values` names its array of results, and `number` its one further
// number for each sample. Either is null if the function has none.
struct CFunction {
  const char* name;
  Task task;
  const char* values;
  const char* number;
  // Then `values` is the gradient of the number, and a context gets a gradient too.
  bool is_score = false;
};

inline constexpr std::array<CFunction, 7> c_functions{{
    {"forward", Task::forward, "y", nullptr},
    {"inverse", Task::inverse, "x", nullptr},
    {"forward_with_log_det", Task::forward_with_log_det, "y", "log_det"},
    {"inverse_with_log_det", Task::inverse_with_log_det, "x", "log_det"},
    {"log_det", Task::forward_with_log_det, nullptr, "log_det"},
    {"log_prob", Task::log_prob, nullptr, "log_prob"},
    {"score", Task::log_prob, "y_gradient", "log_prob", /*is_score=*/true},
}};

enum class CArrays : std::uint8_t { as_parameters, as_arguments, from_row };

// The arrays of a function, each followed by a comma. The one for its number is left out if
// `with_number` is false.
LEFTINV_SETUP inline std::string c_arrays(const CText& c, const CFunction& f, bool has_context,
                                          CArrays form, bool with_number) {
  const auto array = [&](const std::string& qualifier, const std::string& name,
                         const std::string& size) {
    if (form == CArrays::as_parameters) return qualifier + c.real() + " *" + name + ", ";
    if (form == CArrays::as_arguments) return name + ", ";
    return name + " + row" + (size.empty() ? "" : " * " + c.macro() + size) + ", ";
  };
  std::string text = array("const ", reads_output(f.task) ? "y" : "x",
                           reads_output(f.task) ? "_OUTPUTS" : "_INPUTS");
  if (has_context) text += array("const ", "context", "_CONTEXT");
  if (f.values != nullptr)
    text += array("", f.values, reads_output(f.task) && !f.is_score ? "_INPUTS" : "_OUTPUTS");
  if (f.is_score && has_context) text += array("", "context_gradient", "_CONTEXT");
  if (f.number != nullptr && with_number) text += array("", f.number, "");
  return text;
}

}  // namespace leftinv::detail
