// y = relu(Wx + b) across channels, with W and b in the type. The compiler decides whether it is
// injective. To run its inverse, include <leftinv/weights.hpp>.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>

#include "leftinv/exact/certificate_of.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/symbolic.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

// FNV-1a over the numbers' bits, so that a file does not load under other weights.
template <int M, int N>
constexpr std::uint64_t fingerprint(const Weights<M, N>& weights) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (int j = 0; j < M; ++j) {
    for (int i = 0; i <= N; ++i) {
      const auto bits = std::bit_cast<std::uint64_t>(i < N ? weights.W[j][i] : weights.b[j]);
      for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ (bits >> shift & 255)) * 0x100000001b3;
    }
  }
  return hash;
}

template <int N>
constexpr void append_point(Note& note, const StaticPoint<N>& point) {
  for (int i = 0; i < N; ++i) {
    const double entry = point.approximate(i);
    note += i == 0 ? "(" : ", ";
    if (exact::is_finite(entry)) {
      append_number(note, entry);
    } else {
      note += "...";
    }
  }
  note += ")";
}

template <int N>
constexpr Violation obstacle_of(const StaticCertificate<N>& certificate) {
  if (certificate.proved()) return {};
  if (!certificate.refuted()) return {Rule::weights_must_be_decided, certificate.reason};
  Violation collision{Rule::weights_must_have_no_collision};
  append_point(collision.text, certificate.collision.first);
  append_point(collision.text += " and ", certificate.collision.second);
  return collision;
}

// A number that float would make infinite, or the largest weight of a unit that float would make
// constant. It is 0 if there is none.
template <int M, int N>
constexpr double weight_beyond_float(const Weights<M, N>& weights) {
  const auto size = [](double number) { return number < 0 ? -number : number; };
  Symbols seen;
  for (int j = 0; j < M; ++j) {
    seen.add_factor(*std::ranges::max_element(weights.W[j], {}, size));
    if (size(weights.b[j]) > 1) seen.add_factor(weights.b[j]);
  }
  return seen.wide_factor;
}

}  // namespace detail

template <Weights Numbers, int MaxNodes = 500>
struct FixedReLU {
  static constexpr auto weights = Numbers;
  static constexpr Space input{.channels = weights.inputs};

  static std::string name() {
    return detail::spelled("FixedReLU", weights.inputs, weights.outputs,
                           std::to_string(detail::fingerprint(weights)));
  }

  static constexpr Description describe(const Setting& setting) {
    if constexpr (detail::exact::all_finite(Numbers)) {
      constexpr const auto& certificate = certificate_of<Numbers, MaxNodes>;
      const Interval values = Interval::closed(0, Interval::infinity);
      const bool applies = !certificate.refuted() || setting.input.is_whole();
      return {.output = setting.input.with_channels(weights.outputs).with_domain(values),
              .injective = applies ? Fact{certificate.verdict, certificate.reason}
                                   : unknown("it has collisions that may be out of reach"),
              .onto = weights.outputs > weights.inputs ? refuted("it has more outputs than inputs")
                                                       : unknown("its range is not examined"),
              .obstacle = detail::obstacle_of(certificate),
              .off_range = OffRange::defined,
              .wide_factor = detail::weight_beyond_float(Numbers)};
    } else {
      return refusal(Violation{Rule::weights_must_be_finite});
    }
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto W =
        op.constant(weights.outputs, weights.inputs, [](int j, int i) { return weights.W[j][i]; });
    const auto b = op.constant(weights.outputs, 1, [](int j, int /*i*/) { return weights.b[j]; });
    return rectify(op.affine(W, x, b));
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    const auto entry = [](int j, int i) {
      return i < weights.inputs ? weights.W[j][i] : weights.b[j];
    };
    return op.call_with_table("preimage", {y}, weights.outputs, weights.inputs + 1, entry);
  }
};

template <Weights Numbers, int MaxNodes = 500>
inline constexpr FixedReLU<Numbers, MaxNodes> fixed_relu{};

}  // namespace leftinv
