// The bodies of runtime/principal_components.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "leftinv/runtime/factorisations.hpp"
#include "leftinv/runtime/moments.hpp"
#include "leftinv/runtime/principal_components.hpp"
#include "leftinv/runtime/training/data_checks.hpp"
#include "leftinv/runtime/training/standardising.hpp"

namespace leftinv::detail {

// Row i holds, after its diagonal, the reflector i of a Q whose first columns are the n leading
// eigenvectors, up to sign.
inline std::vector<double> leading_reflectors(const Moments& moments, Index n) {
  const Index m = moments.size();
  std::vector<double> vectors(m * m);
  for (Index k = 0; k < m * m; ++k) vectors[k] = moments.covariance(k / m, k % m);
  std::vector<double> values(m);
  if (!factorisations().symmetric_eigen(m, vectors.data(), values.data(), true))
    fail("principal components: expected finite values at the layer, found others");
  std::vector<double> rows(n * m);
  for (Index k = 0; k < n; ++k) std::copy_n(&vectors[(m - 1 - k) * m], m, &rows[k * m]);
  for (Index k = 0; k < n; ++k) {
    const std::span v(&rows[k * m + k], m - k);
    const auto along = [&](const double* other) {
      return std::inner_product(v.begin(), v.end(), other, 0.0);
    };
    const double head = v[0] + std::copysign(std::sqrt(along(v.data())), v[0]);
    for (double& entry : v) entry /= head;
    v[0] = 1;
    const double square = along(v.data());
    for (Index j = k + 1; j < n; ++j) {
      double* const later = &rows[j * m + k];
      add_to(later, v.data(), static_cast<int>(m - k), -2 * along(later) / square);
    }
  }
  return rows;
}

// values_of(part) gives a row for each sample of a part of the selection. Each of its sites counts
// as a sample of the channels.
template <class T>
Moments moments_of(const Selection<T>& rows, Index channels, const auto& values_of) {
  constexpr Index most = 256;
  Moments moments;
  for (Index first = 0; first < rows.size(); first += most) {
    const Selection<T> part = rows.part(first, std::min(most, rows.size() - first));
    const std::vector<T> values = values_of(part);
    const Index sites = std::ssize(values) / part.size() / channels;
    std::vector<T> by_site(values.size());
    std::vector<double> weights(part.size() * sites);
    for (Index row = 0; row < std::ssize(weights); ++row) {
      weights[row] = std::abs(part.weight(row / sites));
      for (Index i = 0; i < channels; ++i)
        by_site[row * channels + i] = values[(row / sites * channels + i) * sites + row % sites];
    }
    moments.add<T>({by_site.data(), std::ssize(weights), channels, channels}, weights);
  }
  return moments;
}

// Gives a Linear under a demand the mean and the leading principal components of its outputs.
template <class T>
void start_linear(const Network<T>& network, const LayerOutline& layer, const Moments& moments,
                  T* stored) {
  const auto fill = [&](const char* name, const auto& entry) {
    const NamedBlock& block = network.block(layer.path + name);
    for (int i = 0; i < block.size(); ++i) stored[block.offset + i] = static_cast<T>(entry(i));
  };
  const std::vector<double> reflectors = leading_reflectors(moments, layer.input.channels);
  fill(".reflectors", [&](int i) { return reflectors[i]; });
  fill(".bias", [&](int i) { return moments.mean(i); });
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
    start_linear(network, layer, moments_of(batches.training(), layer.output.channels, reaching),
                 stored.data());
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
  start_linear(network, last, moments_of(batches.training(), last.output.channels, rows_of),
               stored.data());
  network.store({stored.data(), network.outline().numbers}, "principal components");
}

}  // namespace leftinv::detail
