// A pool of objects, such as an Objective, that are slow to make and serve one thread at a time.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace leftinv::detail::c_interface {

class Spares {
 public:
  // Calls work(thing) on an object from the pool, or on make() if none is free under that key. The
  // object then returns to the pool. All objects under one key must have the same type.
  void use(const std::string& key, const auto& make, const auto& work) {
    using Thing = decltype(make());
    std::shared_ptr<void> thing = take(key);
    if (thing == nullptr) thing = std::make_shared<Thing>(make());
    work(*static_cast<Thing*>(thing.get()));
    const std::scoped_lock lock(mutex_);
    kept_.emplace(key, std::move(thing));
  }

 private:
  std::shared_ptr<void> take(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    auto node = kept_.extract(key);
    return node.empty() ? nullptr : std::move(node.mapped());
  }

  std::mutex mutex_;
  std::multimap<std::string, std::shared_ptr<void>> kept_;
};

}  // namespace leftinv::detail::c_interface
