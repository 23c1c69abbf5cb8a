// A model as a self-contained C99 header. docs/emit.md describes what it declares.
#pragma once

#include <filesystem>
#include <string>

#include "leftinv/model/either_model.hpp"
#include "leftinv/runtime/emit.hpp"

namespace leftinv {

// The text of the header. Every name in it starts with `name`.
template <detail::IsModel M>
[[nodiscard]] std::string emit_c(const M& model, const std::string& name) {
  return detail::c_header(detail::network_of(model), name);
}

template <detail::IsModel M>
void emit_c(const M& model, const std::string& name, const std::filesystem::path& path) {
  detail::write_c_header(detail::network_of(model), name, path);
}

}  // namespace leftinv
