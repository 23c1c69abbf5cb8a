// Random ellipses inside a body, with values from 0 to 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <leftinv/base/batch.hpp>
#include <leftinv/base/random.hpp>
#include <numbers>
#include <vector>

namespace examples {

// On [-1, 1] x [-1, 1].
class Ellipse {
 public:
  Ellipse(leftinv::Random& random, double shift, double least_axis, double most_axis,
          double least_value) {
    const auto between = [&](double low, double high) {
      return low + (high - low) * random.uniform();
    };
    x_ = between(-shift, shift);
    y_ = between(-shift, shift);
    first_axis_ = between(least_axis, most_axis);
    second_axis_ = between(least_axis, most_axis);
    const double angle = between(0, std::numbers::pi);
    cosine_ = std::cos(angle);
    sine_ = std::sin(angle);
    value_ = between(least_value, 0.5);
  }

  [[nodiscard]] double at(double x, double y) const {
    const double along = ((x - x_) * cosine_ + (y - y_) * sine_) / first_axis_;
    const double across = ((y - y_) * cosine_ - (x - x_) * sine_) / second_axis_;
    return along * along + across * across <= 1 ? value_ : 0;
  }

 private:
  double x_, y_, first_axis_, second_axis_, cosine_, sine_, value_;
};

// Each pixel is the mean of 3 x 3 points.
inline leftinv::Batch<float> phantoms(int count, leftinv::Seed seed, int height = 32,
                                      int width = 32) {
  leftinv::Batch<float> images = leftinv::Batch<float>::Zero(count, Eigen::Index{height} * width);
  for (int image = 0; image < count; ++image) {
    leftinv::Random random(seed, image);
    const Ellipse body(random, 0.05, 0.65, 0.9, 0.3);
    std::vector<Ellipse> organs;
    for (auto left = 3 + random.below(4); left > 0; --left)
      organs.emplace_back(random, 0.5, 0.08, 0.35, -0.3);
    for (int row = 0; row < 3 * height; ++row) {
      for (int column = 0; column < 3 * width; ++column) {
        const double x = (2 * column + 1.0) / (3 * width) - 1;
        const double y = (2 * row + 1.0) / (3 * height) - 1;
        double value = body.at(x, y);
        if (value == 0) continue;
        for (const Ellipse& organ : organs) value += organ.at(x, y);
        images(image, row / 3 * width + column / 3) +=
            static_cast<float>(std::clamp(value, 0.0, 1.0) / 9);
      }
    }
  }
  return images;
}

}  // namespace examples
