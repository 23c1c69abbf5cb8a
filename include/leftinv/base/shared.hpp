// A value that results may keep alive after its owner has moved or is gone.
#pragma once

#include <memory>
#include <utility>

namespace leftinv::detail {

// A copy is deep. A pointer from share() stays valid: it sees a value that is assigned here, and it
// stays with the value when that is moved to another Shared.
template <class Value>
class Shared {
 public:
  explicit Shared(Value value) : value_(std::make_shared<Value>(std::move(value))) {}
  Shared(const Shared& other) : Shared(*other) {}
  Shared(Shared&&) noexcept = default;
  ~Shared() = default;

  Shared& operator=(const Shared& other) { return *this = Shared(other); }
  Shared& operator=(Shared&& other) noexcept {
    std::shared_ptr<Value> taken = std::move(other.value_);
    // If others share the incoming value, it must stay at its address.
    if (value_ != nullptr && taken.use_count() == 1) {
      *value_ = std::move(*taken);
    } else {
      value_ = std::move(taken);
    }
    return *this;
  }

  Value& operator*() { return *value_; }
  const Value& operator*() const { return *value_; }
  Value* operator->() { return value_.get(); }
  const Value* operator->() const { return value_.get(); }
  [[nodiscard]] std::shared_ptr<Value> share() { return value_; }

 private:
  std::shared_ptr<Value> value_;
};

}  // namespace leftinv::detail
