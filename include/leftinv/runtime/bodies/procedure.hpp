// The bodies of runtime/procedure.hpp.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/primitives.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/scratch_memory.hpp"
#include "leftinv/runtime/tile_loop.hpp"
#include "leftinv/runtime/tracing.hpp"

namespace leftinv::detail {

template <class T>
struct Procedure<T>::Code {
  Numbers<T> stored;
  Numbers<T> derived;
  Program program;
};

template <class T>
LEFTINV_SETUP Procedure<T>::Procedure(const Network<T>& network,
                                      const std::function<Ports(Tracer&)>& text, Index rows)
    : lanes_(lanes_for_rows(network.lanes(), rows, all_primitives<T>())) {
  Recording recording(all_primitives<T>(), network.definition(), lanes_,
                      all_frozen(network.outline()));
  const Rows context = recording.context_input();
  Tracing tracing(recording);
  const Ports ports = text(tracing);
  const auto views_of = [&](const std::vector<Handle>& all) {
    std::vector<View> views;
    for (const Handle& each : all) views.push_back(recording.view(tracing.rows(each)));
    return views;
  };
  std::vector<View> inputs = views_of(ports.inputs);
  if (context.rows > 0) inputs.push_back(recording.view(context));
  Signature signature{inputs, views_of(ports.outputs)};
  choose_layouts(recording, {&signature, 1}, lanes_, all_primitives<T>());
  Planner planner(recording.graph());
  const auto code = std::make_shared<Code>(
      Code{network.padded(), {}, planner.plan(signature.inputs, signature.outputs)});
  reset_derived(planner.preparation(), code->stored.data(), code->derived);
  code_ = code;
}

template <class T>
void Procedure<T>::run(std::initializer_list<Samples<const T>> inputs,
                       std::initializer_list<Samples<T>> outputs) const {
  std::array<Feed<T>, 4> feeds;
  for (std::size_t i = 0; i < inputs.size(); ++i) feeds.at(i).rows = inputs.begin()[i];
  const Memory memory(code_->stored.data(), code_->derived.data(),
                      ScratchMemory<T>::of_this_thread().reserve(code_->program.scratch));
  run_tiles<T>({&code_->program, 1}, memory, inputs.begin()->rows, feeds, outputs);
}

}  // namespace leftinv::detail
