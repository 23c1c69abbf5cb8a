// The parts of the library that do not depend on a network's type. With the tests on, they are
// compiled once, optimised, and every test, page and example links to them.
#pragma once

#include <leftinv/leftinv.hpp>
#include <leftinv/principal_components.hpp>

#ifndef LEFTINV_INSTANCE
#define LEFTINV_INSTANCE extern template
#endif

namespace leftinv {

#define LEFTINV_INSTANCES(T)                                                                    \
  LEFTINV_INSTANCE class Objective<T>;                                                          \
  namespace detail {                                                                            \
  LEFTINV_INSTANCE class Network<T>;                                                            \
  LEFTINV_INSTANCE class Route<T>;                                                              \
  LEFTINV_INSTANCE class LossRunner<T>;                                                         \
  LEFTINV_INSTANCE std::shared_ptr<const Compiled> compile<T>(Outline, const Grid&,             \
                                                              Compiled::Recorder);              \
  LEFTINV_INSTANCE FitReport train(Network<T>&, const Dataset<T>&, const LossText&,             \
                                   const FitOptions&, bool);                                    \
  LEFTINV_INSTANCE FitReport train(Network<T>&, const Stream<T>&, const LossText&,              \
                                   const FitOptions&, bool);                                    \
  LEFTINV_INSTANCE void multiply<T, NoFinish>(const Product<T>&);                               \
  LEFTINV_INSTANCE void multiply<T, primitives::Map<FormulaValue<ReLU::formula>>>(              \
      const Product<T>&);                                                                       \
  LEFTINV_INSTANCE void multiply_vector<T, NoFinish>(const VectorProduct<T>&);                  \
  LEFTINV_INSTANCE void multiply_vector<T, primitives::Map<FormulaValue<ReLU::formula>>>(       \
      const VectorProduct<T>&);                                                                 \
  LEFTINV_INSTANCE void run_elementwise(const Call&, const Memory&, VectorLoop<T>);             \
  LEFTINV_INSTANCE Vector<T> long_function<Op::exp>(Vector<T>);                                 \
  LEFTINV_INSTANCE Vector<T> long_function<Op::log>(Vector<T>);                                 \
  LEFTINV_INSTANCE Vector<T> long_function<Op::log1p>(Vector<T>);                               \
  LEFTINV_INSTANCE Vector<T> long_function<Op::tanh>(Vector<T>);                                \
  LEFTINV_INSTANCE void primitives::Gather::run<T>(const Call&, const Memory&);                 \
  LEFTINV_INSTANCE void primitives::Broadcast::run<T>(const Call&, const Memory&);              \
  LEFTINV_INSTANCE void primitives::Sum::run<T>(const Call&, const Memory&);                    \
  LEFTINV_INSTANCE void primitives::Transpose::run<T>(const Call&, const Memory&);              \
  LEFTINV_INSTANCE void primitives::CoupleReflections::run<T>(const Call&, const Memory&);      \
  LEFTINV_INSTANCE void primitives::Reflect::run<T>(const Call&, const Memory&);                \
  LEFTINV_INSTANCE void primitives::PseudoInverse::run<T>(const Call&, const Memory&);          \
  LEFTINV_INSTANCE TensorFile model_file(const Compiled&, const T*);                            \
  LEFTINV_INSTANCE std::vector<T> take_blocks(TensorFile&, const Outline&, const std::string&); \
  LEFTINV_INSTANCE std::string c_header(const Network<T>&, Compiled::Recorder,                  \
                                        const std::string&);                                    \
  }
LEFTINV_INSTANCES(float)
LEFTINV_INSTANCES(double)
#undef LEFTINV_INSTANCES

LEFTINV_INSTANCE detail::Vector<float> detail::exponential(const Vector<float>&);
LEFTINV_INSTANCE Eigen::MatrixXd detail::leading_reflectors(const Eigen::MatrixXd&, detail::Index);
LEFTINV_INSTANCE detail::TensorFile detail::read_safetensors<>(const std::filesystem::path&);
LEFTINV_INSTANCE void detail::write_safetensors<>(const std::filesystem::path&, const TensorFile&);

}  // namespace leftinv
