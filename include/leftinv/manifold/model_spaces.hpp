// Distributions on sets of a known topology. Each has the `dimension` of its set, the `size` of its
// points and sample<T>(count, seed), and serves in Base<...>.
//
// Each is the image, under `on_set`, of uniform points on some unit spheres; `lift` gives such a
// point that lands nearest to z. So a search can move freely, in vectors that are then normalised.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/language/noise.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv {
namespace detail {

// Row c Spheres + s of a free vector is coordinate c for sphere s.
template <class Shape, int Dimension, int Size, int Spheres, int Coordinates>
struct ModelSpace {
  static constexpr int dimension = Dimension;
  static constexpr int size = Size;
  static constexpr int free_size = Spheres * Coordinates;
  static constexpr Space input = Vec<Size>::space;
  static constexpr Noise noise(int /*n*/) { return {free_size, 0}; }

  // The length of each sphere's vector.
  static auto radii(const auto& u) {
    const auto squares = u * u;
    auto total = Spheres == 1 ? sum(squares) : squares.slice(0, Spheres);
    for (int c = 1; c < Coordinates && Spheres > 1; ++c)
      total = total + squares.slice(c * Spheres, Spheres);
    return sqrt(total);
  }

  static auto from_noise(auto& op, const auto& /*p*/, const auto& free) {
    const auto u = free + 1e-18;  // so that 0 has a direction too
    std::vector<int> sphere_of;
    for (int row = 0; row < free_size; ++row) sphere_of.push_back(row % Spheres);
    return Shape::on_set(op, u / radii(u).pick(sphere_of));
  }
  static auto nearest(auto& op, const auto& z) { return from_noise(op, op, Shape::lift(op, z)); }

  // By volume on the set. A point further from it than the rounding of a model explains has none.
  static auto log_density(auto& op, const auto& /*p*/, const auto& z) {
    const auto on_it = [](auto gap, auto value) {
      return if_less(1e-6, gap, -Interval::infinity, value);
    };
    return op.map(on_it, sum(square(z - nearest(op, z))), -Shape::log_volume(op, z));
  }

  template <class T = float>
  static Batch<T, Size> sample(Eigen::Index count, Seed seed) {
    if (count < 0) fail("expected a number of samples from 0, found ", count);
    Random random(seed, detail::stream_named("space"));
    Batch<T, Size> rows(count, Size);
    for (Eigen::Index i = 0; i < count; ++i) {
      const Point<double, Size> point = Shape::draw(random);
      for (int k = 0; k < Size; ++k) rows(i, k) = static_cast<T>(point[k]);
    }
    return rows;
  }
};

// sqrt(1 - squares). It is never 0, where `on_set` has no slope and a search would stay.
auto rest_of_length(auto& op, const auto& squares) {
  return op.map([](auto taken) { return sqrt(at_least(1 - taken, 1e-4)); }, squares);
}

// Of the unit sphere in R^n.
inline double log_area_of_sphere(int n) {
  double total = std::log(n % 2 == 1 ? 2 : 2 * std::numbers::pi);
  for (int k = n - 2; k > 0; k -= 2) total += std::log(2 * std::numbers::pi / k);
  return total;
}

// Pairs side by side, from all their first coordinates and then all their second ones, or back.
inline std::vector<int> interleaving(int pairs, bool back) {
  std::vector<int> rows;
  for (int i = 0; i < 2 * pairs; ++i)
    rows.push_back(back ? i % pairs * 2 + i / pairs : i % 2 * pairs + i / 2);
  return rows;
}

template <class Shape, int N>
struct UnitSphere : ModelSpace<Shape, N, N + 1, 1, N + 1> {
  static auto on_set(auto& /*op*/, const auto& u) { return u; }
  static auto lift(auto& /*op*/, const auto& z) { return z; }
  static auto log_volume(auto& op, const auto& /*z*/) {
    return op.constant(log_area_of_sphere(N + 1));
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
struct Box : detail::ModelSpace<Box<N>, N, N, N, 3> {
  static constexpr Space input = Vec<N, Interval::closed(-1, 1)>::space;
  static std::string name() { return detail::spelled("Box", N); }

  // The height of a uniform point on a sphere is uniform (Archimedes).
  static auto on_set(auto& /*op*/, const auto& u) { return u.slice(0, N); }
  static auto lift(auto& op, const auto& z) {
    return op.concat(z, detail::rest_of_length(op, z * z)).padded(3 * N);
  }
  static auto log_density(auto& op, const auto& /*p*/, const auto& z) {
    return 0 * sum(z) - op.constant(N * std::numbers::ln2);
  }

  static Point<double, N> draw(Random& random) {
    Point<double, N> point;
    for (double& entry : point) entry = 2 * random.uniform() - 1;
    return point;
  }
};

// Uniform on the unit ball of R^N.
template <int N>
  requires(N > 0)
struct Ball : detail::ModelSpace<Ball<N>, N, N, 1, N + 2> {
  static std::string name() { return detail::spelled("Ball", N); }

  // All but two coordinates of a uniform point on a sphere are uniform in the ball.
  static auto on_set(auto& /*op*/, const auto& u) { return u.slice(0, N); }
  static auto lift(auto& op, const auto& z) {
    return op.concat(z, detail::rest_of_length(op, sum(z * z))).padded(N + 2);
  }
  static auto log_density(auto& op, const auto& /*p*/, const auto& z) {
    const auto inside = [](auto square, auto value) {
      return if_less(1 + 64 * detail::epsilon_of(square), square, -Interval::infinity, value);
    };
    return op.map(inside, sum(z * z), op.constant(std::log(N) - detail::log_area_of_sphere(N)));
  }

  static Point<double, N> draw(Random& random) {
    const double radius = std::pow(random.uniform(), 1.0 / N);
    return radius * detail::draw_direction<N>(random);
  }
};

// Uniform on the unit sphere of R^(N + 1).
template <int N = 2>
  requires(N > 0)
struct Sphere : detail::UnitSphere<Sphere<N>, N> {
  static std::string name() { return detail::spelled("Sphere", N); }
  static Point<double, N + 1> draw(Random& random) { return detail::draw_direction<N + 1>(random); }
};

struct Circle : detail::UnitSphere<Circle, 1> {
  static std::string name() { return "Circle"; }
  static Point<double, 2> at(double t) { return {std::cos(t), std::sin(t)}; }
  static Point<double, 2> draw(Random& random) { return at(detail::draw_angle(random)); }
};

// Uniform on N unit circles side by side, in R^2N.
template <int N = 2>
  requires(N > 0)
struct Torus : detail::ModelSpace<Torus<N>, N, 2 * N, N, 2> {
  static std::string name() { return detail::spelled("Torus", N); }

  static auto on_set(auto& /*op*/, const auto& u) { return u.pick(detail::interleaving(N, false)); }
  static auto lift(auto& /*op*/, const auto& z) { return z.pick(detail::interleaving(N, true)); }
  static auto log_volume(auto& op, const auto& /*z*/) {
    return op.constant(N * detail::log_area_of_sphere(2));
  }

  static Point<double, 2 * N> draw(Random& random) {
    Point<double, 2 * N> point;
    for (int i = 0; i < N; ++i) point.template segment<2>(2 * i) = Circle::draw(random);
    return point;
  }
};

// Uniform in the two angles, where (t + 2 pi, p) is the point (t, -p).
struct KleinBottle : detail::ModelSpace<KleinBottle, 2, 4, 2, 2> {
  static std::string name() { return "KleinBottle"; }

  // The two circles hold t / 2 and p.
  static auto on_set(auto& op, const auto& u) {
    const auto place = [](auto c, auto cos_p, auto s, auto sin_p) {
      const auto radius = 2 + cos_p;
      return std::array{radius * (c * c - s * s), radius * (2 * c * s), sin_p * c, sin_p * s};
    };
    return of_entries(op, place, u);
  }
  static auto lift(auto& op, const auto& z) {
    const auto unplace = [](auto a, auto b, auto third, auto fourth) {
      const auto radius = sqrt(a * a + b * b + 1e-30);
      const auto c = if_less(0, a, radius + a, b);
      const auto s = if_less(0, a, b, radius - a);
      const auto length = sqrt(c * c + s * s);
      return std::array{c / length, radius - 2, s / length, (third * c + fourth * s) / length};
    };
    return of_entries(op, unplace, z);
  }
  // The area that its share of the angles covers: 4 pi^2 |dz/dt| |dz/dp|, where the last is 1.
  static auto log_volume(auto& /*op*/, const auto& z) {
    const auto speed_squared = sum(square(z.slice(0, 2))) + sum(square(z.slice(2, 2))) / 4;
    return 2 * detail::log_area_of_sphere(2) + log(speed_squared) / 2;
  }

  static Point<double, 4> at(double t, double p) {
    const double radius = 2 + std::cos(p);
    return {radius * std::cos(t), radius * std::sin(t), std::sin(p) * std::cos(t / 2),
            std::sin(p) * std::sin(t / 2)};
  }
  static Point<double, 4> draw(Random& random) {
    const double t = detail::draw_angle(random);
    return at(t, detail::draw_angle(random));
  }

 private:
  template <class Tensor>
  static Tensor of_entries(auto& op, auto function, const Tensor& v) {
    const auto [a, b, c, d] =
        op.map(function, v.slice(0, 1), v.slice(1, 1), v.slice(2, 1), v.slice(3, 1));
    return op.concat(op.concat(a, b), op.concat(c, d));
  }
};

}  // namespace latent
}  // namespace leftinv
