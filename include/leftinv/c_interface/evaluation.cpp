// The maps of a model, its density and its samples.
#include <array>
#include <cstdint>

#include "leftinv/c_interface/handle.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/arrays.hpp"
#include "leftinv/model/integers.hpp"
#include "leftinv/runtime/route.hpp"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c_interface;

namespace {

// out = ask(model at its context, rows of `in`)
int answer(const leftinv_model* model, Side reads, std::int64_t rows, const double* in,
           const double* context, std::int64_t context_rows, double* out, const auto& ask) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const auto all = table_at(in, rows, width_of(any, reads), "input");
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    in_parts(any, rows, [&](Index first, Index count) {
      const Batch<T> result = ask(contexts.given_to(any, first, count),
                                  all.middleRows(first, count).template cast<T>());
      table_at(out, rows, result.cols(), "output").middleRows(first, count) =
          result.template cast<double>();
    });
  });
}

template <class T>
Batch<T> from_noise(const AnyModel<T>& model, const Batch<T>& noise) {
  const GivenNetwork<T> given = given_network(model);
  const std::array<Stage<T>, 1> stages{{{&given.network}}};
  const Manner<T> manner{given.context};
  Batch<T> z(noise.rows(), model.inputs());
  Route<T>(stages, manner).run(Task::latent, rows_in(noise), rows_in(z));
  return model.forward(z);
}

// What log_mass asks of a flow.
template <class T>
struct InterruptibleFlow {
  const AnyModel<T>& model;
  const ContextRows& contexts;

  [[nodiscard]] Batch<T, 1> log_prob(const Batch<T>& y) const {
    Batch<T, 1> result(y.rows());
    in_parts(model, y.rows(), [&](Index first, Index count) {
      result.middleRows(first, count) =
          contexts.given_to(model, first, count).log_prob(y.middleRows(first, count));
    });
    return result;
  }
};

}  // namespace

int leftinv_forward(const leftinv_model* model, std::int64_t rows, const double* x,
                    const double* context, std::int64_t context_rows, double* y) {
  return answer(model, Side::input, rows, x, context, context_rows, y,
                [](const auto& any, const auto& in) { return any.forward(in); });
}

int leftinv_inverse(const leftinv_model* model, std::int64_t rows, const double* y,
                    const double* context, std::int64_t context_rows, double* x) {
  return answer(model, Side::output, rows, y, context, context_rows, x,
                [](const auto& any, const auto& in) { return any.inverse(in); });
}

int leftinv_log_det(const leftinv_model* model, std::int64_t rows, const double* x,
                    const double* context, std::int64_t context_rows, double* log_det) {
  return answer(model, Side::input, rows, x, context, context_rows, log_det,
                [](const auto& any, const auto& in) { return any.log_det(in); });
}

int leftinv_log_prob(const leftinv_model* model, std::int64_t rows, const double* y,
                     const double* context, std::int64_t context_rows, double* log_prob) {
  return answer(model, Side::output, rows, y, context, context_rows, log_prob,
                [](const auto& any, const auto& in) { return any.log_prob(in); });
}

int leftinv_log_mass(const leftinv_model* model, std::int64_t rows, const double* y,
                     const double* context, std::int64_t context_rows,
                     const std::int64_t* integer_columns, std::int64_t integer_count, int points,
                     std::uint64_t seed, double* log_mass) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    table_at(log_mass, rows, 1, "output") =
        leftinv::log_mass(InterruptibleFlow<T>{any, contexts},
                          table_at(y, rows, any.outputs(), "input").template cast<T>(),
                          columns_at(integer_columns, integer_count), {points, Seed{seed}})
            .template cast<double>();
  });
}

int leftinv_noise_sizes(const leftinv_model* model, std::int64_t* normal, std::int64_t* uniform) {
  return with(model, [&](const auto& any) {
    *present(normal, "normal") = noise_sizes(any).normal;
    *present(uniform, "uniform") = noise_sizes(any).uniform;
  });
}

int leftinv_from_noise(const leftinv_model* model, std::int64_t rows, const double* noise,
                       const double* context, std::int64_t context_rows, double* y) {
  return answer(
      model, Side::noise, rows, noise, context, context_rows, y,
      []<class T>(const AnyModel<T>& any, const auto& in) { return from_noise<T>(any, in); });
}

int leftinv_sample(const leftinv_model* model, std::int64_t rows, std::uint64_t seed,
                   const double* context, std::int64_t context_rows, double* y) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    auto all = table_at(y, rows, any.outputs(), "output");
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    const NoiseSizes sizes = noise_sizes(any);
    Random random(Seed{seed}, streams::latents);  // as AnyModel::sample draws
    in_parts(any, rows, [&](Index first, Index count) {
      Batch<T> noise(count, sizes.all());
      draw_noise(rows_in(noise), sizes.normal, random);
      all.middleRows(first, count) =
          from_noise(contexts.given_to(any, first, count), noise).template cast<double>();
    });
  });
}
