// A model file with the state of the optimiser, in tensors named "training.*".
#pragma once

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "leftinv/io/atomic_file.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/runtime/model_file.hpp"
#include "leftinv/runtime/training/checkpoint.hpp"

namespace leftinv::detail {

// The model's own tensors hold the numbers that fit would return, so the file loads as a model.
// "training.latest" holds the parameters from which training goes on.
template <class T>
LEFTINV_SETUP void write_state(const Checkpoint& checkpoint, const TrainingState<T>& state) {
  TensorFile file = model_file(*state.model, state.result().data());
  file.metadata["training"] = state.identity.options;
  file.metadata["training.model"] = state.identity.model;
  file.metadata["training.rows"] = state.identity.rows;
  file.metadata["training.seen"] = state.identity.seen;
  const auto add = [&]<class Array>(const std::string& name, const Array& numbers) {
    file.tensors["training." + name] =
        StoredTensor::of<typename Array::value_type>(numbers, {numbers.size()});
  };
  add("mean", state.mean);
  add("square", state.square);
  add("latest", std::span(state.stored).first(state.best.size()));
  add("losses", state.report.losses);
  add("validation_losses", state.report.validation_losses);
  add("loss_values", state.identity.losses);
  // read_state names these four.
  add("position", std::vector<double>{static_cast<double>(state.report.best_step),
                                      state.report.stopped_early ? 1.0 : 0.0, state.gradient_scale,
                                      state.deals_every_row ? 1.0 : 0.0});
  write_safetensors(checkpoint.path, file);
}

template <class T>
LEFTINV_SETUP bool read_state(const Checkpoint& checkpoint, TrainingState<T>& state) {
  if (std::error_code unknown; !std::filesystem::exists(checkpoint.path, unknown)) return false;
  const std::string& place = checkpoint.path;
  const Outline& outline = state.model->outline;
  TensorFile file = read_safetensors(place);
  const bool is_version_1 = open_model_file(file, outline, place) == 1;
  if (!file.metadata.contains("training"))
    fail(place, ": expected a checkpoint, found a model without training state");
  state.identity = {file.metadata["training"],
                    file.metadata["training.model"],
                    file.metadata["training.rows"],
                    file.metadata["training.seen"],
                    {}};
  std::ranges::copy(take_blocks<T>(file, outline, place), state.stored.begin());

  const auto take = [&]<class Array>(const std::string& name, Array& numbers,
                                     bool any_length = false) {
    const std::string full = "training." + name;
    const auto found = file.tensors.find(full);
    if (any_length && found != file.tensors.end())
      numbers.resize(found->second.bytes.size() / sizeof(double));
    using Number = typename Array::value_type;
    std::ranges::copy(take_tensor<Number>(file, full, {numbers.size()}, place), numbers.begin());
    check_block<Number>({{}, full}, numbers, place);
  };
  FitReport& report = state.report;
  const char* const other_name = is_version_1 ? "best" : "latest";
  const auto other = file.tensors.find(std::string("training.") + other_name);
  if (other != file.tensors.end() && other->second.bytes.empty() != state.best.empty()) {
    fail(place, ", a checkpoint of another run: expected one ",
         state.best.empty() ? "without validation, found one with it"
                            : "with validation, found one without");
  }
  take(other_name, state.best);
  if (!is_version_1) std::swap_ranges(state.best.begin(), state.best.end(), state.stored.begin());
  take("mean", state.mean);
  take("square", state.square);
  take("losses", report.losses, /*any_length=*/true);
  take("validation_losses", report.validation_losses, /*any_length=*/true);
  if (!is_version_1) take("loss_values", state.identity.losses, /*any_length=*/true);
  std::vector<double> position(is_version_1 ? 2 : 4);
  take("position", position);
  position.resize(4, 1);  // version 1 has a gradient scale of 1, and deals out every row
  const double best_step = position[0];
  const double gradient_scale = position[2];
  if (best_step < 0 || best_step > report.steps())
    fail(place, ": expected a best step up to ", report.steps(), ", found ", best_step);
  report.best_step = static_cast<int>(best_step);
  if (gradient_scale <= 0)
    fail(place, ": expected a positive gradient scale, found ", gradient_scale);
  report.stopped_early = position[1] != 0;
  state.gradient_scale = gradient_scale;
  state.deals_every_row = position[3] != 0;
  for (const double loss : report.validation_losses)
    report.best_validation_loss = std::min(report.best_validation_loss, loss);
  return true;
}

// The stored options begin with "rows N". Version 1 may have thousands separators in N.
LEFTINV_BODY bool was_given_whole(const Checkpoint& checkpoint, Index rows) {
  if (std::error_code unknown; !std::filesystem::exists(checkpoint.path, unknown)) return false;
  const std::string options = read_safetensors(checkpoint.path).metadata["training"];
  std::string count = options.substr(0, options.find('\n'));
  std::erase_if(count, [](char letter) { return letter < '0' || letter > '9'; });
  return count == std::to_string(rows) || options.find("\nvalidation 0\n") == std::string::npos;
}

LEFTINV_BODY void require_writable(const Checkpoint& checkpoint) {
  const Replacement trial(checkpoint.path);
}

}  // namespace leftinv::detail
