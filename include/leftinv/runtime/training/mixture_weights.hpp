// The gradient for the weights of a mixture base, in a loss on the model's own samples. A sample
// is not differentiable in them, since they only choose its component c. So the derivative of the
// mean loss has a further term, E[(loss - baseline) d ln weight_c], for any baseline that does not
// depend on the sample. Here that is the mean of the other rows' losses.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "leftinv/runtime/training/loss_code.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

// The logits of a GaussianMixture if the loss trains them, or else null.
inline const NamedBlock* trained_mixture_logits(const Outline& outline, const LossCode& code) {
  for (const LayerOutline& layer : outline.layers) {
    if (!layer.name.starts_with("Base<GaussianMixture<")) continue;
    const NamedBlock& logits = outline.blocks[layer.first_block];
    for (const LossCode::Trained& block : code.trained) {
      if (block.offset == logits.offset) return &logits;
    }
  }
  return nullptr;
}

// `rows` hold noise, whose last number chooses the component as in GaussianMixture::from_noise.
// With weights softmax(logits), d ln weight_c / d logit_k = [c = k] - weight_k. The second part is
// the same for all rows, and so cancels with the baseline.
template <class T>
void add_gradient_of_choice(const Selection<T>& rows, std::span<const T> losses,
                            std::span<const T> logits, T* gradient) {
  const Index count = rows.size();
  if (count < 2) return;
  const double largest = std::ranges::max(logits);
  std::vector<double> edges;
  double total = 0;
  for (const double logit : logits) edges.push_back(total += std::exp(logit - largest));

  const Held<T>& noise = rows.columns[x_column];
  const double sum = std::accumulate(losses.begin(), losses.end(), 0.0);
  for (Index i = 0; i < count; ++i) {
    const double uniform = noise(rows.rows[i], noise.columns - 1);
    const auto chosen = std::upper_bound(edges.begin(), edges.end() - 1, uniform * total);
    const double baseline = (sum - losses[i]) / static_cast<double>(count - 1);
    gradient[chosen - edges.begin()] += static_cast<T>(rows.weight(i) * (losses[i] - baseline));
  }
}

}  // namespace leftinv::detail
