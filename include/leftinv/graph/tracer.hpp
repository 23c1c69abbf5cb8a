// What the text of a layer or of a loss talks to. It is an interface, so that a user's file
// compiles nothing that records.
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

// One function of one kind of layer.
using LayerText = Handle (*)(Tracer&, Handle);

class Tracer {
 public:
  virtual ~Tracer() = default;

  [[nodiscard]] virtual const Definition& definition() const = 0;
  // The one whose text is being read.
  [[nodiscard]] virtual const LayerOutline& layer() const = 0;

  // Each of these is a statement.
  virtual Handle call(const char* name, std::span<const Handle> in, std::span<const int> integers,
                      const FunctionText& function) = 0;
  virtual Handle call_with_table(const char* name, std::span<const Handle> in, int rows,
                                 int columns, std::vector<double> table) = 0;
  virtual Handle number(double value) = 0;
  virtual Handle block(std::size_t index) = 0;
  virtual void add_log_det(Handle term, int copies) = 0;
  virtual void expose(const char* name, Handle matrix) = 0;

  // Through the layers inside the present one, which have these texts.
  virtual Handle walk(const LayerText* texts, Direction way, std::span<const std::size_t> layers,
                      Handle x, bool adds_log_det) = 0;

  // The rest serves losses and procedures, which see the whole network.
  virtual Handle input(int rows, int sites) = 0;
  // The values, and then the log-det if the task has one. It throws unless the facts allow it.
  virtual std::pair<Handle, Handle> ask(Task task, Handle x) = 0;
  // The values and the log-det of the outermost layers [first, last).
  virtual std::pair<Handle, Handle> part(Direction way, std::size_t first, std::size_t last,
                                         Handle x) = 0;
  // Of one number a sample, by an input.
  virtual Handle gradient(Handle total, Handle by) = 0;
  // Of y, where the input x moves along `direction`.
  virtual Handle tangent(Handle y, Handle x, Handle direction) = 0;
};

}  // namespace leftinv::detail
