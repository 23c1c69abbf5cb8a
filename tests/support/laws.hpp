// The library's suite of laws as doctest checks. `Is` states which laws must apply, so that none is
// skipped quietly.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <leftinv/laws.hpp>
#include <string>
#include <vector>

#include "support/numbers.hpp"
#include "support/released.hpp"
#include "support/scratch.hpp"

namespace leftinv::testing {

enum class Is { a_map, injective, bijective };

using Laws = LawOptions;

namespace laws {

using detail::laws::at_context;
using detail::laws::Matrix;

inline void check_report(const LawReport& report) {
  for (const LawResult& law : report.laws) CHECK_MESSAGE(law.error <= law.tolerance, law.name);
}

inline void check_log_det(const std::function<Matrix(const Matrix&)>& forward, const Matrix& x,
                          double log_det) {
  CHECK(log_det == doctest::Approx(detail::laws::numerical_log_det(forward, x)).epsilon(1e-5));
}

inline void check_slope(const std::function<double(const Matrix&)>& value, const Matrix& at,
                        const Matrix& gradient) {
  CHECK(detail::laws::gradient_error(value, at, gradient) < 2e-5);
}

template <class F>
void check_gradients(const Model<F, double>& model, const Matrix& x, const Matrix& context) {
  LawReport report;
  detail::laws::test_gradients(model, x, context, report);
  check_report(report);
}

}  // namespace laws

template <class F, class T>
void check_emitted(const Model<F, T>& model, const Batch<T>& x, double tolerance,
                   const Batch<T>& context = {}) {
  LawReport report;
  detail::laws::test_emitted(model, x, context,
                             {.emitted = tolerance, .c_compilers = {LEFTINV_GCC, LEFTINV_CLANG}},
                             report);
  laws::check_report(report);
}

// The C of each network that has been through check_laws, named net0, net1 and so on.
inline std::vector<std::string> emitted_headers;

template <class F, Is Facts>
void check_laws(Laws options = {}) {
  static_assert(InjectiveMap<F> == (Facts != Is::a_map));
  static_assert(BijectiveMap<F> == (Facts == Is::bijective));
  INFO(description_of<F>());
  options.c_compilers = {LEFTINV_GCC, LEFTINV_CLANG};
  laws::check_report(test_laws<F>(options));
  check_released<F>(options);
  emitted_headers.push_back(
      emit_c(Model<F, double>(options.grid), "net" + std::to_string(emitted_headers.size())));
}

}  // namespace leftinv::testing
