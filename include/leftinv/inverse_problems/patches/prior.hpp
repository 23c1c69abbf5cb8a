// A prior on images of any size: a flow q(p | level) of their patches p under white noise. By
// Tweedie's formula, p + level^2 * the slope of ln q is the mean of the clean patch.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/image_prior.hpp"
#include "leftinv/inverse_problems/patches/frame.hpp"
#include "leftinv/model/any_model.hpp"
#include "leftinv/model/gradient.hpp"

namespace leftinv {

struct PatchPrior {
  AnyModel<float> flow;  // of the coordinates that the frame gives
  detail::PatchFrame frame;

  // The same prior for the values factor * x + offset.
  [[nodiscard]] PatchPrior rescaled(double factor, double offset = 0) const {
    if (!detail::is_finite(factor) || factor <= 0 || !detail::is_finite(offset)) {
      detail::fail("rescaled: expected a positive factor and a finite offset, found ", factor,
                   " and ", offset);
    }
    PatchPrior other = *this;
    other.frame.centre = factor * frame.centre + offset;
    other.frame.range = factor * frame.range;
    return other;
  }
};

namespace detail {

// Denoises the patches of a grid that shifts from call to call, and averages where they overlap.
class PatchDenoiser final : public Denoiser {
 public:
  PatchDenoiser(PatchPrior prior, const Space& space) : prior_(std::move(prior)), planes_(space) {
    const PatchShape& shape = prior_.frame.shape;
    if (shape.height > planes_.height || shape.width > planes_.width) {
      fail("patch prior: expected images of at least ", shape.height, " x ", shape.width,
           ", found ", planes_.height, " x ", planes_.width);
    }
  }

  Eigen::VectorXd denoised(const Eigen::VectorXd& v, double level, Random& random) override {
    const PatchFrame& frame = prior_.frame;
    const double share = level / frame.range;
    const double known = std::clamp(share, least_patch_level, most_patch_level);
    const std::vector<Index> corners = frame.shape.corners(planes_, random);
    const Batch<float> whitening = frame.whitening(known);
    const Batch<float> slopes =
        score(prior_.flow.given(patch_context(known)))(coordinates(v, corners, whitening)).inputs;
    const Batch<float> moves = product_of(slopes, Batch<float>(whitening.transpose()));

    // Noise explains a move of about level * 6. A limit on it keeps a flow that is asked about a
    // patch unlike any that it has seen from throwing the image away.
    const double longest = 2 * std::sqrt(patch_size) / share;
    Eigen::VectorXd total = Eigen::VectorXd::Zero(v.size());
    Eigen::VectorXd overlaps = total;
    for (Index k = 0; k < moves.rows(); ++k) {
      const double length = moves.row(k).cast<double>().norm();
      const bool is_usable = is_finite(length) && length > 0;
      const double factor = is_usable ? level * share * std::min(1.0, longest / length) : 0;
      frame.shape.for_each_pixel(planes_, corners[k], [&](Index i, Index pixel) {
        if (is_usable) total[pixel] += factor * moves(k, i);
        ++overlaps[pixel];
      });
    }
    return v + total.cwiseQuotient(overlaps);
  }

  // Of the patches of x with a little noise, since the flow knows no patch without.
  RootMeanSquare latents(const Eigen::VectorXd& x, Random& random) override {
    constexpr double level = 0.02;
    Eigen::VectorXd noisy = x;
    for (double& value : noisy) value += level * prior_.frame.range * random.normal();
    const Batch<float> z =
        prior_.flow.given(patch_context(level))
            .inverse(coordinates(noisy, prior_.frame.shape.corners(planes_, random),
                                 prior_.frame.whitening(level)));
    // A few rare patches should not condemn an image, so each counts up to a limit.
    constexpr double most = 16;
    double total = 0;
    for (Index k = 0; k < z.rows(); ++k) {
      const double squared = z.row(k).cast<double>().squaredNorm() / patch_size;
      total += is_finite(squared) ? std::min(squared, most) : most;
    }
    return {std::sqrt(total / static_cast<double>(z.rows())), x.size()};
  }

 private:
  [[nodiscard]] Batch<float> coordinates(const Eigen::VectorXd& image,
                                         const std::vector<Index>& corners,
                                         const Batch<float>& whitening) const {
    const PatchFrame& frame = prior_.frame;
    Batch<float> patches(std::ssize(corners), patch_size);
    for (Index k = 0; k < patches.rows(); ++k) {
      frame.shape.for_each_pixel(planes_, corners[k], [&](Index i, Index pixel) {
        patches(k, i) = frame.plain(image[pixel]);
      });
    }
    return product_of(patches, whitening);
  }

  PatchPrior prior_;
  Planes planes_;
};

}  // namespace detail

inline PriorSum as_sum(const PatchPrior& prior) {
  const auto denoiser = [prior](const Space& space) -> std::unique_ptr<detail::Denoiser> {
    return std::make_unique<detail::PatchDenoiser>(prior, space);
  };
  return {.learned = {{denoiser, prior.frame.centre, prior.frame.range}}};
}

}  // namespace leftinv
