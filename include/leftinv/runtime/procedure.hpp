// A further program on a model's numbers, such as a Jacobian-vector product, which the library
// traces when it needs it.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/graph/tracer.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv::detail {

struct Ports {
  std::vector<Handle> inputs;
  std::vector<Handle> outputs;
};

// It copies the numbers that the model has when it is made. Any number of threads may run it.
template <class T>
class Procedure {
 public:
  // `rows` is the usual number of rows: a few are quicker one by one than in a tile. A context, if
  // the network has one, follows the text's own inputs.
  Procedure(const Network<T>& network, const std::function<Ports(Tracer&)>& text, Index rows);

  [[nodiscard]] Index lanes() const { return lanes_; }

  // The first input decides the number of rows. An output without columns is not wanted.
  void run(std::initializer_list<Samples<const T>> inputs,
           std::initializer_list<Samples<T>> outputs) const;

 private:
  struct Code;
  int lanes_;
  std::shared_ptr<const Code> code_;
};

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/procedure.hpp"
#endif
