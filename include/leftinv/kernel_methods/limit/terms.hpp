// A first layer's kernel is an average of Gaussian kernels: one term for each subset of inputs or
// centre of a tuning curve. Where they are too many, one sample of them serves every pair, so that
// Gram matrices stay positive semidefinite.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/kernel_methods/process_factor.hpp"
#include "leftinv/kernel_methods/subsets.hpp"

namespace leftinv::detail {

struct KernelTerm {
  double share;
  double mean;
  double variance;
  std::vector<int> inputs;
  std::shared_ptr<const ProcessFactor> factor;
};

class KernelTerms {
 public:
  // Every term if there are at most `budget`. Otherwise a part is listed in full if its share of
  // the budget allows, and the other parts are sampled at evenly spaced quantiles.
  KernelTerms(const UnitLaw& law, int budget, Seed seed) {
    double total = 0;
    for (const WeightPart& part : law.parts) total += count_subsets(law.inputs, part.degree);
    std::vector<const WeightPart*> sampled;
    double sampled_share = 0;
    for (const WeightPart& part : law.parts) {
      const double count = count_subsets(law.inputs, part.degree);
      if (total <= budget || count <= part.share * budget) {
        enumerate(part, law.inputs, count);
      } else {
        sampled.push_back(&part);
        sampled_share += part.share;
      }
    }
    if (!sampled.empty()) sample(sampled, sampled_share, law.inputs, budget, seed);
  }

  [[nodiscard]] const std::vector<KernelTerm>& list() const { return terms_; }
  [[nodiscard]] bool is_sampled() const { return is_sampled_; }

 private:
  void add(const WeightPart& part, double share, std::vector<int> inputs) {
    if (!part.is_process) {
      terms_.push_back({share, part.mean, part.variance, std::move(inputs), nullptr});
    } else {
      terms_.push_back({share, 0, 1, {}, std::make_shared<const ProcessFactor>(part)});
    }
  }

  void enumerate(const WeightPart& part, int inputs, double count) {
    std::vector<int> subset(static_cast<std::size_t>(part.degree));
    std::iota(subset.begin(), subset.end(), 0);
    do {
      add(part, part.share / count, subset);
    } while (next_subset(subset, inputs));
  }

  void sample(const std::vector<const WeightPart*>& parts, double share, int inputs, int budget,
              Seed seed) {
    is_sampled_ = true;
    Random random(seed);
    SubsetSampler sampler(inputs);
    const double draws = std::ceil(share * budget);
    const double offset = random.uniform();
    auto part = parts.begin();
    double end = (*part)->share;
    for (int draw = 0; draw < draws; ++draw) {
      while (end <= (draw + offset) / draws * share && part + 1 != parts.end()) {
        end += (*++part)->share;
      }
      add(**part, share / draws, sampler.draw((*part)->degree, random));
    }
  }

  std::vector<KernelTerm> terms_;
  bool is_sampled_ = false;
};

}  // namespace leftinv::detail
