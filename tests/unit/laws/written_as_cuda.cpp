// doctest runs files in the order of their names, and this one has to follow the laws.
#include <cstdlib>
#include <fstream>
#include <string>

#include "support/laws.hpp"

namespace {

using leftinv::testing::cuda_checks;

// The C is the same for every instruction set.
const bool repeats_for_a_set = std::getenv("LEFTINV_CPU") != nullptr;

TEST_CASE("every layer's kernels agree on host threads, with interleaved scratch" *
          doctest::skip(repeats_for_a_set)) {
  REQUIRE(!cuda_checks.empty());
  CHECK(leftinv::testing::passes_on_host_threads(cuda_checks));
}

bool headers_are_c99(const std::string& compiler, bool as_plain) {
  REQUIRE(!cuda_checks.empty());
  const leftinv::testing::Scratch scratch;
  {
    std::ofstream source(scratch.path("all.h"));
    for (std::size_t i = 0; i < cuda_checks.size(); ++i) {
      if (as_plain) source << "#define NET" << i << "_PLAIN\n";
      source << cuda_checks[i].header;
    }
    std::ofstream(scratch.path("all.c")) << "#include \"all.h\"\n";
  }
  const std::string command = compiler + " -std=c99 -Wall -Wextra -pedantic -Werror " +
                              "-fsyntax-only '" + scratch.path("all.c").string() + "'";
  return std::system(command.c_str()) == 0;
}

TEST_CASE("the text that the kernels run is plain C99" * doctest::skip(repeats_for_a_set)) {
  CHECK(headers_are_c99(LEFTINV_GCC, true));
}

#ifdef __x86_64__
TEST_CASE("the headers compile for AVX-512, whichever processor this is" *
          doctest::skip(repeats_for_a_set)) {
  CHECK(headers_are_c99(LEFTINV_GCC " -march=skylake-avx512", false));
  CHECK(headers_are_c99(LEFTINV_CLANG " -march=skylake-avx512", false));
}
#endif

#ifdef LEFTINV_NVCC
TEST_CASE("every layer's kernels compile for a GPU, without a warning" *
          doctest::skip(repeats_for_a_set)) {
  REQUIRE(!cuda_checks.empty());
  CHECK(
      leftinv::testing::passes_as_cuda(cuda_checks, LEFTINV_NVCC " -Werror all-warnings -G -ptx"));
}
#endif

}  // namespace
