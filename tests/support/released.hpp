// Files that a release wrote, with what their models computed. They are permanent: a test that
// fails here has broken users' files, and recording them again does not mend that.
#pragma once

#include <doctest/doctest.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <leftinv/any_model.hpp>
#include <leftinv/io/npy.hpp>
#include <leftinv/laws.hpp>
#include <map>
#include <set>
#include <string>

#include "support/numbers.hpp"

namespace leftinv::testing {

inline std::filesystem::path folder_of_networks(int version) {
  return std::filesystem::path(LEFTINV_SOURCE_DIR "/tests/released") /
         (version == 1 ? "v1" : "v2-networks");
}

// Only its letters and digits, in runs that single hyphens join.
inline std::string slug_of(const std::string& text) {
  std::string slug;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0) {
      slug += static_cast<char>(std::tolower(letter));
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  return slug;
}

inline std::set<std::filesystem::path> released_names_asked_for;

// The running test's name, and a count of its calls.
inline std::string next_released_name(int version) {
  static std::map<std::string, int> calls;
  const std::string test =
      folder_of_networks(version) / slug_of(doctest::getContextOptions()->currentTest->m_name);
  std::string name = test + "." + std::to_string(++calls[test]);
  released_names_asked_for.insert(name);
  return name;
}

// LEFTINV_RECORD=1 writes the files of a new test.
inline bool wants_recording(const std::string& file) {
  return std::getenv("LEFTINV_RECORD") != nullptr && !std::filesystem::exists(file);
}

// NAME.npy has rows of x, the context and y.
template <class F>
void check_stored(int version, const LawOptions& options) {
  const std::string name = next_released_name(version);
  if (version > 1 && wants_recording(name + ".safetensors")) {
    Model<F, double> model(options.grid, Seed{5});
    perturb(model, options.perturbation, 6);
    const Batch<double> x = inputs_for(input_space<F>, options.grid, 2, options.spread);
    const Batch<double> context = normal(2, context_size<F>, 7);
    const Batch<double> y = detail::laws::at_context(model, context)(x);
    Batch<double> rows(2, x.cols() + context.cols() + y.cols());
    rows.leftCols(x.cols()) = x;
    rows.middleCols(x.cols(), context.cols()) = context;
    rows.rightCols(y.cols()) = y;
    save(model, name + ".safetensors");
    write_npy(name + ".npy", rows);
  }
  const auto model = load<F, double>(name + ".safetensors");
  const Batch<double> rows = read_matrix<double>(name + ".npy");
  const int inputs = input_space<F>.channels * detail::sites_of(input_space<F>, model.grid());
  const Batch<double> x = rows.leftCols(inputs);
  const Batch<double> context = rows.middleCols(inputs, context_size<F>);
  const Batch<double> y = rows.rightCols(rows.cols() - inputs - context_size<F>);
  CHECK(difference(detail::laws::at_context(model, context)(x), y) < 10 * options.tolerance);
  if (version == 1) return;

  // From version 2 on a file runs without its type.
  const AnyModel<double> any = load_any<double>(name + ".safetensors");
  const AnyModel<double> given = context_size<F> > 0 ? any.given(context) : any;
  CHECK(difference(given(x), y) < 10 * options.tolerance);
  if constexpr (InjectiveMap<F>) {
    const Batch<double> back = detail::laws::at_context(model, context).inverse(y);
    CHECK(difference(given.inverse(y), back) < 1000 * options.tolerance);
  }
}

}  // namespace leftinv::testing
