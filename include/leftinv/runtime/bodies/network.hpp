// The bodies of runtime/network.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "leftinv/base/once.hpp"
#include "leftinv/runtime/block_checks.hpp"
#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/rounding.hpp"
#include "leftinv/runtime/score_code.hpp"
#include "leftinv/runtime/scratch_memory.hpp"
#include "leftinv/runtime/tile_loop.hpp"

namespace leftinv::detail {

template <class T>
Network<T>::Network(std::shared_ptr<const Definition> definition, std::span<const float> numbers)
    : definition_(std::move(definition)) {
  start_with(numbers);
}

template <class T>
Network<T>::Network(std::shared_ptr<const Definition> definition, std::span<const double> numbers)
    : definition_(std::move(definition)) {
  start_with(numbers);
}

template <class T>
template <class Number>
LEFTINV_SETUP void Network<T>::start_with(std::span<const Number> numbers) {
  stored_.resize(numbers.size() + padding);
  std::ranges::transform(checked_for_rounding<T>(outline(), numbers), stored_.begin(),
                         [](Number each) { return static_cast<T>(each); });
  check(stored(), "model");
  lanes_ = lanes_for<T>(*definition_);
  compiled_ = std::make_shared<const Compiled>(*definition_, lanes_, all_primitives<T>());
  scratch_ = compiled_->scratch;
  score_code_ = std::make_shared<Once<ScoreCode>>();
  note_change(/*of_buffers=*/true);
  reset_derived(compiled_->preparation, stored_.data(), derived_);
}

template <class T>
void Network<T>::store(std::span<const T> numbers, const char* place) {
  check(numbers, place);
  note_change(numbers.size() > outline().parameters);
  if (numbers.data() != stored_.data()) std::copy(numbers.begin(), numbers.end(), stored_.begin());
  if (numbers.size() > outline().parameters) {
    reset_derived(compiled_->preparation, stored_.data(), derived_);
  } else {
    update_derived(compiled_->preparation, stored_.data(), derived_);
  }
}

template <class T>
void Network<T>::note_change(bool of_buffers) {
  revision_.numbers = std::make_shared<char>();
  if (of_buffers) revision_.buffers = revision_.numbers;
  score_derived_ = std::make_shared<Once<Numbers<T>>>();
}

template <class T>
void Network<T>::require_factors() const {
  detail::require_factors<T>(outline());
}

template <class T>
void Network<T>::check(std::span<const T> numbers, const char* place) const {
  const std::string where = place;
  for (const NamedBlock& each : outline().blocks) {
    if (each.offset < numbers.size())
      check_block(each, numbers.subspan(each.offset, each.size()), where);
  }
}

template <class T>
const NamedBlock& Network<T>::block(std::string_view name) const {
  for (const NamedBlock& each : outline().blocks) {
    if (each.name == name) return each;
  }
  fail("expected the name of a block, as in block_names(), found '", name, "'");
}

template <class T>
LEFTINV_SETUP ExposedMatrix<T> Network<T>::matrix(std::string_view name) const {
  const Memory memory(stored_.data(), derived_.data());
  std::string known;
  for (const auto& [its_name, operand] : compiled_->exposed) {
    known += " " + its_name;
    if (its_name != name) continue;
    ExposedMatrix<T> result{operand.rows, operand.sites, std::vector<T>(operand.size())};
    cpu<T>().store_tile(operand, memory.at<T>(operand),
                        {result.entries.data(), 1, std::ssize(result.entries)}, 1);
    return result;
  }
  fail("expected one of the matrices", known, ", found '", name, "'");
}

template <class T>
void Network<T>::run(Task task, const Traffic<T>& traffic, T* scratch) const {
  const auto index = static_cast<std::size_t>(task);
  const std::array<Feed<T>, 2> inputs{{{traffic.input}, {traffic.context}}};
  const std::array outputs{traffic.first, traffic.second};
  run_tiles<T>(compiled_->tasks[index], {stored_.data(), derived_.data(), scratch},
               traffic.input.rows, inputs, outputs);
}

template <class T>
void Network<T>::run_one(Task task, const T* input, const T* context, T* first, T* second,
                         T* scratch) const {
  const std::array inputs{input, context};
  const std::array outputs{first, second};
  run_sample<T>(compiled_->tasks[static_cast<std::size_t>(task)].front(),
                {stored_.data(), derived_.data(), scratch}, inputs.data(), outputs.data());
}

template <class T>
const ScoreCode& Network<T>::score_code() const {
  return score_code_->get([&] { return ScoreCode(*definition_, lanes_, all_primitives<T>()); });
}

template <class T>
std::size_t Network<T>::score_scratch() const {
  return score_code().scratch;
}

template <class T>
void Network<T>::score(const Traffic<T>& traffic, const Samples<T>& context_gradient) const {
  const ScoreCode& code = score_code();
  const Numbers<T>& derived = score_derived_->get([&] {
    Numbers<T> numbers;
    reset_derived(code.preparation, stored_.data(), numbers);
    return numbers;
  });
  const std::array<Feed<T>, 2> inputs{{{traffic.input}, {traffic.context}}};
  const std::array outputs{traffic.first, traffic.second, context_gradient};
  run_tiles<T>(
      code.programs,
      {stored_.data(), derived.data(), ScratchMemory<T>::of_this_thread().reserve(code.scratch)},
      traffic.input.rows, inputs, outputs);
}

}  // namespace leftinv::detail
