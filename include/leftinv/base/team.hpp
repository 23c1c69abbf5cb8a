// A fixed team of threads that run one task together, again and again.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "leftinv/base/stopping.hpp"
#include "leftinv/base/threads.hpp"

namespace leftinv::detail {

// A count that rises in the child of each fork. A child has only the thread that forked, so by this
// count a Team notices that its threads are gone.
inline int forks_so_far() {
  static int forks = 0;
  [[maybe_unused]] static const int counting = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

// Part `part` of `parts` nearly equal ones of [0, count), cut at multiples of `unit`.
inline std::pair<std::ptrdiff_t, std::ptrdiff_t> share_of(std::ptrdiff_t count, int part, int parts,
                                                          std::ptrdiff_t unit = 1) {
  const std::ptrdiff_t units = (count + unit - 1) / unit;
  const auto edge = [&](int k) { return std::min((units * k + parts - 1) / parts * unit, count); };
  return {edge(part), edge(part + 1)};
}

class Team {
 public:
  explicit Team(int threads) {
    errors_.resize(thread_count(threads));
    try {
      for (int member = 1; member < size(); ++member)
        others_.emplace_back([this, member] { serve(member); });
    } catch (...) {
      dismiss();
      throw;
    }
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { dismiss(); }

  [[nodiscard]] int size() const { return static_cast<int>(errors_.size()); }

  // Calls task(0) on this thread and task(1), ... on the others, and rethrows the first exception.
  // After a fork this thread calls them all, with the same result.
  void run(const std::function<void(int)>& task) {
    if (size() == 1) return task(0);
    if (has_lost_its_threads()) {
      for (int member = 0; member < size(); ++member) task(member);
      return;
    }
    task_ = &task;
    caller_has_failed_ = false;
    busy_ = size() - 1;
    ++round_;
    round_.notify_all();
    attempt(0);
    if (errors_[0] != nullptr) caller_has_failed_ = true;
    for (int left = busy_; left != 0; left = busy_) await_change(busy_, left);
    const auto failed = std::find_if(errors_.begin(), errors_.end(),
                                     [](const auto& error) { return error != nullptr; });
    if (failed != errors_.end()) std::rethrow_exception(*failed);
  }

 private:
  // Waking a sleeping thread takes longer than a small training step, so this spins for a while
  // before it sleeps.
  static void await_change(const std::atomic<int>& value, int old) {
    for (int turn = 0; turn < 2000 && value == old; ++turn) std::this_thread::yield();
    value.wait(old);
  }

  [[nodiscard]] bool has_lost_its_threads() const { return forks_ != forks_so_far(); }

  void attempt(int member) {
    errors_[member] = nullptr;
    try {
      (*task_)(member);
    } catch (...) {
      errors_[member] = std::current_exception();
    }
  }

  void serve(int member) {
    const std::function<void()> follow_caller = [this] {
      if (caller_has_failed_) fail("the calling thread has failed");
    };
    stop_check = &follow_caller;
    for (int seen = 0;; ++seen) {
      await_change(round_, seen);
      if (task_ == nullptr) break;
      attempt(member);
      if (--busy_ == 0) busy_.notify_all();
    }
    stop_check = nullptr;
  }

  void dismiss() {
    if (has_lost_its_threads()) {
      // These threads do not exist here, and destroying a joinable handle would terminate the
      // program. So empty handles overwrite them.
      for (std::thread& thread : others_) std::construct_at(&thread);
      return;
    }
    task_ = nullptr;
    ++round_;
    round_.notify_all();
    for (std::thread& thread : others_) thread.join();
  }

  const std::function<void(int)>* task_ = nullptr;  // null tells the others to end
  int forks_ = forks_so_far();
  std::atomic<int> round_ = 0;  // rises to start each task
  std::atomic<int> busy_ = 0;   // the other threads that are still at it
  std::atomic<bool> caller_has_failed_ = false;
  std::vector<std::exception_ptr> errors_;
  std::vector<std::thread> others_;
};

// Calls task(index, member) for each index below `count`, on whichever member of a team is free.
// So a slow core does not hold up the others.
inline void for_each_task(std::ptrdiff_t count, int threads,
                          const std::function<void(std::ptrdiff_t, int)>& task) {
  Team team(static_cast<int>(std::clamp<std::ptrdiff_t>(count, 1, thread_count(threads))));
  std::atomic<std::ptrdiff_t> next = 0;
  team.run([&](int member) {
    for (std::ptrdiff_t index = next++; index < count; index = next++) task(index, member);
  });
}

// Calls work(first, count) on parts of at most `part` rows. Each thread has an even share, which
// is cut at a multiple of `unit`.
inline void for_each_share(std::ptrdiff_t rows, int threads, std::ptrdiff_t part,
                           const std::function<void(std::ptrdiff_t, std::ptrdiff_t)>& work,
                           std::ptrdiff_t unit = 1) {
  Team team(static_cast<int>(
      std::clamp<std::ptrdiff_t>((rows + unit - 1) / unit, 1, thread_count(threads))));
  team.run([&](int member) {
    const auto [begin, end] = share_of(rows, member, team.size(), unit);
    for (std::ptrdiff_t first = begin; first < end; first += part)
      work(first, std::min(part, end - first));
  });
}

}  // namespace leftinv::detail
