// The answers of `certify`. They cannot be edited, and a layer's certificate keeps the weights it
// is about, so a proof cannot be used with other numbers.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <utility>

#include "leftinv/certify/options.hpp"
#include "leftinv/certify/rational.hpp"
#include "leftinv/exact/search.hpp"
#include "leftinv/formula/facts.hpp"

namespace leftinv {
namespace detail::exact {

struct LayerCertifier;

struct Finding {
  Fact fact;
  PointPair<BigInteger> collision{};
};

}  // namespace detail::exact

// Whether a map is injective on a domain, over the real numbers.
class Certificate {
 public:
  Certificate(const detail::exact::Finding& finding, InputDomain domain, std::int64_t nodes)
      : fact_(finding.fact), domain_(std::move(domain)), nodes_(nodes) {
    if (!fact_.refuted()) return;
    collision_ = Collision{detail::exact::to_rational_point(finding.collision.first),
                           detail::exact::to_rational_point(finding.collision.second)};
  }

  [[nodiscard]] Verdict verdict() const { return fact_.verdict; }
  [[nodiscard]] bool proved() const { return fact_.proved(); }
  [[nodiscard]] bool refuted() const { return fact_.refuted(); }
  [[nodiscard]] const char* reason() const { return fact_.reason; }
  [[nodiscard]] const InputDomain& domain() const { return domain_; }
  [[nodiscard]] std::int64_t nodes() const { return nodes_; }

  // Present exactly when refuted. Both points lie in the domain.
  [[nodiscard]] const std::optional<Collision>& collision() const { return collision_; }

 private:
  Fact fact_;
  InputDomain domain_;
  std::int64_t nodes_;
  std::optional<Collision> collision_;
};

// The certificate of relu(Wx + b).
class LayerCertificate : public Certificate {
 public:
  [[nodiscard]] const Eigen::MatrixXd& weights() const { return weights_; }
  [[nodiscard]] const Eigen::VectorXd& bias() const { return bias_; }

 private:
  friend struct detail::exact::LayerCertifier;

  LayerCertificate(Certificate answer, Eigen::MatrixXd W, Eigen::VectorXd b)
      : Certificate(std::move(answer)), weights_(std::move(W)), bias_(std::move(b)) {}

  Eigen::MatrixXd weights_;
  Eigen::VectorXd bias_;
};

}  // namespace leftinv
