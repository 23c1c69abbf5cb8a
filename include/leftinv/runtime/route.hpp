// Runs a task through one or more networks. Between two of them lie only the rows of one tile.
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

template <class T>
struct Stage {
  const Network<T>* network = nullptr;
  bool inverted = false;

  [[nodiscard]] const Space& space(bool of_output) const {
    return of_output != inverted ? network->outline().output : network->outline().input;
  }
  [[nodiscard]] Extents extents(bool of_output) const {
    return extents_of(space(of_output), network->grid());
  }
};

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

  [[nodiscard]] Extents input() const { return stages_.front().extents(false); }
  [[nodiscard]] Extents output() const { return stages_.back().extents(true); }

  [[nodiscard]] const Space& space(bool of_output) const {
    return (of_output ? stages_.back() : stages_.front()).space(of_output);
  }

  [[nodiscard]] std::size_t workspace_size() const;

  void run(Task task, const Samples<const T>& input, const Samples<T>& first,
           const Samples<T>& second = {}) const;

  // Fills z with samples of the first network's base.
  void draw_latents(Seed seed, const Samples<T>& z) const;

  // For x = inverse(y). `tolerance` is relative to 1 plus the size of x.
  [[nodiscard]] InverseChecks check_inverse(const Samples<const T>& y, const Samples<const T>& x,
                                            bool onto, double tolerance) const;

  // By forward mode; each call prepares its programs. Results have no gaps between their rows.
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
  static Task turned(Task task, bool inverted);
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
