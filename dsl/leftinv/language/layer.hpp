// What a layer is told and what it answers. docs/adding-a-layer.md describes the protocol.
#pragma once

#include <cstdint>

#include "leftinv/formula/facts.hpp"
#include "leftinv/language/rules.hpp"
#include "leftinv/language/space.hpp"
#include "leftinv/language/stretch.hpp"

namespace leftinv {

enum class Demand : std::uint8_t { none, injective, bijective };

// An affine layer and a rectifier after it are judged as one unit. The last three leave values
// as they are, and declare something about the network.
enum class Role : std::uint8_t { other, affine, rectifier, space, context, base };

struct Setting {
  Space input = {};  // its domain holds every value that can arrive
  Demand demand = Demand::none;
  bool before_rectifier = false;  // an affine layer whose rectifier is under the demand too
  int affine_inputs = 0;          // for that rectifier, the affine layer's n
  bool starts_at_zero = false;    // the last layer of a conditioner
  bool at_start = false;          // only declarations come before, and no layer holds this one
  bool has_base = false;
  int context = 0;  // channels that conditioners receive after their own input
  // Under Conditioned: by this factor the layer may exceed its least distortion. Otherwise 0.
  double ratio = 0;
  double gain = 1;  // and by this power of two it scales its values, if it `takes_gain`

  [[nodiscard]] constexpr bool demanded() const { return demand != Demand::none; }
};

// What a left inverse does with numbers that need not be values of its layer.
enum class OffRange : std::uint8_t {
  unknown,
  defined,  // it takes any real numbers
  picks     // it only picks among those that it is given
};

struct Description {
  Space output = {};            // its domain holds every value that can leave
  Fact injective = {};          // on the input space, for all parameters
  Fact onto = {};               // every point of the output space is a value, for all parameters
  Violation obstacle = {};      // what to report if injectivity is needed and not proved
  Violation violation = {};     // a rule that is broken whatever the demand
  detail::Note shortfall = {};  // the part to name if it is not onto
  bool declares_domain = false;
  Space declared = {};  // with the last, the domains against which "onto" is judged from here on
  bool moves_channels = false;  // so a declared domain moves with its channel
  int context_size = 0;         // of a Context: what users give
  int context_features = 0;     // and what conditioners receive
  OffRange off_range = OffRange::unknown;
  bool defined = true;     // on the whole input space; see detail::described
  double wide_factor = 0;  // a constant of its own that float cannot hold, if any
  // It adds its log-det, and its inverse gives NaN or a preimage. That goes without saying if it is
  // a proved bijection.
  bool has_log_det = false;
  bool has_trained_end = false;  // of its image
  Stretch stretch = {};
  bool is_adjustable = false;  // it uses Setting::ratio
  bool takes_gain = false;
};

constexpr Description refusal(const Violation& violation) { return {.violation = violation}; }

// A bijection of R^n. It maps a smaller domain to a set that need not be a box.
constexpr Description bijection(const Setting& setting, const char* reason) {
  const char* const smaller = "its input is restricted";
  return {.output = setting.input.with_domain({}),
          .injective = proved(reason),
          .onto = setting.input.is_whole() ? proved(reason) : refuted(smaller),
          .off_range = OffRange::defined,
          .has_log_det = true};
}

// A bijection of the input space onto itself, whatever its domain.
constexpr Description rearrangement(const Setting& setting, const char* reason) {
  return {.output = setting.input,
          .injective = proved(reason),
          .onto = proved(reason),
          .off_range = OffRange::picks};
}

namespace detail {

// What `form` returns where the layer keeps its own text, also under the name of a derived struct.
struct Itself {};

constexpr Description with_stretch(Description description, const Stretch& stretch) {
  description.stretch = stretch;
  return description;
}

constexpr Description identity(const Setting& setting) {
  return with_stretch(rearrangement(setting, "the identity"), isometry);
}

// The identity, which states the domains that "onto" refers to.
constexpr Description declaration(const Setting& setting, const Space& declared) {
  Description description = identity(setting);
  description.declares_domain = true;
  description.declared = declared;
  return description;
}

// Output channel i is input channel source_of(i).
constexpr Description permutation(const Setting& setting, const auto& source_of) {
  Description description = with_stretch(rearrangement(setting, "a permutation"), isometry);
  const Space& x = setting.input;
  if (!x.is_uniform())
    description.output = x.with_domains([&](int i) { return x.domain_of(source_of(i)); });
  description.moves_channels = true;
  return description;
}

}  // namespace detail
}  // namespace leftinv
