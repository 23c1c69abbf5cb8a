// Layers map spaces. A space has channels at one or more sites, and a domain for each channel.
#pragma once

#include <cstdint>
#include <numbers>
#include <string>

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/show.hpp"

namespace leftinv {

inline constexpr Interval unit_interval = Interval::closed(0, 1);
inline constexpr Interval angles{-std::numbers::pi, std::numbers::pi, false, true};

namespace detail {

// Stretches of neighbouring channels with one domain. Plain data, which compilers copy cheaply.
struct Runs {
  static constexpr int capacity = 64;
  static constexpr int too_many = -1;
  struct Run {
    PlainInterval domain;
    int end;  // one past its last channel
  };

  int count;  // 0 if all channels have one domain
  Table<Run, capacity> run;
};

}  // namespace detail

struct Space {
  enum class Kind : std::uint8_t { any, vec, image, field };

  int channels = 0;  // 0 until a layer says
  Kind kind = Kind::any;
  int dim = 0;     // of the region that a field lives on
  int height = 0;  // of an image; 0 until a layer says
  int width = 0;
  Interval domain = {};  // it holds the values of every channel
  detail::Runs runs = {};

  // The numbers of one sample, or of one node of a field.
  [[nodiscard]] constexpr int size() const {
    return height > 0 ? channels * height * width : channels;
  }

  [[nodiscard]] constexpr Space with_channels(int count) const {
    Space other = *this;
    other.channels = count;
    if (count != channels && runs.count != 0) other.runs = {};
    return other;
  }
  [[nodiscard]] constexpr Space with_domain(const Interval& values) const {
    Space other = *this;
    other.domain = values;
    if (runs.count != 0) other.runs = {};
    return other;
  }

  // Channel i gets the domain domain_for(i).
  [[nodiscard]] constexpr Space with_domains(const auto& domain_for) const {
    Space other = with_domain(domain_for(0));
    detail::Runs& all = other.runs;
    int count = 0;
    Interval last;
    for (int i = 0; i < channels; ++i) {
      const Interval next = domain_for(i);
      if (i == 0 || next != last) {
        other.domain = detail::intervals::hull(other.domain, last = next);
        ++count;
      }
      if (count <= detail::Runs::capacity) all.run[count - 1] = {detail::plain(next), i + 1};
    }
    if (count <= 1 || count > detail::Runs::capacity) all = {};
    if (count > 1) all.count = count > detail::Runs::capacity ? detail::Runs::too_many : count;
    return other;
  }

  [[nodiscard]] constexpr Interval domain_of(int channel) const {
    for (int i = 0; i < runs.count; ++i) {
      if (channel < runs.run[i].end) return runs.run[i].domain.interval();
    }
    return domain;
  }

  // Calls visit(domain, first, end) for each stretch of channels with one domain.
  constexpr void for_each_run(const auto& visit) const {
    if (is_uniform()) visit(domain, 0, channels);
    for (int i = 0; i < runs.count; ++i)
      visit(runs.run[i].domain.interval(), i == 0 ? 0 : runs.run[i - 1].end, runs.run[i].end);
  }

  [[nodiscard]] constexpr bool is_uniform() const { return runs.count <= 0; }
  [[nodiscard]] constexpr bool is_whole() const { return is_uniform() && domain == Interval{}; }

  // Whether each channel's domain holds that of the same channel of `inner`.
  [[nodiscard]] constexpr bool holds_values_of(const Space& inner) const {
    if (is_uniform()) return domain.contains(inner.domain);
    bool holds = channels == inner.channels;
    for_each_run([&](const Interval& outer, int first, int end) {
      inner.for_each_run([&](const Interval& values, int from, int to) {
        holds &= to <= first || from >= end || outer.contains(values);
      });
    });
    return holds;
  }
  [[nodiscard]] constexpr bool has_domains_of(const Space& other) const {
    if (is_uniform() && other.is_uniform()) return domain == other.domain;
    return holds_values_of(other) && other.holds_values_of(*this);
  }
};

// N numbers.
template <int N, Interval Domain = Interval{}>
struct Vec {
  static constexpr Space space{.channels = N, .kind = Space::Kind::vec, .domain = Domain};
};

// A number from each of these intervals.
template <Interval... Domains>
  requires(sizeof...(Domains) > 0)
struct VecOf {
  static constexpr Space space = [] {
    const detail::Table<Interval, sizeof...(Domains)> domains{Domains...};
    return Vec<sizeof...(Domains)>::space.with_domains([&](int i) { return domains[i]; });
  }();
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
  if (space.is_whole()) return text;
  const char* separator = " in ";
  space.for_each_run([&](const Interval& domain, int first, int end) {
    text.append(separator).append(to_string(domain));
    if (end - first > 1 && !space.is_uniform())
      text.append("^").append(std::to_string(end - first));
    separator = " x ";
  });
  return text;
}

}  // namespace leftinv
