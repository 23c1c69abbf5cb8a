// Layers map spaces. A space has channels at one or more sites, and a domain for every number.
#pragma once

#include <cstdint>
#include <numbers>
#include <string>

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/show.hpp"

namespace leftinv {

inline constexpr Interval unit_interval = Interval::closed(0, 1);
inline constexpr Interval angles{-std::numbers::pi, std::numbers::pi, false, true};

struct Space {
  enum class Kind : std::uint8_t { any, vec, image, field };

  int channels = 0;  // 0 until a layer says
  Kind kind = Kind::any;
  int dim = 0;     // of the region that a field lives on
  int height = 0;  // of an image; 0 until a layer says
  int width = 0;
  Interval domain = {};

  // The numbers of one sample, or of one node of a field.
  [[nodiscard]] constexpr int size() const {
    return height > 0 ? channels * height * width : channels;
  }

  [[nodiscard]] constexpr Space with_channels(int count) const {
    Space other = *this;
    other.channels = count;
    return other;
  }
  [[nodiscard]] constexpr Space with_domain(const Interval& values) const {
    Space other = *this;
    other.domain = values;
    return other;
  }
  [[nodiscard]] constexpr bool is_whole() const { return domain == Interval{}; }
};

// N numbers.
template <int N, Interval Domain = Interval{}>
struct Vec {
  static constexpr Space space{.channels = N, .kind = Space::Kind::vec, .domain = Domain};
};

template <int Channels, int Height, int Width, Interval Domain = Interval{}>
struct Image {
  static constexpr Space space{.channels = Channels,
                               .kind = Space::Kind::image,
                               .height = Height,
                               .width = Width,
                               .domain = Domain};
};

// A function with values in R^Channels, sampled on a grid that is chosen at run time.
template <int Channels, int Dim = 1, Interval Domain = Interval{}>
struct Field {
  static constexpr Space space{
      .channels = Channels, .kind = Space::Kind::field, .dim = Dim, .domain = Domain};
};

namespace detail {

// "Name<a, b>"
template <class... Arguments>
[[gnu::cold, gnu::noinline]] std::string spelled(const char* name, const Arguments&... arguments) {
  std::string text = name;
  const char* separator = "<";
  [[maybe_unused]] const auto append = [&](const auto& argument) {
    text += separator;
    separator = ", ";
    if constexpr (requires { text.append(argument); }) {
      text += argument;
    } else {
      append_number(text, argument);
    }
  };
  (append(arguments), ...);
  return text + (sizeof...(Arguments) == 0 ? "<>" : ">");
}

}  // namespace detail

inline std::string to_string(const Space& space) {
  const std::string size = space.channels > 0 ? std::to_string(space.channels) : "?";
  std::string text = detail::spelled("Vec", size);
  if (space.kind == Space::Kind::field) text = detail::spelled("Field", size, space.dim);
  if (space.kind == Space::Kind::image)
    text = detail::spelled("Image", size, space.height, space.width);
  return space.is_whole() ? text : text + " in " + to_string(space.domain);
}

}  // namespace leftinv
