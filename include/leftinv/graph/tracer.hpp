// Layers and losses call a Tracer, which records what they do. It is an abstract interface, so that
// a user's file need not compile the recorder.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/graph/definition.hpp"
#include "leftinv/graph/function_text.hpp"
#include "leftinv/graph/tasks.hpp"

namespace leftinv::detail {

// A tensor of a tracer.
struct Handle {
  int tensor = 0;
  int rows = 0;
  int sites = 1;
};

class Tracer;

// A function of a layer, such as its `forward`, with the types erased.
using LayerText = Handle (*)(Tracer&, Handle);

class Tracer {
 public:
  virtual ~Tracer() = default;

  [[nodiscard]] virtual const Definition& definition() const = 0;
  // The layer that is being traced.
  [[nodiscard]] virtual const LayerOutline& layer() const = 0;

  // Each of these adds a statement.
  virtual Handle call(const char* name, std::span<const Handle> in, std::span<const int> integers,
                      const FunctionText& function) = 0;
  virtual Handle call_with_table(const char* name, std::span<const Handle> in, int rows,
                                 int columns, std::vector<double> table) = 0;
  virtual Handle number(double value) = 0;
  virtual Handle block(std::size_t index) = 0;
  virtual void add_log_det(Handle term, int copies) = 0;
  virtual void expose(const char* name, Handle matrix) = 0;

  // Traces the layers that are nested in the present one. `texts` has a function for each.
  virtual Handle walk(const LayerText* texts, Direction way, std::span<const std::size_t> layers,
                      Handle x, bool adds_log_det) = 0;

  // The rest serves losses and procedures, which see the whole network.
  virtual Handle input(int rows, int sites) = 0;
  // The values, and then the log-det if the task has one. It throws unless the facts allow it.
  virtual std::pair<Handle, Handle> ask(Task task, Handle x) = 0;
  // The values and the log-det of the outermost layers [first, last).
  virtual std::pair<Handle, Handle> part(Direction way, std::size_t first, std::size_t last,
                                         Handle x) = 0;
  // The gradient of `total`, one number for each sample, with respect to the input `by`.
  virtual Handle gradient(Handle total, Handle by) = 0;
  // The derivative of y as the input x moves along `direction`.
  virtual Handle tangent(Handle y, Handle x, Handle direction) = 0;
};

}  // namespace leftinv::detail
