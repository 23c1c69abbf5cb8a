// What fit is told, and what it reports.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"

namespace leftinv {

enum class Schedule : std::uint8_t { cosine, linear, constant };

struct FitReport {
  std::vector<double> losses;             // of the batch of each step, before its update
  std::vector<double> validation_losses;  // in order of measurement
  int best_step = 0;                      // with validation, the step whose parameters were kept
  double best_validation_loss = std::numeric_limits<double>::infinity();
  bool stopped_early = false;

  [[nodiscard]] int steps() const { return static_cast<int>(losses.size()); }
};

// Processes that train one model together. Each takes its share of every batch.
class Cluster {
 public:
  virtual ~Cluster() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  // Every process is left with the sum over all of them.
  virtual void sum(std::span<float> numbers) const = 0;
  virtual void sum(std::span<double> numbers) const = 0;
};

namespace detail {

struct Checkpoint {
  std::string path;
  int every;
};

}  // namespace detail

struct FitOptions {
  int steps = 1000;
  int batch = 256;  // or all rows, if there are fewer
  double learning_rate = 1e-3;
  int threads = 0;  // 0 means all the cores that the process may use
  Seed seed = {};   // of the batches and of the validation split
  Schedule schedule = Schedule::cosine;
  int warmup = 0;           // steps over which the rate rises linearly
  double weight_decay = 0;  // decoupled, as in AdamW
  double clip = 0;          // the largest norm of a gradient; 0 for no limit
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double validation = 0;  // the share of the rows to hold out
  int validate_every = 100;
  int patience = 0;  // validations without a new best before it stops; 0 for no limit
  std::vector<std::string> frozen = {};  // blocks or layers, as in "0.bias" or "1"
  bool recompute = false;  // recover activations by the inverse instead of keeping them
  std::shared_ptr<const detail::Checkpoint> checkpoint = {};  // from checkpoint(path, every)
  const Cluster* cluster = nullptr;
  bool progress = true;                                // on standard error
  std::function<bool(const FitReport&)> on_step = {};  // returns false to stop
};

struct GradientOptions {
  bool parameters = true;
  bool inputs = false;                   // with respect to the data and their context too
  std::vector<std::string> frozen = {};  // blocks or layers, as in "0.bias" or "1"
  bool recompute = false;  // recover activations by the inverse instead of keeping them
  int threads = 1;
};

// For FitOptions::checkpoint. fit resumes from the file if it exists, and replaces it atomically
// after every `every` steps and at its end. It loads as the model that fit would leave.
inline std::shared_ptr<const detail::Checkpoint> checkpoint(const std::filesystem::path& path,
                                                            int every = 100) {
  if (every < 1) detail::fail("checkpoint: expected a positive number of steps, found ", every);
  return std::make_shared<const detail::Checkpoint>(detail::Checkpoint{path.string(), every});
}

namespace detail {

inline void check_options(const FitOptions& options) {
  const auto within = [](const char* name, double value, double low, double high = 1e30) {
    if (is_finite(value) && value >= low && value < high) return;
    if (high < 1e30)
      fail("fit, ", name, ": expected a number from ", low, " to below ", high, ", found ", value);
    fail("fit, ", name, ": expected a finite number from ", low, ", found ", value);
  };
  within("steps", options.steps, 0);
  within("batch", options.batch, 1);
  within("learning_rate", options.learning_rate, 0);
  within("warmup", options.warmup, 0);
  within("weight_decay", options.weight_decay, 0);
  within("clip", options.clip, 0);
  within("beta1", options.beta1, 0, 1);
  within("beta2", options.beta2, 0, 1);
  within("epsilon", options.epsilon, 1e-15);
  within("validation", options.validation, 0, 1);
  within("validate_every", options.validate_every, 1);
  within("patience", options.patience, 0);
}

// For steps counted from 0.
inline double rate_at(const FitOptions& options, int step) {
  const double done = static_cast<double>(step) / options.steps;
  double factor = 1;
  if (options.schedule == Schedule::cosine) factor = (1 + std::cos(std::numbers::pi * done)) / 2;
  if (options.schedule == Schedule::linear) factor = 1 - done;
  return options.learning_rate * factor * std::min(1.0, (step + 1.0) / std::max(options.warmup, 1));
}

}  // namespace detail
}  // namespace leftinv
