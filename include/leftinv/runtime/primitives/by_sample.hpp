// The primitives with vectors across features, which transforms/by_sample.hpp puts in the place of
// others. They come after differentiation, and no file or C holds them.
#pragma once

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// (W, perhaps a bias) -> both, packed into panels.
struct Pack {
  static constexpr const char* name = "pack";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().pack;
  }
};

// (packed W and b, x) -> W x + b, by sample. Its function may be a rectifier to end in. A third
// input is a ReLU's results, and only the units that were active there stay. For one sample, a
// third and a fourth are the matrix and bias of a further map to a few outputs.
struct PanelProduct {
  static constexpr const char* name = "panel_product";

  template <class T>
  static Run runner(const Call& call) {
    return cpu<T>().panel_product_for(call);
  }
};

// (g by sample, x in lanes) -> the total of x g'.
struct PanelOuter {
  static constexpr const char* name = "panel_outer";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().panel_outer;
  }
};

// (W, x by sample, perhaps a bias) -> W x + b in lanes, for a few outputs. It may end in a
// rectifier too.
struct Dots {
  static constexpr const char* name = "dots";

  template <class T>
  static Run runner(const Call& call) {
    return cpu<T>().dots_for(call);
  }
};

// (packed W, g, h) -> W' g where h > 0, and 0 elsewhere, for one sample.
struct GatedDots {
  static constexpr const char* name = "gated_dots";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().gated_dots;
  }
};

struct MapBySample {
  static constexpr const char* name = "map_by_sample";

  template <class T>
  static Run runner(Call& call) {
    return choose_loop<T>(call).map_by_sample;
  }
};

struct ToLanes {
  static constexpr const char* name = "to_lanes";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().to_lanes;
  }
};

struct ToSamples {
  static constexpr const char* name = "to_samples";

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().to_samples;
  }
};

}  // namespace leftinv::detail::primitives
