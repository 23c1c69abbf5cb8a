// Layers without weights that act on all channels together.
#pragma once

#include <initializer_list>
#include <string>

#include "leftinv/language/layer.hpp"
#include "leftinv/random/variance.hpp"

namespace leftinv {

// x_i - mean(x). Before a unit with d equal weights 1 on N inputs, it takes d / N from all N
// weights. After a wide layer of such units it has the same effect.
struct GlobalInhibition {
  static constexpr Space input{.kind = Space::Kind::vec};

  static std::string name() { return "GlobalInhibition"; }
  static constexpr Description describe(const Setting& setting) {
    return {.output = setting.input.with_domain({}),
            .injective = refuted("it removes the mean"),
            .onto = refuted("its outputs add up to 0")};
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x - mean(x); }
};

// The mean of each run of In / Out channels.
template <int In, int Out>
struct MeanPool {
  static constexpr Space input{.channels = In};

  static std::string name() { return detail::spelled("MeanPool", In, Out); }
  static constexpr Description describe(const Setting& setting) {
    if (In <= 0 || Out <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Out, In});
    if (In % (Out > 0 ? Out : 1) != 0) {
      return refusal(Violation{Rule::pool_needs_groups_of_equal_size, Out, In});
    }
    if (In == Out) return rearrangement(setting, "the identity");
    return {.output = setting.input.with_channels(Out),
            .injective = refuted("it has fewer outputs than inputs"),
            .onto = proved("a constant run has any mean")};
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    constexpr int run = In / Out;
    const auto entry = [](int i, int j) { return j / run == i ? 1.0 / run : 0.0; };
    return op.product(op.constant(Out, In, entry), x);
  }
};

// The mean of each square of Side x Side pixels, of an image in row-major order.
template <int Height, int Width, int Side>
struct PatchPool {
  static constexpr Space input{.channels = Height * Width};
  static std::string name() { return detail::spelled("PatchPool", Height, Width, Side); }

  static constexpr Description describe(const Setting& setting) {
    for (const int length : {Height, Width}) {
      if (length <= 0 || Side <= 0) {
        return refusal(Violation{Rule::sizes_must_be_positive, Side, length});
      }
      if (length % side != 0) {
        return refusal(Violation{Rule::pool_needs_groups_of_equal_size, Side, length});
      }
    }
    return MeanPool<Height * Width, patches>::describe(setting);
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto entry = [](int patch, int pixel) {
      const int owner = pixel / Width / Side * (Width / Side) + pixel % Width / Side;
      return owner == patch ? 1.0 / (Side * Side) : 0.0;
    };
    return op.product(op.constant(patches, Height * Width, entry), x);
  }

 private:
  static constexpr int side = Side > 0 ? Side : 1;
  static constexpr int patches = Height / side * (Width / side);
};

// r_i^p / (sigma^p + r_i^p + (mu sum_j r_j)^p) of the rates r = max(x, 0) (Olsen, Bhandawat and
// Wilson 2010).
template <auto Power, auto HalfSaturation, auto Suppression>
struct DivisiveNormalisation {
  static constexpr Space input{.kind = Space::Kind::vec};

  static std::string name() {
    return detail::spelled("DivisiveNormalisation", Power, HalfSaturation, Suppression);
  }
  static constexpr Description describe(const Setting& setting) {
    return {.output = setting.input.with_domain(Interval::closed(0, 1)),
            .onto = refuted("no response reaches 1"),
            .violation = detail::first_of(
                detail::needs(detail::is_positive(Power), "power > 0"),
                detail::needs(detail::is_positive(HalfSaturation), "half saturation > 0"),
                detail::needs(Suppression == 0 || detail::is_positive(Suppression),
                              "suppression >= 0"))};
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    // All three terms are divided by the largest, so no power overflows. None sees 0, where its
    // derivative may be infinite.
    const auto response = [](auto rate, auto total) {
      const auto larger = [](auto a, auto b) { return if_less(a, b, b, a); };
      const auto largest = larger(larger(rate, Suppression * total), HalfSaturation);
      const auto raised = [&](auto term) {
        const auto r = term / largest;
        return if_less(0, r, pow(if_less(0, r, r, 1), Power), 0 * r);
      };
      const auto own = raised(rate);
      return own / (raised(HalfSaturation) + own + raised(Suppression * total));
    };
    const auto rates = op.map([](auto v) { return rectify(v); }, x);
    return op.map(response, rates, sum(rates));
  }
};

// x / |x|, and 0 for 0.
struct UnitSphere {
  static constexpr Space input{.kind = Space::Kind::vec};

  static std::string name() { return "UnitSphere"; }
  static constexpr Description describe(const Setting& setting) {
    return {.output = setting.input.with_domain(Interval::closed(-1, 1)),
            .injective = refuted("it removes the length"),
            .onto = refuted("its values lie on a sphere")};
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto divisor = [](auto size) { return if_less(0, size, size, 1); };
    // Dividing by the sum of magnitudes first keeps the squares from overflowing or vanishing.
    const auto scaled = x / op.map(divisor, sum(abs(x)));
    return scaled / sqrt(op.map(divisor, sum(scaled * scaled)));
  }
};

}  // namespace leftinv
