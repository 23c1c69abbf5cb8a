// A loss is called as loss(net, x) or loss(net, x, y) on symbolic tensors, and returns one number
// for each sample. It may say in which space its data lie.
#pragma once

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/runtime/training/loss_text.hpp"

namespace leftinv {

// -ln p(x)
struct Likelihood {
  static constexpr Side data = Side::output;
  auto operator()(auto& net, const auto& x) const { return -net.log_prob(x); }
};

// The mean of (f(f^-1(x)) - x)^2.
struct Reconstruction {
  static constexpr Side data = Side::output;
  auto operator()(auto& net, const auto& x) const { return mean(square(net(net.inverse(x)) - x)); }
};

// The mean of (f(x) - y)^2.
struct SquaredError {
  static constexpr Side data = Side::input;
  static constexpr Side targets = Side::output;
  auto operator()(auto& net, const auto& x, const auto& y) const {
    return mean(square(net(x) - y));
  }
};

namespace detail {

// |found - truth| / |truth|. The tiny term keeps the slope finite at a perfect fit.
auto relative_distance(const auto& found, const auto& truth) {
  return sqrt(sum(square(found - truth)) / sum(square(truth)) + 1e-30);
}

}  // namespace detail

// |f(x) - y| / |y|, which has no units. No row of y may be all zero.
struct RelativeError {
  static constexpr Side data = Side::input;
  static constexpr Side targets = Side::output;
  auto operator()(auto& net, const auto& x, const auto& y) const {
    return detail::relative_distance(net(x), y);
  }
};

// |f(x) - y| / |y| + inverse_weight |f^-1(y) - x| / |x|. No row of x or y may be all zero.
struct BothDirections {
  static constexpr Side data = Side::input;
  static constexpr Side targets = Side::output;
  double inverse_weight = 1;

  auto operator()(auto& net, const auto& x, const auto& y) const {
    if (!detail::is_finite(inverse_weight) || inverse_weight < 0) {
      detail::fail("BothDirections, inverse_weight: expected a finite number from 0, found ",
                   inverse_weight);
    }
    return detail::relative_distance(net(x), y) +
           inverse_weight * detail::relative_distance(net.inverse(y), x);
  }
};

// ln q(y) - log_target(y) at samples y of the flow q. Its mean is KL(q || target) - ln Z.
template <class LogTarget>
struct ReverseKl {
  static constexpr Side data = Side::noise;
  LogTarget log_target;

  auto operator()(auto& net, const auto& noise) const {
    const auto z = net.latent(noise);
    const auto [y, log_det] = net.forward_with_log_det(z);
    return net.base_log_prob(z) - log_det - log_target(y);
  }
};

template <class LogTarget>
ReverseKl(LogTarget) -> ReverseKl<LogTarget>;

}  // namespace leftinv
