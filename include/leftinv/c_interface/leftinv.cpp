// The functions of leftinv.h, over AnyModel. No exception leaves them.
#include "leftinv/leftinv.h"

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "leftinv/any_model.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct leftinv_model {
  std::variant<leftinv::AnyModel<float>, leftinv::AnyModel<double>> any;
  std::string description;
};

namespace {

using leftinv::AnyModel;
using leftinv::Batch;
using leftinv::detail::fail;

thread_local std::string last_error;

int guarded(const auto& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return 1;
  }
}

template <class Pointer>
Pointer present(Pointer pointer, const char* what) {
  if (pointer == nullptr) fail(what, ": expected a pointer, found NULL");
  return pointer;
}

// Returns 0 if work(AnyModel) does not throw.
int with(auto* model, const auto& work) {
  return guarded([&] { std::visit(work, present(model, "model")->any); });
}

template <class Number>
auto table_at(Number* numbers, std::int64_t rows, Eigen::Index columns, const char* what) {
  if (rows < 0) fail(what, ": expected a number of rows from 0, found ", rows);
  using Rows = std::conditional_t<std::is_const_v<Number>, const Batch<double>, Batch<double>>;
  return Eigen::Map<Rows>(rows > 0 ? present(numbers, what) : numbers, rows, columns);
}

struct Context {
  const double* numbers;
  std::int64_t rows;

  [[nodiscard]] auto table(const auto& model) const {
    if (model.context_size() == 0 && rows != 0)
      fail("context: expected none for this model, found ", rows, " rows");
    if (model.context_size() > 0 && rows == 0)
      fail("context: expected rows of ", model.context_size(), " numbers, found none");
    return table_at(numbers, rows, model.context_size(), "context");
  }

  template <class T>
  [[nodiscard]] AnyModel<T> given_to(const AnyModel<T>& model) const {
    const auto all = table(model);
    return all.size() > 0 ? model.given(all.template cast<T>()) : model;
  }
};

// out = ask(model at its context, rows of `in`)
int answer(const leftinv_model* model, bool reads_outputs, std::int64_t rows, const double* in,
           const Context& context, double* out, const auto& ask) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const Batch<T> given = table_at(in, rows, reads_outputs ? any.outputs() : any.inputs(), "input")
                               .template cast<T>();
    if (rows == 0) return;
    const Batch<T> result = ask(context.given_to(any), given);
    table_at(out, rows, result.cols(), "output") = result.template cast<double>();
  });
}

template <class Result>
Result property(const leftinv_model* model, Result otherwise, const auto& ask) {
  with(model, [&](const auto& any) { otherwise = ask(any); });
  return otherwise;
}

}  // namespace

const char* leftinv_error() { return last_error.c_str(); }

leftinv_model* leftinv_load(const char* path, int bits) {
  std::unique_ptr<leftinv_model> model;
  guarded([&] {
    if (bits != 32 && bits != 64) fail("bits: expected 32 or 64, found ", bits);
    const auto keep = [&](const auto& any) {
      model = std::make_unique<leftinv_model>(leftinv_model{any, any.description()});
    };
    present(path, "path");
    bits == 32 ? keep(leftinv::load_any<float>(path)) : keep(leftinv::load_any<double>(path));
  });
  return model.release();
}

void leftinv_free(leftinv_model* model) { delete model; }

std::int64_t leftinv_inputs(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.inputs(); });
}

std::int64_t leftinv_outputs(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.outputs(); });
}

std::int64_t leftinv_context_size(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.context_size(); });
}

const char* leftinv_description(const leftinv_model* model) {
  return property<const char*>(model, nullptr,
                               [&](const auto& /*any*/) { return model->description.c_str(); });
}

const char* leftinv_injectivity(const leftinv_model* model) {
  return property<const char*>(
      model, nullptr, [](const auto& any) { return to_string(any.injectivity().verdict); });
}

const char* leftinv_surjectivity(const leftinv_model* model) {
  return property<const char*>(
      model, nullptr, [](const auto& any) { return to_string(any.surjectivity().verdict); });
}

int leftinv_forward(const leftinv_model* model, std::int64_t rows, const double* x,
                    const double* context, std::int64_t context_rows, double* y) {
  return answer(model, false, rows, x, {context, context_rows}, y,
                [](const auto& any, const auto& in) { return any.forward(in); });
}

int leftinv_inverse(const leftinv_model* model, std::int64_t rows, const double* y,
                    const double* context, std::int64_t context_rows, double* x) {
  return answer(model, true, rows, y, {context, context_rows}, x,
                [](const auto& any, const auto& in) { return any.inverse(in); });
}

int leftinv_log_det(const leftinv_model* model, std::int64_t rows, const double* x,
                    const double* context, std::int64_t context_rows, double* log_det) {
  return answer(model, false, rows, x, {context, context_rows}, log_det,
                [](const auto& any, const auto& in) { return any.log_det(in); });
}

int leftinv_log_prob(const leftinv_model* model, std::int64_t rows, const double* y,
                     const double* context, std::int64_t context_rows, double* log_prob) {
  return answer(model, true, rows, y, {context, context_rows}, log_prob,
                [](const auto& any, const auto& in) { return any.log_prob(in); });
}

int leftinv_score(const leftinv_model* model, std::int64_t rows, const double* y,
                  const double* context, std::int64_t context_rows, double* gradient) {
  return answer(model, true, rows, y, {context, context_rows}, gradient,
                [](const auto& any, const auto& in) { return leftinv::score(any)(in).inputs; });
}

int leftinv_sample(const leftinv_model* model, std::int64_t rows, std::uint64_t seed,
                   const double* context, std::int64_t context_rows, double* y) {
  return with(model, [&](const auto& any) {
    table_at(y, rows, any.outputs(), "output") = Context{context, context_rows}
                                                     .given_to(any)
                                                     .sample(rows, leftinv::Seed{seed})
                                                     .template cast<double>();
  });
}

int leftinv_fit(leftinv_model* model, const char* loss, std::int64_t rows, const double* data,
                const double* targets, const double* context, std::int64_t context_rows, int steps,
                int batch, double learning_rate, std::uint64_t seed) {
  return with(model, [&]<class T>(AnyModel<T>& any) {
    const std::string_view name = present(loss, "loss");
    const bool has_targets = name == "squared_error";
    if (!has_targets && targets != nullptr)
      fail("targets: expected none for this loss, found some");
    const auto x = table_at(data, rows, has_targets ? any.inputs() : any.outputs(), "data");
    leftinv::Dataset<T> all =
        has_targets ? leftinv::Dataset<T>(x, table_at(targets, rows, any.outputs(), "targets"))
                    : leftinv::Dataset<T>(x);
    const auto given = Context{context, context_rows}.table(any);
    if (given.size() > 0)
      all = all.given(Batch<double>(given.replicate(context_rows == 1 ? rows : 1, 1)));
    const leftinv::FitOptions options{.steps = steps,
                                      .batch = batch,
                                      .learning_rate = learning_rate,
                                      .seed = leftinv::Seed{seed},
                                      .progress = false};
    if (has_targets) {
      leftinv::fit(any, all, leftinv::SquaredError{}, options);
    } else if (name == "likelihood") {
      leftinv::fit(any, all, leftinv::Likelihood{}, options);
    } else if (name == "reconstruction") {
      leftinv::fit(any, all, leftinv::Reconstruction{}, options);
    } else {
      fail("loss: expected likelihood, reconstruction or squared_error, found '", name, "'");
    }
  });
}

int leftinv_save(const leftinv_model* model, const char* path) {
  return with(model, [&](const auto& any) { leftinv::save(any, present(path, "path")); });
}

int leftinv_emit_c(const leftinv_model* model, const char* name, const char* path) {
  return with(model, [&](const auto& any) {
    leftinv::emit_c(any, present(name, "name"), present(path, "path"));
  });
}
