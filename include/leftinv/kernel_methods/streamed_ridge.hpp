// Ridge regression on features that are computed a band at a time, by threads and processes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <utility>

#include "leftinv/kernel_methods/bands.hpp"
#include "leftinv/kernel_methods/feature_rows.hpp"
#include "leftinv/kernel_methods/feature_sums.hpp"

namespace leftinv::detail {

struct FeatureBand {
  RowMatrix features;
  RowMatrix targets;
};

struct FeatureSource {
  Eigen::Index rows;
  Eigen::Index features;
  Eigen::Index outputs;
  double precision;  // of the type in which the features are computed
  std::function<FeatureBand(Eigen::Index top, Eigen::Index rows)> band;
};

// Adds this process's share of the rows to FeatureSums or FeatureRows.
void add_share(auto& total, const FeatureSource& source, const FeatureRidgeOptions& options) {
  const Cluster* const cluster = options.cluster;
  const auto [first, end] = cluster == nullptr
                                ? share_of(source.rows, 0, 1)
                                : share_of(source.rows, cluster->rank(), cluster->size());
  const auto add = [&](auto& sums, Eigen::Index top, Eigen::Index rows) {
    const FeatureBand band = source.band(top, rows);
    sums.add(band.features, band.targets,
             options.weights.empty() ? PerSample() : options.weights.part(top, rows, 1));
  };
  try {
    sum_over_bands(total, first, end, 512, options.threads, add);
  } catch (...) {
    if (cluster != nullptr) total.abandon(*cluster);
    throw;
  }
}

inline LinearReadout least_norm_readout(const FeatureSource& source,
                                        const FeatureRidgeOptions& options, std::size_t max_bytes) {
  const Eigen::Index width = source.features + source.outputs;
  require_room(std::min(source.rows, width), width, {.max_bytes = max_bytes}, "feature_ridge",
               "Use fewer features");
  Eigen::Index first = 0;
  while (options.weights.at(first, 1) == 0) ++first;
  const FeatureBand row = source.band(first, 1);
  Eigen::RowVectorXd origin(width);
  origin << row.features, row.targets;
  FeatureRows rows(source.features, origin, options.intercept);
  add_share(rows, source, options);
  const double rounding = rounding_floor(std::min(source.rows, source.features));
  return rows.solve(options.cluster, std::max(rounding, 64 * source.precision));
}

inline LinearReadout streamed_ridge(const FeatureSource& source,
                                    const FeatureRidgeOptions& options) {
  options.weights.require_weights(source.rows, "feature_ridge");
  const std::size_t max_bytes = options.max_bytes / thread_count(options.threads);
  if (options.alpha == 0 && options.relative_alpha == 0)
    return least_norm_readout(source, options, max_bytes);
  FeatureSums sums(source.features, source.outputs, max_bytes);
  add_share(sums, source, options);
  return sums.solve({.alpha = options.alpha,
                     .relative_alpha = options.relative_alpha,
                     .intercept = options.intercept,
                     .cluster = options.cluster});
}

}  // namespace leftinv::detail
