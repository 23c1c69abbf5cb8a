// How an evaluation is to be done: at which context, in which memory, on how many threads.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/runtime/scratch_memory.hpp"

namespace leftinv::detail {

template <class T>
struct Manner {
  Held<T> context;
  std::shared_ptr<ScratchMemory<T>> workspace = nullptr;
  int threads = 1;
};

// The context of `rows` samples. A single row is repeated for all.
template <class T>
Samples<const T> context_for(Samples<const T> context, Index rows) {
  if (context.rows == 1) {
    context.row_stride = 0;
  } else if (context.columns > 0 && context.rows != rows) {
    fail("context: expected 1 or ", rows, " rows, found ", context.rows);
  }
  return context;
}

// Room for a copy. Each thread hands out the same room again once it is free, so that a loop of
// calls does not allocate.
template <class T>
std::shared_ptr<std::vector<T>> spare_numbers(std::size_t count) {
  constexpr std::size_t most_kept = 1 << 20;
  if (count > most_kept) return std::make_shared<std::vector<T>>(count);
  thread_local std::shared_ptr<std::vector<T>> spare;
  if (spare.use_count() != 1) spare = std::make_shared<std::vector<T>>();
  auto room = spare;
  room->resize(count);
  return room;
}

// A Manner that owns a copy of its context, and so may outlive the user's array. A single row of
// `Size` numbers lies in the object itself.
template <class T, int Size>
class KeptManner {
 public:
  explicit KeptManner(Manner<T> manner) : manner_(std::move(manner)) { keep_context(); }
  KeptManner(const KeptManner& other) : KeptManner(other.manner_) {}
  ~KeptManner() = default;

  KeptManner& operator=(const KeptManner& other) {
    manner_ = other.manner_;
    keep_context();
    return *this;
  }

  const Manner<T>& operator*() const { return manner_; }

 private:
  void keep_context() {
    Held<T>& context = manner_.context;
    if (context.columns == 0 || context.copy != nullptr) return;
    const Samples<const T> from = context;
    T* next = point_.data();
    if (from.rows != 1) {
      auto room = spare_numbers<T>(static_cast<std::size_t>(from.rows * from.columns));
      next = room->data();
      context.copy = std::move(room);
    }
    static_cast<Samples<const T>&>(context) = {next, from.rows, from.columns, from.columns};
    for (Index row = 0; row < from.rows; ++row) {
      for (Index i = 0; i < from.columns; ++i) *next++ = from(row, i);
    }
  }

  Manner<T> manner_;
  std::array<T, Size> point_{};
};

}  // namespace leftinv::detail
