// A value that is made when it is first asked for. Any number of threads may ask.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace leftinv::detail {

template <class Value>
class Once {
 public:
  // If make() throws, the next call tries again. With std::call_once that hangs on some platforms.
  const Value& get(const auto& make) {
    if (const Value* const ready = ready_.load(std::memory_order_acquire)) return *ready;
    const std::scoped_lock lock(mutex_);
    const Value& value = value_ ? *value_ : value_.emplace(make());
    ready_.store(&value, std::memory_order_release);
    return value;
  }

 private:
  std::atomic<const Value*> ready_ = nullptr;
  std::mutex mutex_;
  std::optional<Value> value_;
};

}  // namespace leftinv::detail
