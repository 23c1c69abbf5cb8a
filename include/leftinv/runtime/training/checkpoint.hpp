// A model file with the state of the optimiser, in tensors named "training.*".
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "leftinv/io/atomic_file.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/runtime/training/state.hpp"

namespace leftinv {
namespace detail {

// The model's own tensors hold what fit would leave, and `latest` what it goes on from.
template <class T>
LEFTINV_SETUP void write_state(const std::filesystem::path& path, const TrainingState<T>& state) {
  TensorFile file = model_file(*state.model, state.result().data());
  file.metadata["format_version"] = "2";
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
  add("position", std::vector<double>{static_cast<double>(state.report.best_step),
                                      state.report.stopped_early ? 1.0 : 0.0, state.gradient_scale,
                                      state.deals_every_row ? 1.0 : 0.0});
  write_safetensors(path, file);
}

template <class T>
LEFTINV_SETUP bool read_state(const std::filesystem::path& path, TrainingState<T>& state) {
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return false;
  const std::string place = path.string();
  const Outline& outline = state.model->outline;
  TensorFile file = read_safetensors(path);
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
  take("losses", report.losses, true);
  take("validation_losses", report.validation_losses, true);
  if (!is_version_1) take("loss_values", state.identity.losses, true);
  std::vector<double> position(is_version_1 ? 2 : 4);
  take("position", position);
  position.resize(4, 1);
  if (position[0] < 0 || position[0] > report.steps())
    fail(place, ": expected a best step up to ", report.steps(), ", found ", position[0]);
  report.best_step = static_cast<int>(position[0]);
  if (position[2] <= 0) fail(place, ": expected a positive gradient scale, found ", position[2]);
  report.stopped_early = position[1] != 0;
  state.gradient_scale = position[2];
  state.deals_every_row = position[3] != 0;
  for (const double loss : report.validation_losses)
    report.best_validation_loss = std::min(report.best_validation_loss, loss);
  return true;
}

// A template, so that only the programs that use it compile it.
template <class Path>
class CheckpointFile : public StateStore {
 public:
  CheckpointFile(Path path, int steps) : path_(std::move(path)), every_(steps) {}

  [[nodiscard]] std::string name() const override { return path_.string(); }
  [[nodiscard]] int every() const override { return every_; }
  void require_writable() const override { const Replacement trial(path_); }
  void write(const TrainingState<float>& state) const override { write_state(path_, state); }
  void write(const TrainingState<double>& state) const override { write_state(path_, state); }
  bool read(TrainingState<float>& state) const override { return read_state(path_, state); }
  bool read(TrainingState<double>& state) const override { return read_state(path_, state); }

 private:
  Path path_;
  int every_;
};

}  // namespace detail

// For FitOptions::checkpoint. fit resumes from the file if it exists, and replaces it atomically
// after every `every` steps and at its end. It loads as the model that fit would leave.
template <class Path = std::filesystem::path>
std::shared_ptr<const detail::StateStore> checkpoint(const std::type_identity_t<Path>& path,
                                                     int every = 100) {
  if (every < 1) detail::fail("checkpoint: expected a positive number of steps, found ", every);
  return std::make_shared<detail::CheckpointFile<Path>>(path, every);
}

}  // namespace leftinv
