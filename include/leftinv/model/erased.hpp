// What an AnyModel asks of its model. The two may be compiled with different flags, so only plain
// numbers and the standard library's types pass between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>

#include "leftinv/base/random.hpp"
#include "leftinv/formula/facts.hpp"
#include "leftinv/runtime/inverse_checks.hpp"

namespace leftinv {
class Grid;
}

namespace leftinv::detail {

template <class T>
class Network;

enum class Question : std::uint8_t {
  forward,
  inverse,
  forward_with_log_det,
  inverse_with_log_det,
  log_det,
  log_volume,
  log_prob,
  base_log_prob
};

template <class T>
struct PlainRows {
  const T* data = nullptr;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t columns = 0;
  std::ptrdiff_t stride = 0;
};

template <class T>
struct PlainManner {
  PlainRows<T> context;
  int threads = 1;
};

// Results are written one row after another: values to `out`, and a log-det beside them to
// `log_det`.
template <class T>
struct Erased {
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t outputs = 0;
  std::ptrdiff_t context_size = 0;
  Fact injective;
  Fact surjective;
  std::string description;
  const Grid* grid = nullptr;
  std::span<const T> parameters;

  virtual ~Erased() = default;
  [[nodiscard]] virtual Network<T>& network() = 0;
  [[nodiscard]] virtual std::shared_ptr<Erased> copy() const = 0;
  virtual void answer(Question question, PlainRows<T> rows, PlainManner<T> how, T* out,
                      T* log_det) const = 0;
  virtual void sample(std::ptrdiff_t count, Seed seed, PlainManner<T> how, T* out) const = 0;
  [[nodiscard]] virtual InverseChecks check(PlainRows<T> y, PlainManner<T> how,
                                            const T* x) const = 0;
  [[nodiscard]] virtual const void* as(const std::type_info& type) const = 0;
};

// Defined where models are.
template <class Typed>
class ErasedAs;

}  // namespace leftinv::detail
