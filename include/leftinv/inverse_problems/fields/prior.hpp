// What is believed of a field, and of the coefficients of its equation, before it is measured.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/fields/generators.hpp"
#include "leftinv/manifold/mapping.hpp"

namespace leftinv {

// An unknown number of the equation, as a function of a standard normal latent t.
class Coefficient {
 public:
  // mean + deviation t
  static Coefficient normal(double mean, double deviation) {
    if (!detail::is_finite(mean) || !detail::is_finite(deviation) || deviation <= 0) {
      detail::fail("coefficient: expected a finite mean and a positive deviation, found ", mean,
                   " and ", deviation);
    }
    return {mean, deviation, false};
  }

  // median factor^t
  static Coefficient positive(double median, double factor) {
    if (!detail::is_finite(median) || !detail::is_finite(factor) || median <= 0 || factor <= 1) {
      detail::fail("coefficient: expected a positive median and a factor above 1, found ", median,
                   " and ", factor);
    }
    return {median, std::log(factor), true};
  }

  [[nodiscard]] double value(double t) const {
    return is_positive_ ? centre_ * std::exp(spread_ * t) : centre_ + spread_ * t;
  }
  [[nodiscard]] double slope(double t) const { return is_positive_ ? spread_ * value(t) : spread_; }

 private:
  Coefficient(double centre, double spread, bool is_positive)
      : centre_(centre), spread_(spread), is_positive_(is_positive) {}

  double centre_;
  double spread_;
  bool is_positive_;
};

namespace detail {

struct Unknowns {
  std::shared_ptr<const FieldGenerator> generator;
  std::shared_ptr<const Batch<double>> known = {};  // then the generator gives only 0
  std::vector<Coefficient> coefficients = {};
  bool are_shared = false;

  [[nodiscard]] Index count() const { return std::ssize(coefficients); }

  [[nodiscard]] Eigen::VectorXd field(Index row, const Eigen::VectorXd& z) const {
    return known ? Eigen::VectorXd(known->row(known->rows() == 1 ? 0 : row)) : generator->field(z);
  }

  [[nodiscard]] Eigen::VectorXd values(Eigen::VectorXd t) const {
    for (Index k = 0; k < count(); ++k) t[k] = coefficients[k].value(t[k]);
    return t;
  }

  [[nodiscard]] Eigen::VectorXd slopes(Eigen::VectorXd t) const {
    for (Index k = 0; k < count(); ++k) t[k] = coefficients[k].slope(t[k]);
    return t;
  }
};

}  // namespace detail

// It never changes, so copies share their numbers.
class FieldPrior {
 public:
  // The normal distribution with that mean and covariance.
  explicit FieldPrior(const PriorStatistics& statistics) {
    detail::require_moments(statistics);
    make_normal(statistics.mean, statistics.covariance);
  }

  // The same with only the first `rank` components, and without the diagonal part.
  FieldPrior(const PriorStatistics& statistics, Eigen::Index rank) {
    detail::require_moments(statistics);
    if (rank < 1) detail::fail("FieldPrior, rank: expected at least 1, found ", rank);
    const Covariance& c = statistics.covariance;
    make_normal(statistics.mean,
                {c.factor().topRows(std::min(rank, c.rank())), Eigen::VectorXd::Zero(c.rows())});
  }

  // What the model makes of standard normal numbers, with the parameters that it has now.
  template <detail::IsModelOrGiven M>
  explicit FieldPrior(const M& flow) : data_{std::make_shared<const detail::FlowGenerator>(flow)} {}

  // No doubt about the fields: one for each row of the measurements, or one for all.
  template <detail::IsSamples X>
  static FieldPrior known(const X& fields) {
    const auto rows = std::make_shared<const Batch<double>>(detail::finite_rows(
        detail::hold<double>(fields, detail::is_point<X, Eigen::Dynamic, 1>(), {}, "known fields"),
        "known fields"));
    if (rows->size() == 0) detail::fail("known fields: expected at least one, found none");
    const Eigen::VectorXd zero = Eigen::VectorXd::Zero(rows->cols());
    FieldPrior prior(PriorStatistics{zero, {{}, zero}});
    prior.data_.known = rows;
    return prior;
  }

  // With unknown coefficients that all rows share, or that each row has for itself.
  [[nodiscard]] FieldPrior with_shared(std::vector<Coefficient> coefficients) const {
    return with(std::move(coefficients), true);
  }
  [[nodiscard]] FieldPrior with_own(std::vector<Coefficient> coefficients) const {
    return with(std::move(coefficients), false);
  }

  [[nodiscard]] Eigen::Index size() const { return data_.generator->size(); }
  [[nodiscard]] Eigen::Index latents() const { return data_.generator->latents(); }

  // A field in each row.
  [[nodiscard]] Batch<double> sample(Eigen::Index count, Seed seed) const {
    if (count < 0) detail::fail("expected a number of samples from 0, found ", count);
    Random random(seed, detail::stream_named("field"));
    Batch<double> fields(count, size());
    for (Eigen::Index row = 0; row < count; ++row) {
      fields.row(row) = data_.field(data_.known ? row % data_.known->rows() : 0,
                                    detail::white_noise(latents(), 1, random));
    }
    return fields;
  }

 private:
  friend detail::Access;

  void make_normal(const Eigen::VectorXd& mean, const Covariance& c) {
    data_.generator = std::make_shared<const detail::NormalGenerator>(mean, c);
  }

  [[nodiscard]] FieldPrior with(std::vector<Coefficient> coefficients, bool are_shared) const {
    if (data_.count() > 0)
      detail::fail("FieldPrior: expected one list of coefficients, found a second");
    FieldPrior prior = *this;
    prior.data_.are_shared = are_shared && !coefficients.empty();
    prior.data_.coefficients = std::move(coefficients);
    return prior;
  }

  detail::Unknowns data_;
};

}  // namespace leftinv
