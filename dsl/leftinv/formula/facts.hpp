// What is known about a map over the real numbers. A sufficient test that fails gives `unknown`.
#pragma once

#include <cstdint>

namespace leftinv {

enum class Verdict : std::uint8_t { unknown, proved, refuted };

constexpr const char* to_string(Verdict verdict) {
  if (verdict == Verdict::unknown) return "unknown";
  return verdict == Verdict::proved ? "proved" : "refuted";
}

struct Fact {
  Verdict verdict = Verdict::unknown;
  const char* reason = "nothing is stated";

  [[nodiscard]] constexpr bool proved() const { return verdict == Verdict::proved; }
  [[nodiscard]] constexpr bool refuted() const { return verdict == Verdict::refuted; }
};

constexpr Fact proved(const char* reason) { return {Verdict::proved, reason}; }
constexpr Fact refuted(const char* reason) { return {Verdict::refuted, reason}; }
constexpr Fact unknown(const char* reason) { return {Verdict::unknown, reason}; }

}  // namespace leftinv
