// The library's suite of laws as doctest checks. `Is` states which laws must apply, so that none is
// skipped quietly.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <leftinv/io/safetensors.hpp>
#include <leftinv/laws.hpp>
#include <string>
#include <vector>

#include "support/altered_models.hpp"
#include "support/cuda_program.hpp"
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

inline int altered_files = 0;
inline int altered_files_that_load = 0;

// A model is refused or runs, whatever its file holds. LEFTINV_ALTERATIONS asks for more trials,
// and LEFTINV_CORPUS names a folder in which to leave each model as a seed for fuzzing.
inline void check_altered_files(const AnyModel<double>& model) {
  static int models = 0;
  const Scratch scratch;
  const char* const corpus = std::getenv("LEFTINV_CORPUS");
  const auto path = corpus != nullptr ? std::filesystem::path(corpus) / std::to_string(++models)
                                      : scratch.path("model");
  save(model, path);
  const char* const asked = std::getenv("LEFTINV_ALTERATIONS");
  for (int left = asked != nullptr ? std::stoi(asked) : 6; left > 0; --left) {
    detail::TensorFile file = detail::read_safetensors(path);
    if (!goes_through([&] { Alterer(Seed{++altered_files}).alter(file); })) continue;
    detail::write_safetensors(scratch.path("altered"), file);
    const auto use = left % 2 == 0 ? &use_in_every_way<float> : &use_in_every_way<double>;
    altered_files_that_load += use(scratch.path("altered")) ? 1 : 0;
  }
}

// Of each network that has been through check_laws, named net0, net1 and so on.
inline std::vector<CudaCheck> cuda_checks;

template <class F, Is Facts>
void check_laws(Laws options = {}) {
  static_assert(InjectiveMap<F> == (Facts != Is::a_map));
  static_assert(BijectiveMap<F> == (Facts == Is::bijective));
  INFO(description_of<F>());
  // The C is the same for every instruction set. It is compiled for two widths of vectors.
  const bool tests_c = std::getenv("LEFTINV_CPU") == nullptr;
  options.c_compilers = {LEFTINV_GCC " -march=native", LEFTINV_CLANG};
  if (!tests_c) options.c_compilers.clear();
  laws::check_report(test_laws<F>(options));
  check_altered_files(Model<F, double>(options.grid));
  check_stored<F>(2, options);
  if (!tests_c) return;

  Model<F, double> perturbed(options.grid, Seed{1});
  perturb(perturbed, options.perturbation, 2);
  const Batch<double> x = inputs_for(input_space<F>, options.grid, 4, options.spread);
  const std::string number = std::to_string(cuda_checks.size());
  const std::string test =
      slug_of(doctest::getContextOptions()->currentTest->m_name) + "." + number;
  cuda_checks.push_back(cuda_check<double>(perturbed, x, "net" + number, test));
  if (const char* const folder = std::getenv("LEFTINV_CUDA"))
    write_cuda_programs(perturbed, x, folder, test);
}

// For a network that also has a file of format version 1.
template <class F, Is Facts>
void check_laws_and_version_1(const Laws& options = {}) {
  check_laws<F, Facts>(options);
  check_stored<F>(1, options);
}

}  // namespace leftinv::testing
