// The functions that a header may have, and their parameters.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/tasks.hpp"

namespace leftinv::detail {

// One function of the header. `values` or `number` is null where it gives none.
struct CFunction {
  const char* name;
  Task task;
  bool reads_output;
  const char* values;
  const char* number;
  bool is_score =
      false;  // then `values` is the gradient of the number, and the context has one too
};

inline constexpr std::array<CFunction, 7> c_functions{{
    {"forward", Task::forward, false, "y", nullptr},
    {"inverse", Task::inverse, true, "x", nullptr},
    {"forward_with_log_det", Task::forward_with_log_det, false, "y", "log_det"},
    {"inverse_with_log_det", Task::inverse_with_log_det, true, "x", "log_det"},
    {"log_det", Task::forward_with_log_det, false, nullptr, "log_det"},
    {"log_prob", Task::log_prob, true, nullptr, "log_prob"},
    {"score", Task::log_prob, true, "y_gradient", "log_prob", true},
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
  std::string text =
      array("const ", f.reads_output ? "y" : "x", f.reads_output ? "_OUTPUTS" : "_INPUTS");
  if (has_context) text += array("const ", "context", "_CONTEXT");
  if (f.values != nullptr)
    text += array("", f.values, f.reads_output && !f.is_score ? "_INPUTS" : "_OUTPUTS");
  if (f.is_score && has_context) text += array("", "context_gradient", "_CONTEXT");
  if (f.number != nullptr && with_number) text += array("", f.number, "");
  return text;
}

}  // namespace leftinv::detail
