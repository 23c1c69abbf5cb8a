// A prior as a sum of terms: learned ones, total variation, and bounds on the values.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/report.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv {
namespace detail {

// A learned prior at work on one row, whose noise level falls from call to call. It may keep state.
class Denoiser {
 public:
  virtual ~Denoiser() = default;
  // The best guess of x, where v is x plus white normal noise of this deviation.
  virtual Eigen::VectorXd denoised(const Eigen::VectorXd& v, double level, Random& random) = 0;
  // The latents of an answer.
  virtual RootMeanSquare latents(const Eigen::VectorXd& x, Random& random) = 0;
};

// All that the solver of sums knows of a learned prior. It owns what it needs.
struct Learned {
  // It throws if the prior does not serve that space. Threads may call it at once.
  std::function<std::unique_ptr<Denoiser>(const Space&)> denoiser;
  double centre = 0;  // the mean value of the training data
  double range = 1;   // the extent of their values, of which noise levels are shares
  double weight = 0.3;
};

}  // namespace detail

// weight * the sum over pixels of the length of the forward differences
struct TotalVariation {
  double weight = 0;  // 0 leaves it to `tune`
};

// Every value lies from `low` to `high`.
struct ValuesWithin {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

struct NonNegative {};

struct PriorSum {
  std::vector<detail::Learned> learned = {};
  std::optional<TotalVariation> variation = {};
  ValuesWithin bounds = {};
  // Learned terms are asked at `levels` noise levels, which fall to this share of their range.
  double finest = 0.004;
  int levels = 100;
};

// Each kind of prior has an overload, which makes it a summand.
inline PriorSum as_sum(PriorSum sum) { return sum; }
inline PriorSum as_sum(const TotalVariation& variation) { return {.variation = variation}; }
inline PriorSum as_sum(const ValuesWithin& bounds) { return {.bounds = bounds}; }
inline PriorSum as_sum(const NonNegative& /*prior*/) { return {.bounds = {.low = 0}}; }

namespace detail {

template <class P>
concept IsSummand = requires(const P& prior) {
  { as_sum(prior) } -> std::same_as<PriorSum>;
};

}  // namespace detail

// The noise levels are those of the first summand that has a learned term.
template <detail::IsSummand A, detail::IsSummand B>
PriorSum operator+(const A& a, const B& b) {
  PriorSum sum = as_sum(a);
  const PriorSum other = as_sum(b);
  if (sum.learned.empty()) {
    sum.finest = other.finest;
    sum.levels = other.levels;
  }
  sum.learned.insert(sum.learned.end(), other.learned.begin(), other.learned.end());
  if (other.variation)
    sum.variation = {other.variation->weight + sum.variation.value_or(TotalVariation{}).weight};
  sum.bounds = {std::max(sum.bounds.low, other.bounds.low),
                std::min(sum.bounds.high, other.bounds.high)};
  return sum;
}

// Scales the weight of every term.
template <detail::IsSummand A>
PriorSum operator*(double factor, const A& a) {
  if (!detail::is_finite(factor) || factor <= 0)
    detail::fail("prior: expected a positive factor, found ", factor);
  PriorSum sum = as_sum(a);
  for (detail::Learned& term : sum.learned) term.weight *= factor;
  if (sum.variation) sum.variation->weight *= factor;
  return sum;
}

}  // namespace leftinv
