// Gradients, and what changes the numbers of a model.
#include "leftinv/runtime/bodies/half_precision.hpp"
#include "leftinv/runtime/bodies/principal_components.hpp"
#include "leftinv/runtime/bodies/train.hpp"

namespace leftinv::detail {

#define LEFTINV_INSTANCES(T)                                                                  \
  template FitReport train(Network<T>&, const TrainingData<T>&, const LossText&,              \
                           const FitOptions&);                                                \
  template FitReport train(Network<T>&, const Stream<T>&, const LossText&, const FitOptions&, \
                           bool);                                                             \
  template void check_training(const Network<T>&, const TrainingData<T>&, const FitOptions&); \
  template std::string data_identity(const TrainingData<T>&, const FitOptions&);              \
  template class LossFunction<T>;                                                             \
  template HalfReport round_to_half(Network<T>&, const Columns<T>*);                          \
  template void start_tall_linears(Network<T>&, const TrainingData<T>&);                      \
  template void start_at_codes(Network<T>&, const LayerOutline&, const TrainingData<T>&);
LEFTINV_INSTANCES(float)
LEFTINV_INSTANCES(double)

}  // namespace leftinv::detail
