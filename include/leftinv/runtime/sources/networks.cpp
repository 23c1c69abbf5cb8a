// Making and running networks.
#include "leftinv/runtime/bodies/define.hpp"
#include "leftinv/runtime/bodies/emit.hpp"
#include "leftinv/runtime/bodies/in_place.hpp"
#include "leftinv/runtime/bodies/network.hpp"
#include "leftinv/runtime/bodies/procedure.hpp"
#include "leftinv/runtime/bodies/route.hpp"

namespace leftinv::detail {

#define LEFTINV_INSTANCES(T)                                            \
  template class Network<T>;                                            \
  template class Procedure<T>;                                          \
  template class Route<T>;                                              \
  template std::string c_header(const Network<T>&, const std::string&); \
  template void write_c_header(const Network<T>&, const std::string&, const std::filesystem::path&);
LEFTINV_INSTANCES(float)
LEFTINV_INSTANCES(double)

}  // namespace leftinv::detail
