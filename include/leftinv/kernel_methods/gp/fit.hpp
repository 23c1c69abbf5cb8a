// The hyperparameters of greatest evidence. The search runs over their logarithms, from starts and
// within bounds that follow the units of the data.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/progress_bar.hpp"
#include "leftinv/kernel_methods/gp/regression.hpp"
#include "leftinv/manifold/descent.hpp"

namespace leftinv {

struct HyperparameterBounds {
  std::string name;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
};

struct EvidenceSearch {
  std::vector<std::string> fixed = {};  // hyperparameters that keep their given values
  std::vector<HyperparameterBounds> bounds = {};
  int restarts = 4;       // starts that suit the data, beside the given values
  int evaluations = 300;  // at most, from each start
};

namespace detail {

// The values of the kernel's hyperparameters, and last of the noise.
struct Candidate {
  std::vector<double> values;
  double log_evidence = -std::numeric_limits<double>::infinity();
  bool converged = false;
};

class ProcessFitter {
 public:
  ProcessFitter(const AnyKernel& scaled, const Observations& data, const EvidenceSearch& search)
      : kernel_(scaled),
        data_(data),
        search_(search),
        some_(data.sample(first_samples)),
        named_(joined(scaled.hyperparameters(), {{"noise", data.options().noise}})),
        bar_(search.evaluations) {
    if (search.restarts < 0 || search.evaluations < 1) {
      fail(place, ": expected restarts >= 0 and evaluations >= 1, found ", search.restarts, " and ",
           search.evaluations);
    }
    if (data.count() < 2) fail(place, ": expected at least 2 samples, found ", data.count());
    const double variance = some_.y.cwiseAbs2().mean();
    variance_ = variance > 0 ? variance : 1;
    typical_ = typical_for(some_);
    set_ranges();
  }

  GaussianProcessRegression fit() {
    const bool has_more = data_.is_sparse() || some_.x.rows() < data_.count();
    std::vector<Candidate> candidates = starts();
    Candidate best = candidates[0];
    const ProcessProblem small(some_);
    if (!has_more || search_.restarts > 0) {
      for (Candidate& start : candidates) start = climb(small, start);
      if (has_more) candidates.insert(candidates.end(), {best, from_neighbours()});
      best = highest(has_more ? on_all(candidates) : candidates);
    }
    if (!has_more) return result(small, best);
    // The inducing points were chosen for the start, and may no longer suit the end.
    for (int round = 1;; ++round) {
      const ProcessProblem problem(data_, kernel_at(best));
      best = climb(problem, best);
      if (data_.options().inducing == 0 || round == 5 ||
          !(on_all({best})[0].log_evidence > best.log_evidence + 1))
        return result(problem, best);
    }
  }

 private:
  static constexpr const char* place = "fit_gaussian_process";
  static constexpr Eigen::Index first_samples = 600;  // on which all the starts are tried
  static constexpr double shortening = 1.7;  // of the logarithms, from one start to the next

  // The logarithm of value `index` is middle + half tanh(t / half), for the t that is searched.
  struct Range {
    std::size_t index;
    double middle;
    double half;
  };

  [[nodiscard]] std::vector<double> typical_for(const SampleBand& samples) const {
    AnyKernel suited = kernel_;
    suited.suit(samples.x);
    std::vector<double> values = values_of(suited.hyperparameters());
    values[0] *= variance_;
    values.push_back(0.1 * variance_ / std::exp(samples.shares.array().log().mean()));
    return values;
  }

  void set_ranges() {
    std::vector<HyperparameterBounds> limits(named_.size());
    for (const HyperparameterBounds& given : search_.bounds) {
      if (!(given.low >= 0 && given.low < given.high)) {
        fail(place, ", ", given.name, ": expected bounds with 0 <= low < high, found ", given.low,
             " and ", given.high);
      }
      limits[position_of(given.name, named_, place)] = given;
    }
    std::vector<bool> is_fixed(named_.size());
    for (const std::string& name : search_.fixed) is_fixed[position_of(name, named_, place)] = true;
    for (std::size_t i = 0; i < named_.size(); ++i) {
      const bool is_noise = i + 1 == named_.size();
      if (is_fixed[i] || (named_[i].value == 0 && !is_noise)) continue;
      const double width = is_noise ? 1e10 : 1e8;
      const double centre = std::clamp(typical_[i], limits[i].low, limits[i].high);
      const double low = std::log(limits[i].low > 0 ? limits[i].low : centre / width);
      const double high = std::log(is_finite(limits[i].high) ? limits[i].high : centre * width);
      ranges_.push_back({i, (low + high) / 2, (high - low) / 2});
    }
  }

  [[nodiscard]] AnyKernel kernel_at(const Candidate& at) const {
    AnyKernel kernel = kernel_;
    kernel.assign({at.values.data(), at.values.size() - 1});
    return kernel;
  }

  // The free values are the typical ones times exp(shift()), and the scale then suits the targets.
  [[nodiscard]] Candidate start_near(const std::vector<double>& typical, const auto& shift) const {
    Candidate start{values_of(named_)};
    for (const Range& range : ranges_)
      start.values[range.index] = typical[range.index] * std::exp(shift());
    const double size = diagonal_of(kernel_at(start), some_.x).mean();
    if (is_free(0) && size > 0) start.values[0] *= variance_ / size;
    return start;
  }

  // The given values, then the typical ones with shorter lengths and less noise, then random ones.
  [[nodiscard]] std::vector<Candidate> starts() const {
    std::vector<Candidate> all{{values_of(named_)}};
    if (is_free(named_.size() - 1) && named_.back().value == 0)
      all[0].values.back() = typical_.back();
    Random random(data_.options().seed, 1);
    for (int start = 0; start < search_.restarts; ++start) {
      const double common = start < 3 ? -shortening * start : -4 * random.uniform();
      all.push_back(
          start_near(typical_, [&] { return common + (start < 3 ? 0 : random.normal()); }));
    }
    return all;
  }

  // A fit to a thin sample mistakes fine detail for noise, so one start uses close neighbours.
  Candidate from_neighbours() {
    const SampleBand near = data_.sample(20 * first_samples).neighbourhood(first_samples / 2);
    return climb(ProcessProblem(near), start_near(typical_for(near), [] { return -shortening; }));
  }

  [[nodiscard]] bool is_free(std::size_t index) const {
    return std::ranges::find(ranges_, index, &Range::index) != ranges_.end();
  }

  static Candidate highest(const std::vector<Candidate>& all) {
    return *std::ranges::max_element(all, {}, &Candidate::log_evidence);
  }

  // With their evidences on all samples. Searches that ended at one height count once.
  [[nodiscard]] std::vector<Candidate> on_all(const std::vector<Candidate>& all) const {
    std::vector<Candidate> scored;
    for (auto each = all.begin(); each != all.end(); ++each) {
      const auto is_twin = [&](const Candidate& other) {
        return std::abs(other.log_evidence - each->log_evidence) < 0.01;
      };
      if (std::any_of(all.begin(), each, is_twin)) continue;
      const AnyKernel kernel = kernel_at(*each);
      scored.push_back({each->values});
      if (const auto found =
              ProcessProblem(data_, kernel).conditional(kernel, each->values.back(), quiet()))
        scored.back().log_evidence = found->log_evidence;
    }
    return scored;
  }

  [[nodiscard]] GramOptions quiet() const {
    return {.threads = data_.options().gram.threads, .progress = false};
  }

  // A start that is singular to rounding first gets more noise.
  Candidate climb(const ProcessProblem& problem, Candidate start) {
    for (int attempt = 0;; ++attempt) {
      Candidate end = climb_from(problem, start);
      if (is_finite(end.log_evidence) || !is_free(named_.size() - 1) || attempt == 6) return end;
      start.values.back() *= 100;
    }
  }

  Candidate climb_from(const ProcessProblem& problem, const Candidate& start) {
    Eigen::VectorXd t(std::ssize(ranges_));
    for (Eigen::Index i = 0; i < t.size(); ++i) {
      const auto [index, middle, half] = ranges_[i];
      const double share = (std::log(start.values[index]) - middle) / half;
      t[i] = half * std::atanh(std::clamp(share, -0.99, 0.99));
    }
    const auto size = static_cast<double>(problem.size());
    Descent descent(t);
    Candidate best{start.values};
    for (int idle = 0;;) {
      Candidate trial = start;
      const Eigen::VectorXd gradient = evaluate(problem, descent.trial(), trial);
      const double gain = trial.log_evidence - best.log_evidence;
      if (gain > 0) best = trial;
      idle = gain > 1e-8 * size ? 0 : idle + 1;
      const bool goes_on =
          descent.advance(-trial.log_evidence, -gradient, {search_.evaluations, 0}, 0);
      best.converged =
          descent.report().converged || idle == 12 || (gain > 0 && gradient.norm() < 1e-6 * size);
      show(descent.report().evaluations, best.log_evidence);
      if (!goes_on || best.converged) return best;
    }
  }

  // Sets the values and the evidence at t, and returns the gradient in t.
  Eigen::VectorXd evaluate(const ProcessProblem& problem, Eigen::VectorXd t, Candidate& at) const {
    for (Eigen::Index i = 0; i < t.size(); ++i) {
      const auto [index, middle, half] = ranges_[i];
      t[i] = std::tanh(t[i] / half);
      at.values[index] = std::exp(middle + half * t[i]);
    }
    const std::optional<LogEvidence> found =
        problem.evidence(kernel_at(at), at.values.back(), quiet());
    at.log_evidence = found ? found->value : Candidate{}.log_evidence;
    for (Eigen::Index i = 0; i < t.size(); ++i) {
      const auto index = static_cast<Eigen::Index>(ranges_[i].index);
      t[i] = found ? found->gradient[index] * (1 - t[i] * t[i]) : 0;
    }
    return t;
  }

  void show(int evaluations, double evidence) {
    if (!data_.options().gram.progress || bar_.seconds() < next_report_) return;
    next_report_ = 1.5 * bar_.seconds();
    const std::string text = place + (": evaluation " + std::to_string(evaluations)) +
                             ", log evidence " + std::to_string(std::llround(evidence));
    bar_.show(evaluations, text.c_str());
  }

  [[nodiscard]] GaussianProcessRegression result(const ProcessProblem& problem,
                                                 const Candidate& best) const {
    GaussianProcessRegression process =
        regression_on(problem, kernel_at(best), best.values.back(), data_);
    process.converged = best.converged;
    return process;
  }

  AnyKernel kernel_;
  const Observations& data_;
  const EvidenceSearch& search_;
  SampleBand some_;
  std::vector<Hyperparameter> named_;
  std::vector<double> typical_;
  double variance_ = 1;  // of the targets
  std::vector<Range> ranges_;
  ProgressBar bar_;
  double next_report_ = 2;
};

}  // namespace detail

// The given scale, noise and hyperparameters of the kernel are the first start.
template <class X, class Y>
GaussianProcessRegression fit_gaussian_process(const AnyKernel& kernel,
                                               const Eigen::DenseBase<X>& x,
                                               const Eigen::DenseBase<Y>& y,
                                               const GaussianProcessOptions& options = {},
                                               const EvidenceSearch& search = {}) {
  const detail::Observations data(x, y, options);
  return detail::ProcessFitter(detail::with_scale(kernel, options.scale), data, search).fit();
}

}  // namespace leftinv
