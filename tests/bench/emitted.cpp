// Usage: emitted [FLAGS]
// The time of log_prob through the emitted C, over the library's. Each header is compiled by gcc
// and by clang, with -O3 -march=native unless FLAGS are given, and loaded into this program.
#include <dlfcn.h>
#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <leftinv/laws/scratch.hpp>
#include <stdexcept>
#include <string>

#include "bench/workloads.hpp"

namespace {

using namespace leftinv;

constexpr int all_rows = 4096;
constexpr std::array row_counts{1, 2, 5, 33, all_rows};

double seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

// A header as a user calls it, with its scratch on the stack.
template <class T>
struct EmittedDensity {
  void (*call)(long rows, const T* y, T* log_prob) = nullptr;
  double compile_seconds = 0;

  EmittedDensity(const AnyModel<T>& model, const std::string& compiler) {
    const detail::laws::Scratch scratch;
    emit_c(model, "flow", scratch.path("flow.h"));
    std::ofstream(scratch.path("call.c"))
        << "typedef " << (sizeof(T) == sizeof(float) ? "float" : "double")
        << " real;\n#include \"flow.h\"" << R"(
void call(long rows, const real *y, real *log_prob) {
  real s[FLOW_SCRATCH];
  if (rows == 1) *log_prob = flow_log_prob(y, s);
  else flow_log_prob_batch(rows, y, log_prob, s);
}
)";
    const std::string command = "cd '" + scratch.path().string() + "' && " + compiler +
                                " -shared -fPIC call.c -o call.so -lm";
    const double start = seconds_of_children();
    if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
    compile_seconds = seconds_of_children() - start;
    void* const library = dlopen(scratch.path("call.so").c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    call = reinterpret_cast<decltype(call)>(dlsym(library, "call"));
  }
};

template <class F, class T = float>
void compare_with_emitted(const char* name, const std::string& flags) {
  constexpr int width = output_space<F>.channels;
  // Initial weights have He's scale, so about half of the units are active.
  const Model<F, T> model = bench::perturbed<F, T>();
  const auto flow = model.with(Threads{1});
  const std::array<EmittedDensity<T>, 2> sides{
      {{model, LEFTINV_GCC " " + flags}, {model, LEFTINV_CLANG " " + flags}}};
  const Batch<T, width> y = bench::normal_rows<T, width>(all_rows);
  const Batch<T, 1> expected = flow.log_prob(y);
  Batch<T, 1> found(all_rows);
  for (const EmittedDensity<T>& side : sides) {
    side.call(all_rows, y.data(), found.data());
    if (!((found - expected).array().abs() < 1e-3 * (1 + expected.array().abs())).all())
      throw std::runtime_error(std::string(name) + ": the emitted C disagrees with the library");
  }

  std::printf("%s, compiled in %.1f and %.1f s\n", name, sides[0].compile_seconds,
              sides[1].compile_seconds);
  for (const int rows : row_counts) {
    int first = 0;
    const auto timed = [&](const auto& call) {
      return [&, call] {
        const auto on_new_rows = [&] {
          first = first + 2 * rows > all_rows ? 0 : first + rows;
          call();
        };
        return bench::seconds_of(on_new_rows, 0.02) / rows;
      };
    };
    const auto library = [&] {
      if (rows == 1) return bench::keep(flow.log_prob(Point<T, width>(y.row(first))));
      flow.log_prob_into(y.middleRows(first, rows), found.head(rows));
    };
    const auto emitted = [&](std::size_t side) {
      return timed([&, side] { sides[side].call(rows, y.row(first).data(), found.data()); });
    };
    const auto best = bench::best_in_turns(4, timed(library), emitted(0), emitted(1));
    std::printf("  %4d rows: library %6.2f us a row, gcc %.2f x, clang %.2f x\n", rows,
                1e6 * best[0], best[1] / best[0], best[2] / best[0]);
  }
}

struct SmoothFlow : Bijective<Repeat<8, Coupling<10, Affine, MlpWith<SiLU, 48, 48>>, Reverse>> {};
struct MaskedFlow : Bijective<Repeat<5, Autoregressive<16, Affine, Mlp<128, 128>>, Reverse>> {};

}  // namespace

int main(int argc, char** argv) {
  const std::string flags = argc > 1 ? argv[1] : "-O3 -march=native";
  compare_with_emitted<bench::Flow<8, Affine, 64>>("8, Affine, 64", flags);
  compare_with_emitted<bench::Flow<8, Spline<8>, 64>>("8, Spline<8>, 64", flags);
  compare_with_emitted<bench::Flow<64, Affine, 256>>("64, Affine, 256", flags);
  compare_with_emitted<bench::Flow<2, Spline<8>, 16>>("2, Spline<8>, 16", flags);
  compare_with_emitted<bench::Flow<11, Spline<5>, 100>, double>("11, Spline<5>, 100, double",
                                                                flags);
  compare_with_emitted<SmoothFlow>("10, Affine, 48, SiLU", flags);
  compare_with_emitted<MaskedFlow>("16, autoregressive, 128", flags);
}
