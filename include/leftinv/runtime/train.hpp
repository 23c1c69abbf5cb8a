// Training and gradients, for a loss whose types are erased.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/extents.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/training/data.hpp"
#include "leftinv/runtime/training/loss_text.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

template <class T>
FitReport train(Network<T>& network, const TrainingData<T>& data, const LossText& loss,
                const FitOptions& options);

// With `shows_steps`, the model is brought up to date before each batch is drawn.
template <class T>
FitReport train(Network<T>& network, const Stream<T>& stream, const LossText& loss,
                const FitOptions& options, bool shows_steps);

// Refuses what `train` would refuse of these data and options whatever the loss.
template <class T>
void check_training(const Network<T>& network, const TrainingData<T>& data,
                    const FitOptions& options);

// What a checkpoint records of the data.
template <class T>
std::string data_identity(const TrainingData<T>& data, const FitOptions& options);

// Arrays without gaps between their rows, empty if not wanted. `parameters` starts as zeros.
template <class T>
struct GradientArrays {
  T* losses;
  std::span<T> parameters;
  std::span<T> inputs;
  std::span<T> context;
};

// A loss on a network, prepared once for many calls. It follows the network's changes.
template <class T>
class LossFunction {
 public:
  LossFunction(const Network<T>& network, LossText text, GradientOptions options);
  LossFunction(LossFunction&&) noexcept;
  LossFunction& operator=(LossFunction&&) noexcept;
  ~LossFunction();

  [[nodiscard]] std::size_t parameter_count() const {
    return options_.parameters ? network_->outline().parameters : 0;
  }
  [[nodiscard]] bool gives_inputs() const { return options_.inputs; }
  // The numbers of one row, if the loss is a score, and otherwise 0.
  [[nodiscard]] Index score_width() const {
    return text_.is_score ? extents_of(network_->outline().output, network_->grid()).numbers() : 0;
  }
  [[nodiscard]] std::size_t activation_size() const;

  // Returns the weighted mean of the loss.
  double evaluate(const Columns<T>& columns, const GradientArrays<T>& out);

 private:
  struct Prepared;
  Prepared& prepared_for(const Columns<T>& columns);
  void refresh(Prepared& prepared) const;
  [[nodiscard]] bool suits_score(const Columns<T>& columns) const;

  std::shared_ptr<const Network<T>> network_;
  LossText text_;
  GradientOptions options_;
  std::vector<std::unique_ptr<Prepared>> prepared_;  // the last was used last
};

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/train.hpp"
#endif
