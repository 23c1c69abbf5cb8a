// Permeabilities a and pressures p of Darcy's flow, -div(a grad p) = f on the unit square with p =
// 0 on its edge, at the nodes (i, j) / side.
#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <leftinv/base/batch.hpp>
#include <leftinv/base/random.hpp>
#include <leftinv/io/npy.hpp>
#include <numbers>
#include <stdexcept>
#include <string>

namespace examples {

struct Flows {
  leftinv::Batch<float> permeability;  // 0 where it is low and 1 where it is high
  leftinv::Batch<float> pressure;
};

inline leftinv::Batch<float> read_squares(const std::filesystem::path& path, std::size_t side) {
  const auto array = leftinv::read_npy<float>(path);
  if (array.shape.size() != 3 || array.shape[0] == 0 || array.shape[1] != side ||
      array.shape[2] != side) {
    const std::string size = std::to_string(side);
    std::string found;
    for (const std::size_t extent : array.shape)
      found += (found.empty() ? "" : " x ") + std::to_string(extent);
    throw std::runtime_error(path.string() + ": expected samples x " + size + " x " + size +
                             ", found " + found);
  }
  return Eigen::Map<const leftinv::Batch<float>>(array.values.data(),
                                                 static_cast<Eigen::Index>(array.shape[0]),
                                                 static_cast<Eigen::Index>(side * side));
}

// The files PART_SIDE_permeability.npy and PART_SIDE_pressure.npy.
inline Flows read_flows(const std::filesystem::path& folder, const std::string& part, int side) {
  const std::string stem = (folder / (part + "_" + std::to_string(side))).string();
  Flows flows{read_squares(stem + "_permeability.npy", side),
              read_squares(stem + "_pressure.npy", side)};
  if (flows.pressure.rows() != flows.permeability.rows()) {
    throw std::runtime_error(stem + "_pressure.npy: expected " +
                             std::to_string(flows.permeability.rows()) + " samples, found " +
                             std::to_string(flows.pressure.rows()));
  }
  return flows;
}

// Five-point differences, by over-relaxation. Index `side` wraps to the edge at index 0.
inline void relax(const float* high, float* p, int side) {
  const auto a = [&](int at) { return 1 + 3 * high[at]; };
  const float source = 25.0F / static_cast<float>(side * side);
  for (int sweep = 0; sweep < 6 * side; ++sweep) {
    for (int at = side; at < side * side; ++at) {
      if (at % side == 0) continue;
      float inflow = source;
      float total = 0;
      for (const int next : {at - 1, at + 1, at - side, at + side}) {
        const float conductance = (a(at) + a(next % (side * side))) / 2;
        inflow += conductance * p[next % (side * side)];
        total += conductance;
      }
      p[at] += 1.7F * (inflow / total - p[at]);
    }
  }
}

// The permeability is high where a random sum of waves is positive.
inline Flows random_flows(int count, int side, leftinv::Seed seed) {
  Flows flows{leftinv::Batch<float>::Zero(count, side * side),
              leftinv::Batch<float>::Zero(count, side * side)};
  leftinv::Random random(seed);
  for (int row = 0; row < count; ++row) {
    float* const level = &flows.permeability(row, 0);
    for (int wave = 0; wave < 6; ++wave) {
      const double across = 4 * random.normal() / side;
      const double down = 4 * random.normal() / side;
      const double phase = 2 * std::numbers::pi * random.uniform();
      for (int i = 0; i < side; ++i) {
        for (int j = 0; j < side; ++j)
          level[i * side + j] += static_cast<float>(std::cos(down * i + across * j + phase));
      }
    }
    for (int at = 0; at < side * side; ++at) level[at] = level[at] > 0 ? 1 : 0;
    relax(level, &flows.pressure(row, 0), side);
  }
  return flows;
}

}  // namespace examples
