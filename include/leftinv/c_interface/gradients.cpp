// Gradients for points, contexts and parameters.
#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "leftinv/c_interface/handle.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/gradient.hpp"
#include "leftinv/runtime/training/selection.hpp"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c_interface;

namespace {

// The loss c . f(x), whose gradient is the cotangent c pulled back through f. A function whose
// value is one number has `either` for its side.
template <Side From, Side To, class Function>
struct Paired {
  static constexpr Side data = From;
  static constexpr Side targets = To;
  Function function;

  auto operator()(auto& net, const auto& x, const auto& c) const {
    return sum(function(net, x) * c);
  }
};

template <Side From, Side To, class Function>
Paired<From, To, Function> paired(Function function) {
  return {function};
}

void with_loss(std::string_view name, const auto& work) {
  using enum Side;
  if (name == "forward") {
    work(paired<input, output>([](auto& net, const auto& x) { return net(x); }));
  } else if (name == "inverse") {
    work(paired<output, input>([](auto& net, const auto& y) { return net.inverse(y); }));
  } else if (name == "log_det") {
    work(paired<input, either>(
        [](auto& net, const auto& x) { return net.forward_with_log_det(x).log_det; }));
  } else if (name == "log_prob") {
    work(paired<output, either>([](auto& net, const auto& y) { return net.log_prob(y); }));
  } else if (name == "from_noise") {
    work(paired<noise, output>([](auto& net, const auto& u) { return net(net.latent(u)); }));
  } else {
    fail("function: expected forward, inverse, log_det, log_prob or from_noise, found '", name,
         "'");
  }
}

template <class T>
Dataset<T> part_of(Columns<T> columns, Index first, Index count) {
  for (Held<T>& column : columns) column = {column.part(first, count), {}};
  return Dataset<T>(columns);
}

// It adds to the gradient for the parameters.
template <class T>
void write(const Gradient<T>& found, Index first, const leftinv_gradients& out) {
  const Index count = found.losses.rows();
  const auto write_rows = [&](double* to, const Batch<T>& from) {
    if (to == nullptr) return;
    table_at(to + first * from.cols(), count, from.cols(), "") = from.template cast<double>();
  };
  write_rows(out.points, found.inputs);
  write_rows(out.context, found.context);
  if (out.parameters == nullptr) return;
  table_at(out.parameters, found.parameters.size(), 1, "") +=
      static_cast<double>(count) * found.parameters.template cast<double>();
}

template <class T>
void differentiate(const AnyModel<T>& model, Spares& spares, const std::string& name,
                   const Columns<T>& columns, const leftinv_gradients& out) {
  const Index rows = columns[x_column].rows;
  if (out.parameters != nullptr)
    std::fill_n(out.parameters, network_of(model).outline().parameters, 0.0);
  if (rows == 0) return;
  check_columns(columns, name + ", ");
  const GradientOptions options{.parameters = out.parameters != nullptr,
                                .inputs = out.points != nullptr || out.context != nullptr};
  const std::string key =
      name + (options.parameters ? " parameters" : "") + (options.inputs ? " inputs" : "");
  with_loss(name, [&](const auto& loss) {
    spares.use(
        key, [&] { return Objective<T>(model, loss, options); },
        [&](Objective<T>& objective) {
          in_parts(model, rows, [&](Index first, Index count) {
            write(objective(part_of(columns, first, count)), first, out);
          });
        });
  });
}

int score_into(const leftinv_model* model, std::int64_t rows, const double* y,
               const double* context, std::int64_t context_rows, const leftinv_gradients& out) {
  if (rows > 0 && out.points == nullptr && out.context == nullptr)
    return guarded([&] { present(out.points, "output"); });
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    const Columns<T> columns{column_of<T>(table_at(y, rows, any.outputs(), "input"), rows),
                             {},
                             column_of<T>(contexts.table(), rows)};
    if (rows > 0) check_columns(columns, "log_prob, ");
    in_parts(any, rows, [&](Index first, Index count) {
      write(score(any)(part_of(columns, first, count)), first, out);
    });
  });
}

}  // namespace

int leftinv_pull_back(const leftinv_model* model, const char* function, std::int64_t rows,
                      const double* points, const double* context, std::int64_t context_rows,
                      const double* cotangents, leftinv_gradients gradients) {
  return with(model, [&]<class T>(const AnyModel<T>& any) {
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    Columns<T> columns;
    with_loss(present(function, "function"), [&](const auto& loss) {
      columns = {
          column_of<T>(table_at(points, rows, width_of(any, loss.data), "input"), rows),
          column_of<T>(table_at(cotangents, rows, width_of(any, loss.targets), "cotangents"), rows),
          column_of<T>(contexts.table(), rows)};
    });
    differentiate(any, *model->spares, function, columns, gradients);
  });
}

int leftinv_score(const leftinv_model* model, std::int64_t rows, const double* y,
                  const double* context, std::int64_t context_rows, double* gradient) {
  return score_into(model, rows, y, context, context_rows, {gradient, nullptr, nullptr});
}

int leftinv_context_score(const leftinv_model* model, std::int64_t rows, const double* y,
                          const double* context, std::int64_t context_rows, double* gradient) {
  return score_into(model, rows, y, context, context_rows, {nullptr, gradient, nullptr});
}
