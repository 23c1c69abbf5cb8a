// The random numbers from which a base distribution makes one sample, at each site.
#pragma once

namespace leftinv {

struct Noise {
  int normal = 0;
  int uniform = 0;
};

}  // namespace leftinv
