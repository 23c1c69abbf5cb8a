// Some entries of the unitary 2-D discrete Fourier transform,
// y(k, l) = sum x(r, c) exp(-2 pi i (k r / height + l c / width)) / sqrt(height width).
// Complex numbers lie as all the real parts and then all the imaginary ones. So an image of one
// channel is real, and one of 2 n channels is n complex images, such as those of n coils.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/physics/product.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv {

// Each row becomes its real parts followed by its imaginary ones. A column is one row.
template <class Complex>
Batch<double> split_complex(const Eigen::MatrixBase<Complex>& z) {
  if constexpr (Complex::ColsAtCompileTime == 1 && Complex::RowsAtCompileTime != 1) {
    return split_complex(z.transpose());
  } else {
    Batch<double> parts(z.rows(), 2 * z.cols());
    parts << z.real().template cast<double>(), z.imag().template cast<double>();
    return parts;
  }
}

namespace measurement {

// In cycles across the image. 0 is the mean, and -k is the same as side - k.
struct Frequency {
  int row;
  int column;
};

}  // namespace measurement

namespace detail {

// The transform along one axis, at only the frequencies that are asked for.
class Waves {
 public:
  Waves(Eigen::Index side, const std::vector<measurement::Frequency>& kept,
        int measurement::Frequency::* axis) {
    std::vector<Eigen::Index> line_of(side, -1);
    std::vector<Eigen::Index> lines;
    for (const measurement::Frequency& each : kept) {
      if (each.*axis <= -side || each.*axis >= side) {
        fail("Fourier: expected frequencies from ", 1 - side, " to ", side - 1, ", found ",
             each.*axis);
      }
      const Eigen::Index cycles = (each.*axis + side) % side;
      if (line_of[cycles] < 0) {
        line_of[cycles] = std::ssize(lines);
        lines.push_back(cycles);
      }
      places.push_back(line_of[cycles]);
    }
    count = std::ssize(lines);
    parts.resize(2 * count, side);
    for (Eigen::Index i = 0; i < count * side; ++i) {
      const double turns =
          static_cast<double>(lines[i / side] * (i % side) % side) / static_cast<double>(side);
      const auto wave = std::polar(1 / std::sqrt(side), -2 * std::numbers::pi * turns);
      parts.data()[i] = wave.real();
      parts.data()[count * side + i] = wave.imag();
    }
    transposed = parts.transpose();
  }

  std::vector<Eigen::Index> places;  // the line of each frequency
  Eigen::Index count = 0;
  Batch<double> parts;  // the real parts of the lines, and then the imaginary ones
  Batch<double> transposed;
};

}  // namespace detail

namespace measurement {

// Every frequency in these rows of the transform, or in these columns.
inline std::vector<Frequency> fourier_rows(const Space& space, const std::vector<int>& rows) {
  std::vector<Frequency> all;
  for (const int row : rows) {
    for (int column = 0; column < detail::Planes(space).width; ++column)
      all.push_back({row, column});
  }
  return all;
}

inline std::vector<Frequency> fourier_columns(const Space& space, const std::vector<int>& columns) {
  std::vector<Frequency> all;
  for (const int column : columns) {
    for (int row = 0; row < detail::Planes(space).height; ++row) all.push_back({row, column});
  }
  return all;
}

template <detail::HasFixedSize TheSpace = detail::GivenSpace>
class Fourier : public detail::Takes<TheSpace> {
 public:
  explicit Fourier(const std::vector<Frequency>& kept) : Fourier(TheSpace::space, kept) {}
  Fourier(const Space& space, const std::vector<Frequency>& kept)
      : detail::Takes<TheSpace>(space),
        planes_(space),
        images_((planes_.channels + 1) / 2),
        down_(planes_.height, kept, &Frequency::row),
        across_(planes_.width, kept, &Frequency::column) {
    if (kept.empty()) detail::fail("Fourier: expected at least one frequency, found none");
    if (planes_.channels > 1 && planes_.channels % 2 != 0) {
      detail::fail("Fourier: expected one real channel or pairs of them for complex images, found ",
                   planes_.channels, " channels");
    }
  }

  [[nodiscard]] Eigen::Index outputs() const { return 2 * images_ * std::ssize(down_.places); }
  // The real parts as one channel and the imaginary parts as another, for a Map that follows.
  [[nodiscard]] Space output() const { return image_space(2, images_, std::ssize(down_.places)); }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    detail::require_length(x, planes_.size(), "apply");
    Eigen::VectorXd y = Eigen::VectorXd::Zero(outputs());
    for (Eigen::Index channel = 0; channel < planes_.channels; ++channel) {
      const Eigen::Map<const Batch<double>> image(x.data() + channel * planes_.pixels(),
                                                  planes_.height, planes_.width);
      const Batch<double> products = between(down_.parts, image, across_.transposed);
      for_each_term(channel, [&](Eigen::Index at, Eigen::Index row, Eigen::Index column,
                                 double sign) { y[at] += sign * products(row, column); });
    }
    return y;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    detail::require_length(y, outputs(), "adjoint");
    Eigen::VectorXd x(planes_.size());
    for (Eigen::Index channel = 0; channel < planes_.channels; ++channel) {
      Batch<double> products = Batch<double>::Zero(2 * down_.count, 2 * across_.count);
      for_each_term(channel, [&](Eigen::Index at, Eigen::Index row, Eigen::Index column,
                                 double sign) { products(row, column) += sign * y[at]; });
      Eigen::Map<Batch<double>>(x.data() + channel * planes_.pixels(), planes_.height,
                                planes_.width) = between(down_.transposed, products, across_.parts);
    }
    return x;
  }

 private:
  // A B C, in the cheaper order.
  static Batch<double> between(const Batch<double>& a, const Batch<double>& b,
                               const Batch<double>& c) {
    using detail::product_of;
    if (a.rows() * b.cols() * (b.rows() + c.cols()) < b.rows() * c.cols() * (b.cols() + a.rows()))
      return product_of(product_of(a, b), c);
    return product_of(a, product_of(b, c));
  }

  // A product of a wave down, a channel and a wave across has a factor i for each of the three that
  // is an imaginary part. It adds, with a sign, to the output `at`.
  void for_each_term(Eigen::Index channel, const auto& visit) const {
    const Eigen::Index kept = std::ssize(down_.places);
    for (const Eigen::Index down : {0, 1}) {
      for (const Eigen::Index across : {0, 1}) {
        const Eigen::Index power = down + across + channel / images_;
        const Eigen::Index first = (power % 2 * images_ + channel % images_) * kept;
        for (Eigen::Index i = 0; i < kept; ++i) {
          visit(first + i, down * down_.count + down_.places[i],
                across * across_.count + across_.places[i], power < 2 ? 1.0 : -1.0);
        }
      }
    }
  }

  detail::Planes planes_;
  Eigen::Index images_;
  detail::Waves down_;
  detail::Waves across_;
};

}  // namespace measurement
}  // namespace leftinv
