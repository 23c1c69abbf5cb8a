// A model's numbers with its programs. Nothing here depends on the network's type.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/numbers.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/graph/definition.hpp"
#include "leftinv/graph/tasks.hpp"

namespace leftinv::detail {

// What a task reads and writes: `first` gets its values or its log-density, and `second` its
// log-det. An output without columns is not wanted.
template <class T>
struct Traffic {
  Samples<const T> input;
  Samples<const T> context;
  Samples<T> first;
  Samples<T> second;

  [[nodiscard]] Traffic part(Index start, Index count) const {
    return {input.part(start, count), context.part(start, count), first.part(start, count),
            second.part(start, count)};
  }
};

struct Compiled;
struct ScoreCode;
template <class Value>
class Once;

// Identifies the state of a network's numbers. Each change allocates a new mark, and marks are
// compared by address. Holding an old mark keeps its address from being used again.
struct Revision {
  std::shared_ptr<const void> numbers;
  std::shared_ptr<const void> buffers;
};

template <class T>
struct ExposedMatrix {
  int rows;
  int columns;
  std::vector<T> entries;
};

template <class T>
class Network : public std::enable_shared_from_this<Network<T>> {
 public:
  // These throw if rounding the numbers to T would spoil the model; see rounding.hpp.
  Network(std::shared_ptr<const Definition> definition, std::span<const float> numbers);
  Network(std::shared_ptr<const Definition> definition, std::span<const double> numbers);

  [[nodiscard]] const Definition& definition() const { return *definition_; }
  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  [[nodiscard]] const Outline& outline() const { return definition_->outline; }
  [[nodiscard]] const Grid& grid() const { return definition_->grid; }
  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] std::size_t scratch() const { return scratch_; }

  // Parameters, then buffers. Loops may read `padding` numbers further.
  [[nodiscard]] std::span<const T> stored() const { return {stored_.data(), outline().numbers}; }
  [[nodiscard]] const Numbers<T>& padded() const { return stored_; }

  [[nodiscard]] const Revision& revision() const { return revision_; }

  // Replaces the first stored numbers, after checking them.
  void store(std::span<const T> numbers, const char* place);

  // The blocks that were rounded to half precision. A file stores them so until they are changed.
  [[nodiscard]] const std::vector<std::string>& halved() const { return halved_; }
  void set_halved(std::vector<std::string> names) { halved_ = std::move(names); }

  // Refuses a formula whose factors T cannot hold.
  void require_factors() const;

  [[nodiscard]] const NamedBlock& block(std::string_view name) const;
  [[nodiscard]] ExposedMatrix<T> matrix(std::string_view name) const;

  void run(Task task, const Traffic<T>& traffic, T* scratch) const;
  // The same for one sample whose numbers lie in order. What is absent or not wanted is null.
  void run_one(Task task, const T* input, const T* context, T* first, T* second, T* scratch) const;

  // Writes log_prob to `first`, its gradient to `second`, and that for the context. The first call
  // makes the programs, and the first after a change prepares the numbers.
  void score(const Traffic<T>& traffic, const Samples<T>& context_gradient) const;
  [[nodiscard]] std::size_t score_scratch() const;

 private:
  template <class Number>
  void start_with(std::span<const Number> numbers);
  void check(std::span<const T> numbers, const char* place) const;
  void note_change(bool of_buffers);
  [[nodiscard]] const ScoreCode& score_code() const;

  std::shared_ptr<const Definition> definition_;
  std::shared_ptr<const Compiled> compiled_;
  int lanes_ = 1;
  std::size_t scratch_ = 0;
  Numbers<T> stored_;
  Numbers<T> derived_;
  std::vector<std::string> halved_;
  Revision revision_;
  // Copies of a network share these. Each stops sharing `score_derived_` when its numbers change.
  std::shared_ptr<Once<ScoreCode>> score_code_;
  std::shared_ptr<Once<Numbers<T>>> score_derived_;
};

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/network.hpp"
#endif
