// The names in a model file that belong to no layer.
#pragma once

#include <string_view>

namespace leftinv::detail {

inline constexpr const char* graph_tensor = "graph";
inline constexpr std::string_view probe_prefix = "probes.";
inline constexpr const char* cpp_type_key = "cpp_type";

}  // namespace leftinv::detail
