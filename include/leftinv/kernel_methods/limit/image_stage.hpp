// The moments after convolutions, activations, pools and residual blocks on images (Arora and
// others 2019; Novak and others 2019). For pixel p of x and pixel q of y, a convolution with gain v
// and bias variance b gives S'(p, q) = v sum_d S(p + d, q + d) + b and T' = S' + v sum_d T(p + d, q
// + d).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/numbers.hpp"
#include "leftinv/base/stopping.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/kernel_methods/limit/activation_blocks.hpp"
#include "leftinv/kernel_methods/limit/image_levels.hpp"

namespace leftinv::detail {

// Up to `pair_lanes` images. In each array the numbers of one pixel of all of them are neighbours.
struct ImageGroup {
  Numbers<double> pixels;
  std::vector<Drives> drives = {};  // of each activation

  ImageGroup(const RowMatrix& x, Eigen::Index first) : pixels(x.cols() * pair_lanes) {
    for (Eigen::Index lane = 0; lane < pair_lanes; ++lane) {
      const Eigen::Index row = std::min(first + lane, x.rows() - 1);
      for (Eigen::Index j = 0; j < x.cols(); ++j) pixels[j * pair_lanes + lane] = x(row, j);
    }
  }
};

// Takes a group of pairs of images through the levels.
class ImagePass {
 public:
  // Where the pairs are those of each image with itself.
  static constexpr int each_lane = -1;

  ImagePass(int channels, const std::vector<ImageLevel>& levels, bool has_tangent)
      : channels_(channels), levels_(levels), has_tangent_(has_tangent) {
    const std::ptrdiff_t line = std::ptrdiff_t{levels[0].columns.size} * pair_lanes;
    patch_ = spare_ = Moments(levels[0].rows.size * line);
    line_ = Numbers<double>(line + widest_window * pair_lanes);
    for (std::size_t i = 1; i < levels.size(); ++i)
      pooled_.emplace_back(levels[i].pairs() * pair_lanes);
  }

  // Pairs one lane of x with each lane of y. With `each_lane`, x is y and gets its drives.
  void run(ImageGroup& x, int lane, const ImageGroup& y) {
    stop_if_asked();
    std::size_t activations = 0;
    for (std::size_t index = 0; index + 1 < levels_.size(); ++index) {
      const ImageLevel& level = levels_[index];
      std::ranges::fill(pooled_[index].covariance, 0);
      std::ranges::fill(pooled_[index].tangent, 0);
      // The offset 0 comes first, since it has the variances.
      const std::size_t after = run_offset({index, 0, 0, lane}, x, y, activations);
      for (int down = -level.rows.reach; down <= level.rows.reach; ++down) {
        for (int right = -level.columns.reach; right <= level.columns.reach; ++right) {
          if (down != 0 || right != 0) run_offset({index, down, right, lane}, x, y, activations);
        }
      }
      activations = after;
    }
  }

  [[nodiscard]] double covariance(Eigen::Index lane) const {
    return pooled_.back().covariance[lane];
  }
  [[nodiscard]] double tangent(Eigen::Index lane) const { return pooled_.back().tangent[lane]; }

 private:
  static constexpr std::ptrdiff_t widest_window = 63;

  struct Moments {
    Numbers<double> covariance;
    Numbers<double> tangent;

    explicit Moments(std::ptrdiff_t size = 0) : covariance(size), tangent(size) {}
  };

  struct Offset {
    std::size_t level;
    int down;
    int right;
    int lane;
  };

  // The pairs of pixels with this offset, whose moments are in `patch_`.
  PairBlock block_of(const Offset& at) {
    const ImageLevel& level = levels_[at.level];
    const std::ptrdiff_t line = std::ptrdiff_t{level.columns.size} * pair_lanes;
    const auto side = [&](int down, int right, int lane) {
      return PairSide{PairAxis::first(down) * line +
                          std::ptrdiff_t{PairAxis::first(right)} * pair_lanes + std::max(lane, 0),
                      line, pair_lanes, lane == each_lane ? 1 : 0};
    };
    return {level.rows.count(at.down),        level.columns.count(at.right) * pair_lanes,
            side(at.down, at.right, at.lane), side(-at.down, -at.right, each_lane),
            patch_.covariance.data(),         has_tangent_ ? patch_.tangent.data() : nullptr};
  }

  // Returns the number of activations up to the end of the level.
  std::size_t run_offset(const Offset& at, ImageGroup& x, const ImageGroup& y,
                         std::size_t activation) {
    using Kind = LimitStep::Kind;
    const ImageLevel& level = levels_[at.level];
    load(at, x, y);
    std::size_t depth = 0;
    for (const LimitStep& step : level.steps) {
      const PairBlock block = block_of(at);
      if (step.kind == Kind::random) convolve(step, block);
      if (step.kind == Kind::open) keep(depth++, block.rows * block.columns);
      if (step.kind == Kind::close) add_kept(--depth, block.rows * block.columns);
      if (step.kind != Kind::activation) continue;
      if (x.drives.size() == activation) x.drives.push_back(drives_of(step.rule, block));
      x.drives[activation].activate(y.drives[activation], block);
      ++activation;
    }
    const auto& rows = level.row_places[at.down + level.rows.reach];
    const auto& columns = level.column_places[at.right + level.columns.reach];
    Moments& next = pooled_[at.level];
    loops_.scatter(rows, columns, level.share, patch_.covariance.data(), next.covariance.data());
    if (has_tangent_)
      loops_.scatter(rows, columns, level.share, patch_.tangent.data(), next.tangent.data());
    return activation;
  }

  void load(const Offset& at, const ImageGroup& x, const ImageGroup& y) {
    PairBlock block = block_of(at);
    const ImageLevel& level = levels_[at.level];
    if (at.level == 0) {
      std::fill_n(patch_.covariance.data(), block.rows * block.columns, 0);
      std::fill_n(patch_.tangent.data(), block.rows * block.columns, 0);
      block.tangent = nullptr;
      const std::size_t plane = x.pixels.size() / channels_;
      for (std::size_t first = 0; first < x.pixels.size(); first += plane)
        loops_.add_products(block, &x.pixels[first], &y.pixels[first], 1.0 / channels_);
      return;
    }
    const Moments& all = pooled_[at.level - 1];
    for (std::ptrdiff_t row = 0; row < block.rows; ++row) {
      const std::ptrdiff_t from =
          pair_lanes * ((level.rows.start(at.down) + row) * level.columns.pairs() +
                        level.columns.start(at.right));
      std::copy_n(&all.covariance[from], block.columns, &patch_.covariance[row * block.columns]);
      std::copy_n(&all.tangent[from], block.columns, &patch_.tangent[row * block.columns]);
    }
  }

  void convolve(const LimitStep& step, const PairBlock& block) {
    const auto sums = [&](const double* in, double bias, const double* addend, double* out) {
      loops_.window_sums(block.rows, block.columns / pair_lanes, step.side, step.gain(), bias, in,
                         addend, out, line_.data());
    };
    sums(block.covariance, step.law.bias_variance, nullptr, spare_.covariance.data());
    if (has_tangent_) sums(block.tangent, 0, spare_.covariance.data(), spare_.tangent.data());
    std::swap(patch_, spare_);
  }

  void keep(std::size_t depth, int count) {
    if (skipping_.size() == depth) skipping_.push_back(patch_);
    std::copy_n(patch_.covariance.data(), count, skipping_[depth].covariance.data());
    std::copy_n(patch_.tangent.data(), count, skipping_[depth].tangent.data());
  }

  void add_kept(std::size_t depth, int count) {
    add_to(patch_.covariance.data(), skipping_[depth].covariance.data(), count);
    if (has_tangent_) add_to(patch_.tangent.data(), skipping_[depth].tangent.data(), count);
  }

  [[nodiscard]] Drives drives_of(const ActivationRule& rule, const PairBlock& variances) const {
    std::vector<double> spreads(static_cast<std::size_t>(variances.rows) * variances.columns);
    for (std::size_t i = 0; i < spreads.size(); ++i)
      spreads[i] = std::sqrt(std::max(variances.covariance[i], 0.0));
    return {rule, spreads, has_tangent_};
  }

  const KernelLoops& loops_ = kernel_loops();
  int channels_;
  const std::vector<ImageLevel>& levels_;
  bool has_tangent_;
  Moments patch_;
  Moments spare_;
  Numbers<double> line_;
  std::vector<Moments> skipping_;  // the inputs of the open residual blocks
  std::vector<Moments> pooled_;    // all the pairs of each level after the first
};

class ImageStage {
 public:
  ImageStage(const ImageShape& image, std::span<const LimitStep> steps)
      : channels_(image.channels), levels_(levels_of(image, steps)) {
    constexpr std::ptrdiff_t most = std::ptrdiff_t{1} << 24;  // in 2 GiB
    if (levels_[1].pairs() <= most) return;
    fail("limiting kernel: expected at most ", most,
         " pairs of pixels after the first pool, found ", levels_[1].pairs(),
         ". Use smaller images, or end with Flatten");
  }

  // Of one pair of images, in steps on a pair of pixels.
  [[nodiscard]] std::ptrdiff_t work() const {
    return levels_[0].pairs() * (std::ssize(levels_[0].steps) + 1);
  }

  PairMoments operator()(const PairTile& tile) const {
    PairMoments out(tile);
    ImagePass pass(channels_, levels_, tile.wants_tangent);
    const bool is_symmetric = tile.x.rows() == tile.y.rows() && tile.x == tile.y;
    std::vector<ImageGroup> ys = groups_of(tile.y, pass, out.yy);
    std::vector<ImageGroup> xs = is_symmetric ? ys : groups_of(tile.x, pass, out.xx);
    for (Eigen::Index first = 0; first < tile.y.rows(); first += pair_lanes) {
      const Eigen::Index end = std::min(first + pair_lanes, tile.y.rows());
      for (Eigen::Index i = 0; i < (is_symmetric ? end : tile.x.rows()); ++i) {
        pass.run(xs[i / pair_lanes], static_cast<int>(i % pair_lanes), ys[first / pair_lanes]);
        for (Eigen::Index j = first; j < end; ++j) {
          out.xy(i, j) = pass.covariance(j - first);
          if (tile.wants_tangent) out.tangent(i, j) = pass.tangent(j - first);
        }
      }
    }
    if (!is_symmetric) return out;
    out.xx = out.yy;
    for (RowMatrix* matrix : {&out.xy, &out.tangent}) {
      for (Eigen::Index i = 0; i < matrix->rows(); ++i)
        matrix->row(i).head(i) = matrix->col(i).head(i);
    }
    return out;
  }

 private:
  static std::vector<ImageGroup> groups_of(const RowMatrix& x, ImagePass& pass,
                                           Eigen::VectorXd& squares) {
    std::vector<ImageGroup> groups;
    for (Eigen::Index first = 0; first < x.rows(); first += pair_lanes) {
      ImageGroup& group = groups.emplace_back(x, first);
      pass.run(group, ImagePass::each_lane, group);
      for (Eigen::Index i = first; i < std::min(first + pair_lanes, x.rows()); ++i)
        squares[i] = std::max(pass.covariance(i - first), 0.0);
    }
    return groups;
  }

  int channels_;
  std::vector<ImageLevel> levels_;
};

}  // namespace leftinv::detail
