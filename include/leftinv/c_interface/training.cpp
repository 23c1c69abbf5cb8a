// Fitting a model to data.
#include <cstdint>
#include <string_view>

#include "leftinv/c_interface/fitting.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/fit.hpp"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c_interface;

namespace {

template <class T>
Dataset<T> dataset_of(const AnyModel<T>& model, const leftinv_data& given, bool has_targets) {
  if (!has_targets && given.targets != nullptr)
    fail("targets: expected none for this loss, found some");
  const auto x =
      table_at(given.data, given.rows, has_targets ? model.inputs() : model.outputs(), "data");
  const auto y = table_at(given.targets, has_targets ? given.rows : 0, model.outputs(), "targets");
  Dataset<T> all = has_targets ? Dataset<T>(x, y) : Dataset<T>(x);
  const ContextRows context(model.context_size(), given.context, given.context_rows, given.rows);
  if (context.exists()) {
    all = given.context_rows == given.rows
              ? all.given(context.table())
              : all.given(Batch<double>(context.table().replicate(given.rows, 1)));
  }
  all = all.dequantised(columns_at(given.integer_columns, given.integer_count));
  if (given.weights == nullptr) return all;
  const auto weights = table_at(given.weights, given.rows, 1, "weights");
  return given.weights_are_signed != 0 ? all.with_signed_weights(weights) : all.weighted(weights);
}

}  // namespace

leftinv_options leftinv_default_options() {
  const FitOptions usual;
  return {.steps = usual.steps,
          .batch = usual.batch,
          .learning_rate = usual.learning_rate,
          .threads = usual.threads,
          .seed = usual.seed.value,
          .schedule = name_of(usual.schedule),
          .warmup = usual.warmup,
          .weight_decay = usual.weight_decay,
          .clip = usual.clip,
          .beta1 = usual.beta1,
          .beta2 = usual.beta2,
          .epsilon = usual.epsilon,
          .validation = usual.validation,
          .validate_every = usual.validate_every,
          .patience = usual.patience,
          .frozen = nullptr,
          .recompute = 0,
          .checkpoint = nullptr,
          .checkpoint_every = checkpoint({})->every,
          .progress = 0,
          .on_step = nullptr,
          .user = nullptr};
}

int leftinv_train(leftinv_model* model, const char* loss, const leftinv_data* training,
                  const leftinv_data* held_out, const leftinv_options* options,
                  leftinv_report* report) {
  return fitting(model, options, report, [&](auto& any, const FitOptions& how) {
    const std::string_view name = present(loss, "loss");
    const bool has_targets = name == "squared_error";
    if (!has_targets && name != "likelihood" && name != "reconstruction")
      fail("loss: expected likelihood, reconstruction or squared_error, found '", name, "'");
    auto data = dataset_of(any, *present(training, "training"), has_targets);
    if (held_out != nullptr) data = data.validated_on(dataset_of(any, *held_out, has_targets));
    if (has_targets) return fit(any, data, SquaredError{}, how);
    return name == "likelihood" ? fit(any, data, Likelihood{}, how)
                                : fit(any, data, Reconstruction{}, how);
  });
}

int leftinv_fit(leftinv_model* model, const char* loss, std::int64_t rows, const double* data,
                const double* targets, const double* context, std::int64_t context_rows, int steps,
                int batch, double learning_rate, std::uint64_t seed) {
  const leftinv_data training{rows, data, targets, context, context_rows, nullptr, 0, nullptr, 0};
  leftinv_options options = leftinv_default_options();
  options.steps = steps;
  options.batch = batch;
  options.learning_rate = learning_rate;
  options.seed = seed;
  return ::leftinv_train(model, loss, &training, nullptr, &options, nullptr);
}
