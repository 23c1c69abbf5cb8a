#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "support/laws.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

bool succeeds_in(const Scratch& scratch, const std::string& command) {
  return std::system(("cd '" + scratch.path().string() + "' && " + command).c_str()) == 0;
}

TEST_CASE("emitted C agrees in float") {
  check_emitted<SmallFlow, float>(perturbed<SmallFlow, float>(), normal<float>(21, 4), 1e-5);
  check_emitted<Decoder, float>(perturbed<Decoder, float>(), normal<float>(21, 2), 1e-5);
}

// Widths on both sides of a vector, of a block of rows and of a panel.
struct UnevenWidths : Bijective<Coupling<7, Spline<3>, Mlp<131, 70, 21>>, Reverse,
                                Coupling<7, Affine, MlpWith<LeakyReLU<>, 9, 100>>> {};

template <class T>
void check_builds(const std::vector<std::string>& compilers, double tolerance) {
  Model<UnevenWidths, T> model{Seed{1}};
  perturb(model, 0.03);
  LawReport report;
  detail::laws::test_emitted<UnevenWidths, T>(
      model, normal<T>(21, 7), {}, {.emitted = tolerance, .c_compilers = compilers}, report);
  laws::check_report(report);
}

TEST_CASE("emitted C agrees when optimised, in plain C99, as C++ and with a chosen tile") {
  check_builds<float>({LEFTINV_GCC " -O2 -march=native", LEFTINV_CLANG " -O3 -DNET_TILE=3",
                       LEFTINV_GCC " -DNET_PLAIN", LEFTINV_GCC " -DNET_TILE=1"},
                      2e-5);
  // `shift` drops -std=c99.
  check_builds<double>({LEFTINV_CLANG " -DNET_PLAIN",
                        "as_cpp() { shift; " LEFTINV_GCC " -x c++ -march=native \"$@\"; }; as_cpp"},
                       1e-12);
}

TEST_CASE("a tile's scratch stays within 64 kB, and a sample's result depends on no other") {
  using Wide = Bijective<Repeat<4, Coupling<64, Affine, Mlp<256, 256>>, Reverse>>;
  const Scratch scratch;
  Model<Wide> model{Seed{1}};
  perturb(model, 0.02);
  emit_c(model, "wide", scratch.path("wide.h"));
  std::ofstream(scratch.path("main.c")) << R"(#include "wide.h"
int main(void) {
  static float y[35][64], together[35];
  float s[WIDE_SCRATCH];
  for (int i = 0; i < 35 * 64; ++i) y[i / 64][i % 64] = sinf((float)i);
  y[3][5] = NAN, y[4][60] = INFINITY, y[20][0] = 1e30f;
  wide_log_prob_batch(35, y[0], together, s);
  for (int row = 0; row < 35; ++row) {
    const float alone = wide_log_prob(y[row], s);
    if (row == 3 ? !isnan(alone) || !isnan(together[row]) : alone != together[row]) return 1;
  }
  return sizeof s > 65536 || WIDE_IMPL_TILE_log_prob < 2;
}
)";
  CHECK(succeeds_in(scratch, LEFTINV_GCC " -march=native main.c -lm -o main && ./main"));
}

TEST_CASE("a header holds each matrix once, for all its functions") {
  const Model<Bijective<Coupling<64, Affine, Mlp<128>>>> model;
  const std::string header = emit_c(model, "net");
  const std::string label = "#define NET_WEIGHTS ";
  CHECK(std::stoul(header.substr(header.find(label) + label.size(), 10)) <
        model.parameters().size() + 100);
}

TEST_CASE("the CUDA kernels agree on host threads in float") {
  CHECK(passes_on_host_threads(
      {cuda_check<float>(perturbed<SmallFlow, float>(), normal<float>(4, 4), "flow", "flow"),
       cuda_check<float>(perturbed<Conditional, float>(), normal<float>(4, 4), "given", "given")}));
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
void densities(const float *w, const float *y, float *result, float *s) {
  flow_log_prob_kernel<<<4, 32>>>(w, 1000, y, result, s);
}
)";
  CHECK(succeeds_in(scratch, LEFTINV_NVCC " -Werror all-warnings -c kernel.cu"));
}
#endif

}  // namespace
