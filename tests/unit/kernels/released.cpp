// Files that a release wrote. answers.npy has two inputs in each row, then what each file gave.
#include <doctest/doctest.h>

#include <filesystem>
#include <leftinv/gaussian_processes.hpp>
#include <leftinv/io/npy.hpp>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;

TEST_CASE("expansions and readouts of format version 1 give the same answers") {
  const std::filesystem::path folder = LEFTINV_SOURCE_DIR "/tests/released/v1-readouts";
  const RowMatrix rows = read_matrix<double>(folder / "answers.npy");
  const RowMatrix x = rows.leftCols(2);
  const auto error = [&](const RowMatrix& found, int column) {
    return testing::difference(found, rows.col(column));
  };
  CHECK(error(load_expansion(folder / "rbf.safetensors", RbfKernel(Gamma{0.5}))(x), 2) < 1e-12);
  CHECK(error(load_expansion(folder / "linear.safetensors", LinearKernel{})(x), 3) < 1e-12);
  CHECK(error(load_readout(folder / "readout.safetensors")(x), 4) < 1e-12);
}

TEST_CASE("Gaussian processes of format version 2 give the same means and variances") {
  const std::filesystem::path folder = LEFTINV_SOURCE_DIR "/tests/released/v2";
  const RowMatrix rows = read_matrix<double>(folder / "process-answers.npy");
  int column = 2;
  for (const char* name : {"process.safetensors", "sparse-process.safetensors"}) {
    const auto process = load_gaussian_process(folder / name, RbfKernel(Lengths{1, 1}));
    CHECK(testing::difference(process(rows.leftCols(2)), rows.col(column++)) < 1e-12);
    CHECK(testing::difference(process.variance(rows.leftCols(2)), rows.col(column++)) < 1e-12);
  }
}

}  // namespace
