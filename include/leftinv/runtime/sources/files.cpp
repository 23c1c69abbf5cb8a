// Model files and checkpoints.
#include "leftinv/runtime/bodies/files.hpp"
#include "leftinv/runtime/bodies/checkpoint.hpp"

namespace leftinv::detail {

#define LEFTINV_INSTANCES(T)                                                                      \
  template void save_network(const Network<T>&, const std::filesystem::path&, const TensorFile*); \
  template Network<T> read_any_model(const std::filesystem::path&, std::size_t, TensorFile*);     \
  template void write_state(const Checkpoint&, const TrainingState<T>&);                          \
  template bool read_state(const Checkpoint&, TrainingState<T>&);
LEFTINV_INSTANCES(float)
LEFTINV_INSTANCES(double)

}  // namespace leftinv::detail
