// A prior in whitened coordinates: the field is g(z), and the latents z are standard normal.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/physics/map.hpp"
#include "leftinv/inverse_problems/physics/product.hpp"
#include "leftinv/inverse_problems/sensor.hpp"
#include "leftinv/inverse_problems/statistics.hpp"

namespace leftinv::detail {

// G is the Jacobian of g. Threads may use it at once.
class FieldGenerator {
 public:
  using Vector = Eigen::VectorXd;

  virtual ~FieldGenerator() = default;
  [[nodiscard]] virtual Index latents() const = 0;
  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual bool is_affine() const = 0;
  [[nodiscard]] virtual Vector field(const Vector& z) const = 0;
  [[nodiscard]] virtual Vector pushed(const Vector& z, const Vector& v) const = 0;  // G v
  [[nodiscard]] virtual Vector pulled(const Vector& z, const Vector& w) const = 0;  // G'w

  // The sum of (G v)^2 over the rows v, entry by entry.
  [[nodiscard]] virtual Vector variances_along(const Vector& z, const Batch<double>& rows) const {
    Vector sum = Vector::Zero(size());
    for (Index k = 0; k < rows.rows(); ++k) sum += pushed(z, rows.row(k)).cwiseAbs2();
    return sum;
  }

  // The diagonal of GG'.
  [[nodiscard]] virtual Vector variances(const Vector& z) const {
    Vector sum = Vector::Zero(size());
    for (Index k = 0; k < latents(); ++k) sum += pushed(z, Vector::Unit(latents(), k)).cwiseAbs2();
    return sum;
  }
};

// g(z) = mean + U'z_1 + sqrt(d) z_2. A node whose d is only rounding has no latent in z_2.
class NormalGenerator final : public FieldGenerator {
 public:
  NormalGenerator(Vector mean, Covariance c)
      : mean_(std::move(mean)), c_(std::move(c)), variances_(c_.diagonal()) {
    const double least = 1e-16 * variances_.maxCoeff();
    for (Index i = 0; i < mean_.size(); ++i) {
      const double own = c_.diagonal_part()[i];
      if (own > 1e-8 * variances_[i] + least) {
        own_.emplace_back(i, std::sqrt(own));
      } else {
        variances_[i] -= own;
      }
    }
  }

  [[nodiscard]] Index latents() const override { return c_.rank() + std::ssize(own_); }
  [[nodiscard]] Index size() const override { return mean_.size(); }
  [[nodiscard]] bool is_affine() const override { return true; }
  [[nodiscard]] Vector field(const Vector& z) const override { return mean_ + pushed(z, z); }

  [[nodiscard]] Vector pushed(const Vector& /*z*/, const Vector& v) const override {
    Vector x = combined_rows(c_.factor(), v.head(c_.rank()));
    add_own(v.data(), x.data());
    return x;
  }

  [[nodiscard]] Vector pulled(const Vector& /*z*/, const Vector& w) const override {
    Vector v(latents());
    v.head(c_.rank()) = row_products(c_.factor(), w);
    Index k = c_.rank();
    for (const auto& [node, deviation] : own_) v[k++] = deviation * w[node];
    return v;
  }

  [[nodiscard]] Vector variances_along(const Vector& z, const Batch<double>& rows) const override {
    if (c_.rank() == 0 || rows.rows() < 16) return FieldGenerator::variances_along(z, rows);
    constexpr Index most = 128;
    Vector sum = Vector::Zero(size());
    for (Index first = 0; first < rows.rows(); first += most) {
      const Index count = std::min(most, rows.rows() - first);
      Batch<double> x = product_of<double>(rows.block(first, 0, count, c_.rank()), c_.factor());
      for (Index k = 0; k < count; ++k) {
        add_own(&rows(first + k, 0), &x(k, 0));
        sum += x.row(k).cwiseAbs2();
      }
    }
    return sum;
  }

  [[nodiscard]] Vector variances(const Vector& /*z*/) const override { return variances_; }

 private:
  void add_own(const double* v, double* x) const {
    Index k = c_.rank();
    for (const auto& [node, deviation] : own_) x[node] += deviation * v[k++];
  }

  Vector mean_;
  Covariance c_;
  Vector variances_;
  std::vector<std::pair<Index, double>> own_;
};

class FlowGenerator final : public FieldGenerator {
 public:
  template <IsModelOrGiven M>
  explicit FlowGenerator(const M& flow) : map_(flow) {
    require_normal_base(given_network(flow));
  }

  [[nodiscard]] Index latents() const override { return map_.input.size(); }
  [[nodiscard]] Index size() const override { return map_.outputs(); }
  [[nodiscard]] bool is_affine() const override { return false; }
  [[nodiscard]] Vector field(const Vector& z) const override { return map_.apply(z); }
  [[nodiscard]] Vector pushed(const Vector& z, const Vector& v) const override {
    return map_.derivative(z, v);
  }
  [[nodiscard]] Vector pulled(const Vector& z, const Vector& w) const override {
    return map_.adjoint(z, w);
  }

 private:
  // A file does not give the type of its base, so its density is compared with the normal one.
  template <class T>
  void require_normal_base(const GivenNetwork<T>& flow) const {
    const Space& space = flow.network.outline().input;
    if (!space.is_whole())
      fail("FieldPrior: expected a flow that takes all real numbers, found ", to_string(space));
    if (!flow.network.definition().claims.no_base.empty()) return;
    const auto text = [](Tracer& tracer, const Tensor<T>& z) -> Tensor<T> {
      return {tracer, tracer.ask(Task::base_log_prob, z.handle()).first};
    };
    const TracedMap<T> base(flow, space.channels, map_.input.size() / space.channels, text);
    Random random(Seed{}, stream_named("base"));
    const Vector z = white_noise(latents(), 2, random);
    const double found = base.apply(0 * z)[0] - base.apply(z)[0];
    if (std::abs(found - z.squaredNorm() / 2) <= 1e-3 * (1 + z.squaredNorm())) return;
    fail("FieldPrior: expected a flow with the standard normal base, found another base");
  }

  measurement::Map<> map_;
};

}  // namespace leftinv::detail
