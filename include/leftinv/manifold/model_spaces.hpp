// Distributions on sets of a known topology, to be sent through an injective model. Each has the
// `dimension` of its set, the `size` of its points, and sample<T>(count, seed).
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/random.hpp"

namespace leftinv {
namespace detail {

template <class Shape, int Dimension, int Size>
struct ModelSpace {
  static constexpr int dimension = Dimension;
  static constexpr int size = Size;

  template <class T = float>
  static Batch<T, Size> sample(Eigen::Index count, Seed seed) {
    if (count < 0) fail("expected a number of samples from 0, found ", count);
    Random random(seed, 0x7370616365);
    Batch<T, Size> rows(count, Size);
    for (Eigen::Index i = 0; i < count; ++i) {
      const Point<double, Size> point = Shape::draw(random);
      for (int k = 0; k < Size; ++k) rows(i, k) = static_cast<T>(point[k]);
    }
    return rows;
  }
};

inline double draw_angle(Random& random) { return 2 * std::numbers::pi * random.uniform(); }

template <int N>
Point<double, N> draw_direction(Random& random) {
  Point<double, N> point;
  for (double& entry : point) entry = random.normal();
  return point.normalized();
}

}  // namespace detail

namespace latent {

// Uniform on [-1, 1]^N.
template <int N>
  requires(N > 0)
struct Box : detail::ModelSpace<Box<N>, N, N> {
  static Point<double, N> draw(Random& random) {
    Point<double, N> point;
    for (double& entry : point) entry = 2 * random.uniform() - 1;
    return point;
  }
};

// Uniform on the unit ball of R^N.
template <int N>
  requires(N > 0)
struct Ball : detail::ModelSpace<Ball<N>, N, N> {
  static Point<double, N> draw(Random& random) {
    const double radius = std::pow(random.uniform(), 1.0 / N);
    return radius * detail::draw_direction<N>(random);
  }
};

// Uniform on the unit sphere of R^(N + 1).
template <int N = 2>
  requires(N > 0)
struct Sphere : detail::ModelSpace<Sphere<N>, N, N + 1> {
  static Point<double, N + 1> draw(Random& random) { return detail::draw_direction<N + 1>(random); }
};

struct Circle : detail::ModelSpace<Circle, 1, 2> {
  static Point<double, 2> at(double t) { return {std::cos(t), std::sin(t)}; }
  static Point<double, 2> draw(Random& random) { return at(detail::draw_angle(random)); }
};

// Uniform on N unit circles side by side, in R^2N.
template <int N = 2>
  requires(N > 0)
struct Torus : detail::ModelSpace<Torus<N>, N, 2 * N> {
  static Point<double, 2 * N> draw(Random& random) {
    Point<double, 2 * N> point;
    for (int i = 0; i < N; ++i) point.template segment<2>(2 * i) = Circle::draw(random);
    return point;
  }
};

// Uniform in the two angles, where (t + 2 pi, p) is the point (t, -p).
struct KleinBottle : detail::ModelSpace<KleinBottle, 2, 4> {
  static Point<double, 4> at(double t, double p) {
    const double radius = 2 + std::cos(p);
    return {radius * std::cos(t), radius * std::sin(t), std::sin(p) * std::cos(t / 2),
            std::sin(p) * std::sin(t / 2)};
  }
  static Point<double, 4> draw(Random& random) {
    const double t = detail::draw_angle(random);
    return at(t, detail::draw_angle(random));
  }
};

}  // namespace latent
}  // namespace leftinv
