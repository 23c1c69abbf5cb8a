// What layers and losses compute with: channels at sites, for each sample or shared by all.
// Arithmetic works entry by entry, and repeats a number, a single channel or a single site.
#pragma once

#include <array>
#include <span>

#include "leftinv/cpu/compiled_loop.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/symbolic.hpp"
#include "leftinv/graph/tracer.hpp"

namespace leftinv::detail {

// T is the model's number, for which scalar functions are compiled.
template <class T>
class Tensor : public symbolic::Symbolic<Tensor<T>> {
 public:
  Tensor() = default;
  Tensor(Tracer& tracer, Handle handle) : tracer_(&tracer), handle_(handle) {}

  [[nodiscard]] int rows() const { return handle_.rows; }
  [[nodiscard]] int sites() const { return handle_.sites; }
  [[nodiscard]] Handle handle() const { return handle_; }

  [[nodiscard]] Tensor slice(int first, int count) const { return stride(first, 1, count, 0); }
  [[nodiscard]] Tensor reversed() const { return stride(rows() - 1, -1, rows(), 0); }
  [[nodiscard]] Tensor padded(int total) const { return stride(0, 1, rows(), total); }
  [[nodiscard]] Tensor pick(std::span<const int> indices) const { return after("pick", indices); }

  // Over all channels and sites of each sample.
  friend Tensor sum(const Tensor& x) { return x.after("sum", {}); }
  friend Tensor mean(const Tensor& x) { return sum(x) / (x.rows() * x.sites()); }

  template <Op operation, class... Operands>
  static Tensor make(const Operands&... operands) {
    Tracer* tracer = nullptr;
    ((tracer = tracer_of(operands, tracer)), ...);
    static_assert(!needs_constant(operation),
                  "use pow, root, soft_clip and leaky_rectify inside map(lambda, tensors...)");
    const std::array in{handle_of(operands, *tracer)...};
    return {*tracer,
            tracer->call("map", in, {}, LEFTINV_SET::text_of<Operation<operation>, T, Use::map>())};
  }

 private:
  [[nodiscard, gnu::noinline]] Tensor after(const char* name, std::span<const int> integers) const {
    return {*tracer_, tracer_->call(name, {&handle_, 1}, integers, {})};
  }
  [[nodiscard]] Tensor stride(int first, int step, int count, int total) const {
    return after("stride", std::array{first, step, count, total});
  }

  static Tracer* tracer_of(const Tensor& x, Tracer* /*known*/) { return x.tracer_; }
  static Tracer* tracer_of(double /*number*/, Tracer* known) { return known; }
  static Handle handle_of(const Tensor& x, Tracer& /*tracer*/) { return x.handle_; }
  static Handle handle_of(double number, Tracer& tracer) { return tracer.number(number); }

  Tracer* tracer_ = nullptr;
  Handle handle_;
};

}  // namespace leftinv::detail
