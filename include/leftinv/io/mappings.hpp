// The files that are mapped into memory. A block or a span of one does not own it, so its owner is
// found by the address.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace leftinv::detail {

class Mappings {
 public:
  static void add(const std::shared_ptr<const void>& start, std::size_t bytes) {
    const std::scoped_lock lock(mutex);
    std::erase_if(all(), [](const Mapping& old) { return old.owner.expired(); });
    all().push_back({start, reinterpret_cast<std::uintptr_t>(start.get()), bytes});
    has_any = true;
  }

  // Null if the address lies in none of them. A program that maps nothing takes no lock.
  static std::shared_ptr<const void> owner_of(const void* address) {
    if (!has_any) return nullptr;
    const std::scoped_lock lock(mutex);
    for (const Mapping& each : all()) {
      if (reinterpret_cast<std::uintptr_t>(address) - each.start >= each.bytes) continue;
      if (auto owner = each.owner.lock()) return owner;
    }
    return nullptr;
  }

 private:
  struct Mapping {
    std::weak_ptr<const void> owner;
    std::uintptr_t start;
    std::size_t bytes;
  };

  static std::vector<Mapping>& all() {
    static std::vector<Mapping> mappings;
    return mappings;
  }

  static inline std::mutex mutex;
  static inline std::atomic<bool> has_any = false;
};

}  // namespace leftinv::detail
