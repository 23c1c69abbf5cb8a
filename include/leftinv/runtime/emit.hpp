// A network as the text of a C header.
#pragma once

#include <filesystem>
#include <string>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv::detail {

template <class T>
std::string c_header(const Network<T>& network, const std::string& name);

// The file is replaced atomically.
template <class T>
void write_c_header(const Network<T>& network, const std::string& name,
                    const std::filesystem::path& path);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/emit.hpp"
#endif
