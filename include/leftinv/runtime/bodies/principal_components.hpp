// The bodies of runtime/principal_components.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/runtime/principal_components.hpp"
#include "leftinv/runtime/scatter.hpp"
#include "leftinv/runtime/training/data_checks.hpp"
#include "leftinv/runtime/training/standardising.hpp"

namespace leftinv::detail {

// Row i holds, after its diagonal, the reflector i of a Q whose first columns are these orthonormal
// rows, up to sign. If there are fewer than n, Q completes them.
inline Numbers<double> reflectors_of(Numbers<double> rows, Index known, Index n, Index m) {
  rows.resize(std::min(known, n) * m);
  rows.resize(n * m);
  for (Index k = 0; k < n; ++k) {
    const std::span v(&rows[k * m + k], m - k);
    const auto along = [&](const double* other) {
      return std::inner_product(v.begin(), v.end(), other, 0.0);
    };
    if (k >= known) v[0] = 1;
    const double head = v[0] + std::copysign(std::sqrt(along(v.data())), v[0]);
    for (double& entry : v) entry /= head;
    v[0] = 1;
    const double square = along(v.data());
    for (Index j = k + 1; j < std::min(known, n); ++j) {
      double* const later = &rows[j * m + k];
      add_to(later, v.data(), static_cast<int>(m - k), -2 * along(later) / square);
    }
  }
  return rows;
}

// values_of(part) gives a row for each sample of a part of the selection. Each of its sites counts
// as a sample of the channels.
template <class T>
Components components_at(const LayerOutline& layer, const Selection<T>& rows,
                         const auto& values_of) {
  constexpr Index spare = 32;  // components, which make the leading ones more accurate
  const Index channels = layer.output.channels;
  constexpr Index most_numbers = 1 << 21;  // in one part
  const Index most = std::clamp<Index>(most_numbers / channels, 1, 256);
  Scatter scatter(channels, layer.input.channels + spare);
  for (Index first = 0; first < rows.size(); first += most) {
    const Selection<T> part = rows.part(first, std::min(most, rows.size() - first));
    const std::vector<T> values = values_of(part);
    const Index sites = std::ssize(values) / part.size() / channels;
    for (Index row = 0; row < part.size() * sites; ++row) {
      const T* const start = &values[row / sites * channels * sites + row % sites];
      scatter.add([&](Index i) { return start[i * sites]; }, std::abs(part.weight(row / sites)));
    }
  }
  return std::move(scatter).components();
}

// Gives a Linear under a demand the mean and the leading principal components of its outputs.
template <class T>
void start_linear(const Network<T>& network, const LayerOutline& layer, Components found,
                  T* stored) {
  const auto fill = [&](const char* name, const auto& entry) {
    const NamedBlock& block = network.block(layer.path + name);
    for (int i = 0; i < block.size(); ++i) stored[block.offset + i] = static_cast<T>(entry(i));
  };
  const Numbers<double> reflectors =
      reflectors_of(std::move(found.axes), std::ssize(found.variances), layer.input.channels,
                    layer.output.channels);
  fill(".reflectors", [&](int i) { return reflectors[i]; });
  fill(".bias", [&](int i) { return found.mean[i]; });
  for (const char* name : {".triangles", ".tail"}) fill(name, [](int /*i*/) { return 0; });
}

template <class T>
LEFTINV_SETUP void start_tall_linears(Network<T>& network, const TrainingData<T>& data) {
  const auto record = [](Tracer& tracer, Handle x, Handle /*targets*/) {
    const Handle latent = tracer.ask(Task::inverse, x).first;
    return tracer.call("sum", {&latent, 1}, {}, {});
  };
  const LossText inverse{record, Side::output};
  const Outline& outline = network.outline();
  Batches<T> batches(data, {});
  LossRunner<T> runner(network, inverse, widths_of(batches.columns()), batches.batch(),
                       {.parameters = false});
  const std::vector<Visit>& visits = runner.code().visits;
  std::size_t end = visits.size();
  while (end > 0 && !is_tall_linear(outline.layers[visits[end - 1].layer])) --end;
  if (end == 0) fail("principal components: expected a tall Linear under a demand, found none");

  Numbers<T> stored = network.padded();
  runner.reset(stored.data());
  const Selection<T> opening = batches.opening();
  check_resolution(inverse, runner.code(), opening);
  check_support(runner, batches.training(), "");
  const std::vector<bool> frozen(outline.blocks.size());
  Standardiser<T> standardiser(outline, runner, frozen, stored.data());
  standardiser.set_context(batches.training());
  for (std::size_t visit = 0; visit < end; ++visit) {
    standardiser.set_visited(visit, opening);
    const LayerOutline& layer = outline.layers[visits[visit].layer];
    if (!is_tall_linear(layer)) continue;
    const auto reaching = [&](const Selection<T>& part) { return runner.probe(visit, part); };
    start_linear(network, layer, components_at(layer, batches.training(), reaching), stored.data());
    runner.reset(stored.data());
  }
  network.store({stored.data(), outline.numbers}, "principal components");
}

template <class T>
LEFTINV_SETUP void start_at_codes(Network<T>& network, const LayerOutline& last,
                                  const TrainingData<T>& codes) {
  if (last.start != Start::at_principal_components || last.output.kind != Space::Kind::vec) return;
  const Batches<T> batches(codes, {});
  const auto rows_of = [](const Selection<T>& part) {
    const Held<T> rows = gathered(part)[x_column];
    return std::vector<T>(rows.data, rows.data + rows.rows * rows.columns);
  };
  Numbers<T> stored = network.padded();
  start_linear(network, last, components_at(last, batches.training(), rows_of), stored.data());
  network.store({stored.data(), network.outline().numbers}, "principal components");
}

}  // namespace leftinv::detail
