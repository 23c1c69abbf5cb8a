// A defensive mixture for importance sampling (Hesterberg 1995). A flow that is narrower than its
// target misses mass, and its weights need not show it. So every tenth latent is multiplied by a
// factor c, and the latents have the density  sum_c share_c base(z / c) / c^n  in n dimensions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "leftinv/base/log_add_exp.hpp"
#include "leftinv/inference/flow_rows.hpp"

namespace leftinv::detail {

class Widening {
 public:
  // For `count` samples. If it is not wanted, every factor is 1.
  Widening(Index count, bool is_wanted) : is_wanted_(is_wanted) {
    for (Index row = 0; row < count; ++row)
      shares_[component_of(row)] += 1 / static_cast<double>(count);
  }

  [[nodiscard]] double factor_of(Index row) const { return factors[component_of(row)]; }

  // Of the mixture, at each latent.
  template <class T>
  [[nodiscard]] std::vector<double> log_density(const FlowRoute<T>& route,
                                                const Samples<const T>& z) const {
    std::vector<double> total(z.rows, no_mass);
    for (std::size_t k = 0; k < factors.size() && shares_[k] > 0; ++k) {
      FlowRows<T> shrunk{z.rows, z.columns};
      std::transform(z.data, z.data + shrunk.numbers.size(), shrunk.numbers.begin(),
                     [&](T entry) { return static_cast<T>(entry / factors[k]); });
      const FlowRows<T> base = route.answer(Task::base_log_prob, shrunk.in(), 1);
      const double log_share =
          std::log(shares_[k]) - static_cast<double>(z.columns) * std::log(factors[k]);
      for (Index i = 0; i < z.rows; ++i)
        total[i] = log_add_exp(total[i], log_share + base.numbers[i]);
    }
    return total;
  }

 private:
  static constexpr std::array factors{1.0, 1.5, 2.5, 5.0};

  // Rows 9, 19, 29, ... take the three larger factors in turn.
  [[nodiscard]] std::size_t component_of(Index row) const {
    return is_wanted_ && row % 10 == 9 ? static_cast<std::size_t>(1 + row / 10 % 3) : 0;
  }

  bool is_wanted_;
  std::array<double, factors.size()> shares_{};
};

}  // namespace leftinv::detail
