// Checks, boxes and row buffers for the routines that use a flow together with a LogDensity.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <locale>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "leftinv/inference/log_density.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

template <class T>
Index sample_size(const Network<T>& network) {
  return extents_of(network.outline().output, network.grid()).numbers();
}

// Throws unless the flow has a density of the target's size, and one context if it takes any.
template <class T>
void require_flow_for(const GivenNetwork<T>& flow, const LogDensity& target, const char* call) {
  require_task(flow.network.definition().claims, Task::log_prob, call);
  if (target.size() != sample_size(flow.network)) {
    fail(call, ": expected a log-density of ", sample_size(flow.network),
         " numbers, as the flow has, found one of ", target.size());
  }
  if (flow.network.outline().context_size > 0 && flow.context.rows != 1)
    fail(call, ": expected a flow that is given one context, found ", flow.context.rows);
}

[[noreturn]] inline void refuse_sample(const std::string& place, std::span<const double> y,
                                       const auto&... problem) {
  std::ostringstream point;
  point.imbue(std::locale::classic());
  for (std::size_t k = 0; k < std::min<std::size_t>(y.size(), 8); ++k)
    point << (k > 0 ? ", " : "") << y[k];
  fail(place, ", the sample (", point.str(), y.size() > 8 ? ", ...): " : "): ", problem...);
}

// The same density, inside an interval for each channel as well as its own box.
inline Density within(const Density& density, const std::vector<Interval>& channels) {
  std::vector<double> low;
  std::vector<double> high;
  for (Index k = 0; k < density.size(); ++k) {
    const Interval& domain = channels[k * std::ssize(channels) / density.size()];
    low.push_back(domain.low);
    high.push_back(domain.high);
  }
  return density_of(LogDensity(density).within(low, high));
}

inline std::vector<Interval> domains_of(const Space& space) {
  std::vector<Interval> domains;
  for (int i = 0; i < space.channels; ++i) domains.push_back(space.domain_of(i));
  return domains;
}

// A row-major matrix in the model's scalar type.
template <class T>
struct FlowRows {
  Index rows;
  Index columns;
  std::vector<T> numbers = std::vector<T>(rows * columns);

  static FlowRows of(const double* from, Index rows, Index columns) {
    FlowRows copy{rows, columns};
    std::transform(from, from + rows * columns, copy.numbers.data(),
                   [](double number) { return static_cast<T>(number); });
    return copy;
  }

  Samples<T> out() { return {numbers.data(), rows, columns, columns}; }
  [[nodiscard]] Samples<const T> in() const { return {numbers.data(), rows, columns, columns}; }
  [[nodiscard]] std::vector<double> widened() const { return {numbers.begin(), numbers.end()}; }
};

// Runs the tasks of a flow at its given context.
template <class T>
class FlowRoute {
 public:
  explicit FlowRoute(const GivenNetwork<T>& flow)
      : stages_{{{&flow.network}}}, manner_{flow.context}, size_(sample_size(flow.network)) {}

  [[nodiscard]] FlowRows<T> latents(Index count, Seed seed) const {
    FlowRows<T> z{count, size_};
    Route<T>(stages_, manner_).draw_latents(seed, z.out());
    return z;
  }

  // The values of a task, which are `width` numbers a row.
  [[nodiscard]] FlowRows<T> answer(Task task, const Samples<const T>& x, Index width,
                                   const Samples<T>& log_det = {}) const {
    FlowRows<T> y{x.rows, width};
    Route<T>(stages_, manner_).run(task, x, y.out(), log_det);
    return y;
  }

 private:
  std::array<Stage<T>, 1> stages_;
  Manner<T> manner_;
  Index size_;
};

// A new input of a procedure.
template <class T>
Tensor<T> input_in(Tracer& tracer, const Space& space) {
  return {tracer, tracer.input(space.channels, sites_of(space, tracer.definition().grid))};
}

}  // namespace leftinv::detail
