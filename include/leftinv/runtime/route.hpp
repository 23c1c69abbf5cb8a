// Runs a task through one network, or through a composition of several. A composition takes one
// tile of rows at a time, so the values between two networks need little memory.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/runtime/extents.hpp"
#include "leftinv/runtime/inverse_checks.hpp"
#include "leftinv/runtime/manner.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv::detail {

// One network of a route, which may run backwards. "Input" and "output" are those of the stage.
template <class T>
struct Stage {
  const Network<T>* network = nullptr;
  bool inverted = false;

  [[nodiscard]] const Space& input_space() const {
    return inverted ? network->outline().output : network->outline().input;
  }
  [[nodiscard]] const Space& output_space() const {
    return inverted ? network->outline().input : network->outline().output;
  }
  [[nodiscard]] Extents input() const { return extents_of(input_space(), network->grid()); }
  [[nodiscard]] Extents output() const { return extents_of(output_space(), network->grid()); }

  // What to ask of the network in order to get `task` from the stage.
  [[nodiscard]] Task network_task(Task task) const {
    return inverted ? with_directions_swapped(task) : task;
  }
};

// The first `normals` columns are standard normal, and the others are uniform on (0, 1).
template <class T>
void draw_noise(const Samples<T>& noise, Index normals, Random& random) {
  for (Index row = 0; row < noise.rows; ++row) {
    for (Index i = 0; i < noise.columns; ++i)
      noise(row, i) = i < normals ? static_cast<T>(random.normal()) : random.uniform<T>();
  }
}

template <class T>
double default_tolerance() {
  return std::sqrt(std::numeric_limits<T>::epsilon());
}

template <class T>
class Route {
 public:
  Route(std::span<const Stage<T>> stages, const Manner<T>& manner)
      : stages_(stages), manner_(manner) {
    if (stages.size() > 1) require_one_grid();
  }

  [[nodiscard]] Extents input() const { return stages_.front().input(); }
  [[nodiscard]] Extents output() const { return stages_.back().output(); }

  [[nodiscard]] const Space& input_space() const { return stages_.front().input_space(); }
  [[nodiscard]] const Space& output_space() const { return stages_.back().output_space(); }

  [[nodiscard]] std::size_t workspace_size() const;

  // `first` gets the values, or the log-density. `second` gets the log-det, if the task has one.
  void run(Task task, const Samples<const T>& input, const Samples<T>& first,
           const Samples<T>& second = {}) const;

  // Fills z with samples of the first network's base.
  void draw_latents(Seed seed, const Samples<T>& z) const;

  // For x = inverse(y). `onto` says that the route is proved to reach every y of its output space.
  // `tolerance` is relative to 1 plus the size of x.
  [[nodiscard]] InverseChecks check_inverse(const Samples<const T>& y, const Samples<const T>& x,
                                            bool onto, double tolerance) const;

  // The next three use forward mode, and each call prepares its programs. Their results have no
  // gaps between the rows.
  //
  // Row i is J v_i at x_i.
  void push_forward(const Samples<const T>& x, const Samples<const T>& v, T* out) const;
  // The columns of the Jacobian at one point, as rows.
  void jacobian_columns(const Samples<const T>& x, T* out) const;
  // ln det(J'J) / 2 at each row.
  void log_volume(const Samples<const T>& x, T* out) const;

 private:
  static constexpr Index tile = 64;

  void require_one_grid() const;
  [[nodiscard]] std::size_t scratch() const;
  [[nodiscard]] Index widest() const;
  void run_on_threads(Task task, const Traffic<T>& traffic) const;
  void run_here(Task task, const Traffic<T>& traffic, ScratchMemory<T>* workspace) const;
  void run_through(Task task, const Traffic<T>& traffic, T* memory) const;
  void keep_to_stage(const Space& space, const Samples<T>& values, T* total) const;
  void keep_to_support(const Samples<const T>& y, const Samples<T>& log_prob) const;

  std::span<const Stage<T>> stages_;
  const Manner<T>& manner_;
};

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/route.hpp"
#endif
