// Repeats a single site, a single lane, or both.
#pragma once

#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Broadcast {
  static constexpr const char* name = "broadcast";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().broadcast;
  }

  LEFTINV_SETUP static void pull(Pullback& at) { at.add(0, at.seed()); }

  static void push(Pushforward& at) { at.repeat_on_tangents(1); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const std::string row = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.entry(call.out[0], row, site), " = ", c.entry(call.in[0], row, site), ";");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
