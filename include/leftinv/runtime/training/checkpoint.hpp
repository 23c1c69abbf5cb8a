// Writing and reading the state of a run.
#pragma once

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/runtime/training/state.hpp"

namespace leftinv::detail {

template <class T>
void write_state(const Checkpoint& checkpoint, const TrainingState<T>& state);

// Returns false if nothing has been written yet.
template <class T>
bool read_state(const Checkpoint& checkpoint, TrainingState<T>& state);

// Whether the checkpoint exists, and its run either trained on exactly `rows` rows or held out a
// share of its data for validation.
bool was_given_whole(const Checkpoint& checkpoint, Index rows);

void require_writable(const Checkpoint& checkpoint);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/checkpoint.hpp"
#endif
