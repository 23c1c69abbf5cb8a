// Distributions of a unit's weights and bias. Each states its law once, as a list of parts, from
// which both the draws and the limiting kernel are made.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/random/variance.hpp"

namespace leftinv {
namespace detail {

struct AxisCovariance {
  int size = 1;
  std::function<double(int, int)> entry = [](int /*i*/, int /*j*/) { return 1.0; };
};

// A unit picks one part, with probability `share`.
struct WeightPart {
  double share = 1;
  int degree = 0;  // it reads a uniformly chosen subset of this many inputs,
  double mean = 0;
  double variance = 0;  // through independent normal weights

  // Or its weights are a Gaussian process, whose covariance is the Kronecker product of these two,
  // scaled to `trace` unless that is 0.
  bool is_process = false;
  AxisCovariance rows = {};
  AxisCovariance columns = {};
  double trace = 0;
};

struct UnitLaw {
  int inputs = 0;
  std::vector<WeightPart> parts;
  double connection = 0;  // if positive, the parts come from connecting inputs independently
  double bias_variance = 0;
  bool has_phase = false;
};

// Defaults for the members of a weight distribution.
struct DenseWeights {
  static constexpr bool is_dense = true;
  static constexpr bool is_independent = false;  // identically distributed, one by one
  static constexpr bool has_mean = false;
  static constexpr double connection = 0;
  static constexpr int largest_degree(int inputs) { return inputs; }
};

constexpr bool is_one(double total) { return total > 1 - 1e-9 && total < 1 + 1e-9; }

}  // namespace detail

// Independent weights N(0, V).
template <Variance V = Variance{1}>
struct Gaussian : detail::DenseWeights {
  static constexpr bool is_independent = true;
  static constexpr Variance variance = V;

  static std::string name() { return detail::spelled("Gaussian", detail::variance_text(V)); }
  static constexpr Violation check(int /*inputs*/) {
    return detail::needs(detail::is_positive(V.value), "variance > 0");
  }
  static std::vector<detail::WeightPart> parts(int inputs) {
    return {{.degree = inputs, .variance = V.at_in_degree(inputs)}};
  }
};

// Every weight is `Weight`. In a sparse layer the wiring alone is then random.
template <auto Weight = 1>
struct EqualWeights : detail::DenseWeights {
  static constexpr bool is_independent = true;
  static constexpr bool has_mean = true;

  static std::string name() { return detail::spelled("EqualWeights", Weight); }
  static constexpr Violation check(int /*inputs*/) {
    return detail::needs(detail::is_positive(Weight) || detail::is_positive(-Weight),
                         "weight != 0");
  }
  static std::vector<detail::WeightPart> parts(int inputs) {
    return {{.degree = inputs, .mean = Weight}};
  }
};

// The in-degree when each input is connected independently with this probability.
struct Binomial {
  double probability;
};

// Each unit reads a uniformly chosen subset of the inputs. `Degree` is its size: a number,
// Binomial{p}, or a std::array with the probabilities of 0, 1, 2, ...
template <auto Degree, class Values = Gaussian<per_input(1)>>
struct Sparse {
 private:
  static constexpr bool is_fixed = std::is_integral_v<decltype(Degree)>;
  static constexpr bool is_binomial = requires { Degree.probability; };

 public:
  static constexpr bool is_dense = false;
  static constexpr bool is_independent = false;
  static constexpr bool has_mean = Values::has_mean;
  static constexpr double connection = [] {
    if constexpr (is_binomial) return Degree.probability;
    return 0.0;
  }();

  static constexpr int largest_degree(int inputs) {
    if constexpr (is_fixed) {
      return Degree;
    } else if constexpr (is_binomial) {
      return inputs;
    } else {
      return static_cast<int>(Degree.size()) - 1;
    }
  }

  static std::string name() {
    std::string degree;
    if constexpr (is_fixed) {
      degree = std::to_string(Degree);
    } else if constexpr (is_binomial) {
      degree = "Binomial{" + detail::number_text(connection) + "}";
    } else {
      for (const double p : Degree)
        degree += (degree.empty() ? "{" : ", ") + detail::number_text(p);
      degree += "}";
    }
    return detail::spelled("Sparse", degree, Values::name());
  }

  static constexpr Violation check(int inputs) {
    const int degree = largest_degree(inputs);
    if (degree < 1 || degree > inputs) {
      return Violation{Rule::in_degree_must_be_from_1_to_inputs, degree, inputs};
    }
    if constexpr (is_binomial) {
      if (!detail::is_fraction(connection)) return detail::needs(false, "0 < probability < 1");
    } else if constexpr (!is_fixed) {
      double total = 0;
      for (const double p : Degree) total += p >= 0 ? p : 2;
      if (!detail::is_one(total)) return Violation{Rule::probabilities_must_add_up_to_one};
    }
    return detail::first_of(
        detail::needs(Values::is_independent, "values Gaussian or EqualWeights"),
        Values::check(degree));
  }

  static std::vector<detail::WeightPart> parts(int inputs) {
    std::vector<detail::WeightPart> all;
    double log_ways = 0;  // ln binom(inputs, degree)
    for (int degree = 0; degree <= largest_degree(inputs); ++degree) {
      double share = degree == largest_degree(inputs) ? 1 : 0;
      if constexpr (is_binomial) {
        if (degree > 0) log_ways += std::log((inputs - degree + 1.0) / degree);
        share = std::exp(log_ways + degree * std::log(connection) +
                         (inputs - degree) * std::log1p(-connection));
      } else if constexpr (!is_fixed) {
        share = Degree[static_cast<std::size_t>(degree)];
      }
      if (share < 1e-20) continue;
      all.push_back(Values::parts(degree)[0]);
      all.back().share = share;
    }
    return all;
  }
};

template <auto Probability, class Weights>
struct Share {
  static constexpr double probability = Probability;
  using Type = Weights;
};

// Each unit draws its weights from one of the distributions: WeightMixture<Share<p, Weights>...>.
template <class... Shares>
struct WeightMixture {
  static constexpr bool is_dense = (Shares::Type::is_dense && ...);
  static constexpr bool is_independent = false;
  static constexpr bool has_mean = (Shares::Type::has_mean || ...);
  static constexpr double connection = 0;
  static constexpr int largest_degree(int inputs) {
    return std::max({0, Shares::Type::largest_degree(inputs)...});
  }

  static std::string name() {
    return detail::spelled("WeightMixture",
                           detail::spelled("Share", Shares::probability, Shares::Type::name())...);
  }
  static constexpr Violation check(int inputs) {
    if (!((Shares::probability > 0) && ...) || !detail::is_one((Shares::probability + ... + 0))) {
      return Violation{Rule::probabilities_must_add_up_to_one};
    }
    return detail::first_of(Shares::Type::check(inputs)...);
  }
  static std::vector<detail::WeightPart> parts(int inputs) {
    std::vector<detail::WeightPart> all;
    const auto add = [&](double probability, const std::vector<detail::WeightPart>& more) {
      for (const detail::WeightPart& part : more) all.emplace_back(part).share *= probability;
    };
    (add(Shares::probability, Shares::Type::parts(inputs)), ...);
    return all;
  }
};

struct NoBias {
  static constexpr double variance = 0;
  static constexpr bool is_phase = false;
  static std::string name() { return "NoBias"; }
};

// N(0, V)
template <auto V = 1>
struct GaussianBias {
  static constexpr double variance = V;
  static constexpr bool is_phase = false;
  static std::string name() { return detail::spelled("GaussianBias", V); }
};

// Uniform on [0, 2 pi), for cosine units.
struct UniformPhase {
  static constexpr double variance = 0;
  static constexpr bool is_phase = true;
  static std::string name() { return "UniformPhase"; }
};

}  // namespace leftinv
