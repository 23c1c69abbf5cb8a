// Parallel-beam projections. Each unit pixel is four points at +-1/4, and each point shares a
// quarter of the value linearly between the two bins around t = x cos a + y sin a + (bins - 1) / 2.
// x runs along a row and y down a column, both from the centre of the image.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv {
namespace detail {

// What a pixel gives to a bin is piecewise linear in the t of its centre, with four pieces to a
// unit of t. So pixels meet only a table of those pieces, and the table alone meets the bins.
class RadonView {
 public:
  RadonView(const Planes& planes, int bins, double angle)
      : planes_(planes), bins_(bins), cosine_(std::cos(angle)), sine_(std::sin(angle)) {
    for (int k = 0; k < 4; ++k) {
      points_[k] = ((k % 2 == 0 ? cosine_ : -cosine_) + (k < 2 ? sine_ : -sine_)) / 4;
      knots_[k] = points_[0] - points_[k] - std::floor(points_[0] - points_[k]);
    }
    std::ranges::sort(knots_);
    const double half_width = static_cast<double>(planes.width - 1) / 2;
    const double half_height = static_cast<double>(planes.height - 1) / 2;
    const double reach = half_width * std::abs(cosine_) + half_height * std::abs(sine_);
    const double middle = (bins - 1) / 2.0 + points_[0];
    first_cell_ = static_cast<int>(std::floor(middle - reach)) - 1;
    cells_ = static_cast<int>(2 * reach) + 4;
    corner_ = middle - first_cell_ - half_width * cosine_ - half_height * sine_;
  }

  void project(const double* image, double* bins) const {
    std::vector<Piece> table(4 * static_cast<std::size_t>(cells_));
    for_each_pixel([&](Eigen::Index pixel, int piece, double part) {
      table[piece].constant += image[pixel];
      table[piece].slope += image[pixel] * part;
    });
    for_each_share([&](int piece, int bin, double constant, double slope) {
      bins[bin] += constant * table[piece].constant + slope * table[piece].slope;
    });
  }

  void smear(const double* bins, double* image) const {
    std::vector<Piece> table(4 * static_cast<std::size_t>(cells_));
    for_each_share([&](int piece, int bin, double constant, double slope) {
      table[piece].constant += constant * bins[bin];
      table[piece].slope += slope * bins[bin];
    });
    for_each_pixel([&](Eigen::Index pixel, int piece, double part) {
      image[pixel] += table[piece].constant + table[piece].slope * part;
    });
  }

 private:
  struct Piece {
    double constant = 0;
    double slope = 0;
  };

  // The first point of a pixel lies `part` of the way through the cell of its piece.
  void for_each_pixel(const auto& visit) const {
    const std::array<double, 4> knots = knots_;
    const double step = cosine_;
    const Eigen::Index width = planes_.width;
    for (Eigen::Index row = 0; row < planes_.height; ++row) {
      double place = corner_ + static_cast<double>(row) * sine_;
      for (Eigen::Index column = 0; column < width; ++column, place += step) {
        const int cell = static_cast<int>(place);
        const double part = place - cell;
        visit(row * width + column,
              4 * cell + int{part >= knots[1]} + int{part >= knots[2]} + int{part >= knots[3]},
              part);
      }
    }
  }

  // A pixel in that piece gives the bin the share constant + slope * part.
  void for_each_share(const auto& visit) const {
    for (int j = 0; j < 4; ++j) {
      const double within = (knots_[j] + (j < 3 ? knots_[j + 1] : 1)) / 2;
      for (const double point : points_) {
        const double below = std::floor(within + point - points_[0]);
        const double beyond = point - points_[0] - below;
        for (int cell = 0; cell < cells_; ++cell) {
          const int bin = first_cell_ + cell + static_cast<int>(below);
          if (bin >= 0 && bin < bins_) visit(4 * cell + j, bin, (1 - beyond) / 4, -0.25);
          if (bin >= -1 && bin < bins_ - 1) visit(4 * cell + j, bin + 1, beyond / 4, 0.25);
        }
      }
    }
  }

  Planes planes_;
  int bins_;
  double cosine_;
  double sine_;
  std::array<double, 4> points_{};  // their t, less that of the centre
  std::array<double, 4> knots_{};   // the parts at which a point passes a bin, from 0
  int first_cell_ = 0;
  int cells_ = 0;
  double corner_ = 0;  // the place of the first pixel among the cells
};

inline std::vector<double> even_angles(int views) {
  if (views < 1) fail("Radon: expected at least one view, found ", views);
  std::vector<double> all(views);
  for (int view = 0; view < views; ++view) all[view] = std::numbers::pi * view / views;
  return all;
}

}  // namespace detail

namespace measurement {

// The outputs lie in the order channel, view, bin. With 0 bins, there are enough for the corners.
template <detail::IsImage TheImage = detail::GivenSpace>
class Radon : public detail::Takes<TheImage> {
 public:
  // The angles are pi v / views.
  explicit Radon(int views, int bins = 0) : Radon(TheImage::space, views, bins) {}
  Radon(const Space& space, int views, int bins = 0)
      : Radon(space, detail::even_angles(views), bins) {}

  // In radians.
  explicit Radon(std::vector<double> view_angles, int bins = 0)
      : Radon(TheImage::space, std::move(view_angles), bins) {}
  Radon(const Space& space, std::vector<double> view_angles, int bins = 0)
      : detail::Takes<TheImage>(space),
        planes_(space),
        angles_(std::move(view_angles)),
        bins_(bins) {
    if (angles_.empty()) detail::fail("Radon: expected at least one view, found none");
    if (bins < 0) detail::fail("Radon: expected a number of bins from 0, found ", bins);
    if (bins == 0) bins_ = static_cast<int>(std::hypot(planes_.height, planes_.width)) + 2;
    for (const double angle : angles_) {
      if (!detail::is_finite(angle)) detail::fail("Radon: expected finite angles, found ", angle);
      views_.emplace_back(planes_, bins_, angle);
    }
  }

  [[nodiscard]] const std::vector<double>& angles() const { return angles_; }
  [[nodiscard]] int bins() const { return bins_; }
  [[nodiscard]] Eigen::Index outputs() const {
    return planes_.channels * std::ssize(views_) * bins_;
  }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    detail::require_length(x, planes_.size(), "apply");
    Eigen::VectorXd y = Eigen::VectorXd::Zero(outputs());
    for_each_view([&](const detail::RadonView& view, Eigen::Index pixel, Eigen::Index bin) {
      view.project(x.data() + pixel, y.data() + bin);
    });
    return y;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    detail::require_length(y, outputs(), "adjoint");
    Eigen::VectorXd x = Eigen::VectorXd::Zero(planes_.size());
    for_each_view([&](const detail::RadonView& view, Eigen::Index pixel, Eigen::Index bin) {
      view.smear(y.data() + bin, x.data() + pixel);
    });
    return x;
  }

 private:
  void for_each_view(const auto& visit) const {
    const Eigen::Index views = std::ssize(views_);
    for (Eigen::Index i = 0; i < planes_.channels * views; ++i)
      visit(views_[i % views], i / views * planes_.pixels(), i * bins_);
  }

  detail::Planes planes_;
  std::vector<double> angles_;
  int bins_;
  std::vector<detail::RadonView> views_;
};

}  // namespace measurement
}  // namespace leftinv
