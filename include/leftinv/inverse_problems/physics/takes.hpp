// The space that an operator takes: named in its type, where the compiler checks it against a
// model, or given when the program runs.
#pragma once

#include <Eigen/Core>
#include <limits>
#include <ostream>
#include <type_traits>

#include "leftinv/base/error.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv {

// The space of Image<channels, height, width>.
inline Space image_space(Eigen::Index channels, Eigen::Index height, Eigen::Index width) {
  constexpr int most = std::numeric_limits<int>::max();
  if (channels < 1 || height < 1 || width < 1 || height > most / channels / width) {
    detail::fail("image_space: expected positive sides and at most ", most, " numbers, found ",
                 channels, " x ", height, " x ", width);
  }
  return {.channels = static_cast<int>(channels),
          .kind = Space::Kind::image,
          .height = static_cast<int>(height),
          .width = static_cast<int>(width)};
}

// The space of the fields on a grid, as physics takes them: an image of one row.
inline Space field_space(const Grid& grid, Eigen::Index channels = 1) {
  if (grid.size() < 1 || channels < 1) {
    detail::fail("field_space: expected nodes and channels, found ", grid.size(), " and ",
                 channels);
  }
  return image_space(channels, 1, grid.size());
}

namespace detail {

struct GivenSpace {};

template <class TheSpace>
concept HasFixedSize = std::is_same_v<TheSpace, GivenSpace> ||
                       (TheSpace::space.kind != Space::Kind::field && TheSpace::space.size() > 0);

template <class TheSpace>
concept IsImage = std::is_same_v<TheSpace, GivenSpace> ||
                  (TheSpace::space.kind == Space::Kind::image && TheSpace::space.size() > 0);

// A vector counts as an image of one row.
struct Planes {
  Eigen::Index channels;
  Eigen::Index height;
  Eigen::Index width;

  explicit Planes(const Space& space)
      : channels(space.height > 0 ? space.channels : 1),
        height(space.height > 0 ? space.height : 1),
        width(space.height > 0 ? space.width : space.channels) {
    if (space.kind == Space::Kind::field || space.size() < 1)
      fail("expected a vector or an image of known size, found the space ", to_string(space));
  }

  [[nodiscard]] Eigen::Index pixels() const { return height * width; }
  [[nodiscard]] Eigen::Index size() const { return channels * pixels(); }
  bool operator==(const Planes&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const Planes& planes) {
  return out << planes.channels << " x " << planes.height << " x " << planes.width;
}

template <class TheSpace>
struct Takes {
  static constexpr Space input = TheSpace::space;

  explicit Takes(const Space& space) {
    if (Planes(space) != Planes(input))
      fail("operator: expected the ", Planes(input), " of its type, found ", Planes(space));
  }
};

template <>
struct Takes<GivenSpace> {
  Space input;

  explicit Takes(const Space& space) : input(space) { static_cast<void>(Planes(space)); }
};

// The numbers of a field, and then the coefficients of its equation.
inline Space followed_by(Eigen::Index size, Eigen::Index coefficients) {
  if (coefficients < 1) fail("coefficients: expected at least 1, found ", coefficients);
  return image_space(1, 1, size + coefficients);
}

inline void require_length(const Eigen::VectorXd& x, Eigen::Index length, const char* what) {
  if (x.size() != length) fail(what, ": expected ", length, " numbers, found ", x.size());
}

}  // namespace detail
}  // namespace leftinv
