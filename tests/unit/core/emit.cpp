#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "support/laws.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

bool succeeds_in(const Scratch& scratch, const std::string& command) {
  return std::system(("cd '" + scratch.path().string() + "' && " + command).c_str()) == 0;
}

TEST_CASE("emitted C agrees in float") {
  check_emitted<SmallFlow, float>(perturbed<SmallFlow, float>(), normal<float>(9, 4), 1e-5);
  check_emitted<Decoder, float>(perturbed<Decoder, float>(), normal<float>(9, 2), 1e-5);
}

TEST_CASE("a header has a comment for each layer, and only what the facts allow") {
  const std::string flow = emit_c(Model<SmallFlow>(), "flow");
  for (const char* part : {"layer 0: ActNorm", "layer 2: Permute", "flow_log_prob_batch("})
    CHECK_MESSAGE(flow.find(part) != std::string::npos, part);
  CHECK(flow.find("#include") == flow.rfind("#include"));
  CHECK(emit_c(Model<Decoder>(), "net").find("log_det") == std::string::npos);
  CHECK(emit_c(Model<Line>(), "net").find("inverse") == std::string::npos);
}

TEST_CASE("a name that is not a C identifier is refused") {
  for (const char* name : {"", "2net", "my net", "a*/b", "int", "caf\xc3\xa9"})
    CHECK_ERROR(emit_c(Model<Line>(), name), "expected a C identifier");
}

TEST_CASE("two models link into one program, with exact weights and no writable data") {
  const Scratch scratch;
  Model<Line> line;
  line.set_parameters(std::vector{0.1F, 0.0F, 0.0F});
  emit_c(line, "one", scratch.path("one.h"));
  line.set_parameters(std::vector{0.0F, 1e-30F, 0.0F});
  emit_c(line, "two", scratch.path("two.h"));
  std::ofstream(scratch.path("two.c"))
      << "#define TWO_API\n#include \"one.h\"\n#include \"two.h\"\n";
  std::ofstream(scratch.path("main.c")) << R"(#include "one.h"
void two_forward(const float *x, float *y, float *s);
int main(void) {
  float x[2] = {1, 1}, y[2], s[ONE_SCRATCH];
  one_forward(x, y, s);
  two_forward(x, y + 1, s);
  return y[0] != 0.1f || y[1] != 1e-30f;
}
)";
  CHECK(succeeds_in(scratch, LEFTINV_GCC " -std=c99 -c main.c two.c && " LEFTINV_GCC
                                         " main.o two.o -lm -o main && ./main"));
  CHECK(succeeds_in(scratch, "nm two.o > symbols && ! grep -E ' [BbDdCU] [a-z]' symbols"));
}

TEST_CASE("a header refuses flags under which it would be wrong") {
  const Scratch scratch;
  emit_c(Model<Line>(), "line", scratch.path("line.h"));
  for (const std::string compiler : {LEFTINV_GCC, LEFTINV_CLANG}) {
    for (const char* flag : {"-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations"}) {
      CHECK_MESSAGE(succeeds_in(scratch, "! " + compiler + " -fsyntax-only " + flag +
                                             " line.h 2> log && grep -q fno-fast-math log"),
                    flag);
    }
  }
}

#ifdef LEFTINV_NVCC
TEST_CASE("the functions compile as CUDA device code") {
  const Scratch scratch;
  emit_c(perturbed<SmallFlow, float>(), "flow", scratch.path("flow.h"));
  std::ofstream(scratch.path("kernel.cu")) << R"(#include "flow.h"
__global__ void density(const float *w, const float *y, float *result) {
  float s[FLOW_SCRATCH];
  result[threadIdx.x] = flow_log_prob_using(w, y + threadIdx.x * FLOW_OUTPUTS, s);
}
)";
  CHECK(succeeds_in(scratch, LEFTINV_NVCC " -Werror all-warnings -c kernel.cu"));
}
#endif

}  // namespace
