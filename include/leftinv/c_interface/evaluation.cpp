// The maps of a model, its density and its samples.
#include <array>
#include <cstdint>

#include "leftinv/c_interface/handle.hpp"
#include "leftinv/c_interface/interrupts.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/gradient.hpp"
#include "leftinv/runtime/route.hpp"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c;

namespace {

// out = ask(model at its context, rows of `in`)
int answer(const leftinv_model* model, Side reads, std::int64_t rows, const double* in,
           const double* context, std::int64_t context_rows, double* out, const auto& ask) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const auto all =
        table_at(in, rows, reads == Side::output ? any.outputs() : any.inputs(), "input");
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    in_parts(rows, [&](Index first, Index count) {
      const Batch<T> result = ask(contexts.given_to(any, first, count),
                                  all.middleRows(first, count).template cast<T>());
      table_at(out, rows, result.cols(), "output").middleRows(first, count) =
          result.template cast<double>();
    });
  });
}

// The next samples of the base, as AnyModel::sample draws them.
template <class T>
Batch<T> latents(const AnyModel<T>& model, Index count, Random& random) {
  const Network<T>& network = network_of(model);
  const Noise& counts = network.definition().noise;
  const Index sites = sites_of(network.outline().input, network.grid());
  Batch<T> noise(count, (counts.normal + counts.uniform) * sites);
  draw_noise(rows_in(noise), counts.normal * sites, random);

  Manner<T> manner;
  if (const auto given = Access::context(model)) {
    const Index size = model.context_size();
    manner.context = {{given->data(), std::ssize(*given) / size, size, size}, given};
  }
  Batch<T> z(count, model.inputs());
  const std::array<Stage<T>, 1> stages{{{&network}}};
  Route<T>(stages, manner).run(Task::latent, rows_in(noise).read_only(), rows_in(z));
  return z;
}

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

int leftinv_score(const leftinv_model* model, std::int64_t rows, const double* y,
                  const double* context, std::int64_t context_rows, double* gradient) {
  return answer(model, Side::output, rows, y, context, context_rows, gradient,
                [](const auto& any, const auto& in) { return score(any)(in).inputs; });
}

int leftinv_sample(const leftinv_model* model, std::int64_t rows, std::uint64_t seed,
                   const double* context, std::int64_t context_rows, double* y) {
  return with(model, [&](const auto& any) {
    auto all = table_at(y, rows, any.outputs(), "output");
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    require_task(network_of(any).definition().claims, Task::latent, "sample");
    Random random(Seed{seed}, 1);
    in_parts(rows, [&](Index first, Index count) {
      const auto given = contexts.given_to(any, first, count);
      all.middleRows(first, count) =
          given.forward(latents(given, count, random)).template cast<double>();
    });
  });
}
