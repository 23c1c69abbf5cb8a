// A hash by which a checkpoint recognises its data.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace leftinv::detail {

// A 64-bit hash of a sequence of numbers; 0 and -0 are alike. Checkpoints store it, so it must not
// change, and must be the same on every machine, which std::hash is not.
class Fingerprint {
 public:
  void add(double number) {
    const auto bits = number == 0 ? 0 : std::bit_cast<std::uint64_t>(number);
    state_ = (std::rotl(state_, 32) ^ bits ^ bits >> 32U) * 0x9e3779b97f4a7c15U + 1;
  }
  void add_all(const auto& numbers) {
    for (const auto number : numbers) add(number);
  }

  [[nodiscard]] std::uint64_t value() const { return state_; }
  [[nodiscard]] std::string line(std::string_view name) const {
    return std::string(name) + " " + std::to_string(state_) + "\n";
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace leftinv::detail
