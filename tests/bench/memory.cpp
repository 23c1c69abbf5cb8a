// Usage: memory [TEXT]
// The peak resident memory of wide autoregressive flows in float, over the bytes of their weights.
// Each case is a process of its own. With TEXT, only those whose names contain it run.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <leftinv/layers/autoregressive.hpp>
#include <leftinv/layers/context.hpp>
#include <leftinv/layers/inverse.hpp>
#include <leftinv/layers/spline.hpp>
#include <leftinv/leftinv.hpp>
#include <string>
#include <string_view>

#include "measure.hpp"

namespace {

using namespace leftinv;

constexpr int pixels = 784;
template <class Order = FirstToLast, class TheLaw = Affine, class Conditioner = Mlp<1024, 1024>>
using WideLayer = Autoregressive<pixels, TheLaw, Conditioner, Order>;

struct OneLayer : Bijective<WideLayer<>> {};
struct FiveLayers : Bijective<Repeat<2, WideLayer<>, WideLayer<LastToFirst>>, WideLayer<>> {};
struct WithSplines : Bijective<WideLayer<FirstToLast, Spline<8>>> {};
struct WithResNet : Bijective<WideLayer<FirstToLast, Affine, ResNet<1024, 2>>> {};
struct Backwards : Bijective<Inverse<WideLayer<>>> {};
struct WithContext : Bijective<Context<10>, WideLayer<LastToFirst>> {};

// Draws samples and finds their densities. Returns the count of the parameters.
std::size_t sample_and_weigh(const auto& flow, const auto&... context) {
  const auto use = [](const auto& density) {
    bench::keep(density.log_prob(density.sample(64, Seed{1})));
    bench::keep(density.log_prob(density.sample(1, Seed{2})));
  };
  if constexpr (sizeof...(context) == 0) {
    use(flow);
  } else {
    use(flow.given(context...));
  }
  return flow.parameters().size();
}

template <class F>
std::size_t make_and_use() {
  return sample_and_weigh(Model<F>{Seed{1}});
}

template <class F>
std::size_t make_and_train() {
  Model<F> flow{Seed{1}};
  fit(flow, flow.sample(256, Seed{1}), Likelihood{}, {.steps = 1, .threads = 1});
  return flow.parameters().size();
}

// `work` returns the count of its model's parameters.
bool report_from_child(const char* name, const auto& work) {
  std::fflush(stdout);
  if (const pid_t child = fork(); child != 0) {
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
  }
  const double weights = static_cast<double>(work() * sizeof(float)) / 1e6;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double peak = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  std::printf("%-34s %8.1f %8.1f %6.1f %8.2f\n", name, weights, peak, peak / weights,
              bench::processor_clock());
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view chosen = argc > 1 ? argv[1] : "";
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / ("leftinv-memory-" + std::to_string(getpid()));
  bool all_ran = true;
  const auto run = [&](const char* name, const auto& work) {
    if (std::string_view(name).find(chosen) != std::string_view::npos)
      all_ran &= report_from_child(name, work);
  };

  std::printf("%-34s %8s %8s %6s %8s\n", "MB, and processor seconds", "weights", "peak", "ratio",
              "time");
  run("one layer", make_and_use<OneLayer>);
  run("five layers", make_and_use<FiveLayers>);
  run("Spline<8>", make_and_use<WithSplines>);
  run("ResNet<1024, 2>", make_and_use<WithResNet>);
  run("Inverse<...>", make_and_use<Backwards>);
  run("LastToFirst, with a context", [] {
    return sample_and_weigh(Model<WithContext>{Seed{1}}, Point<float, 10>::Ones().eval());
  });
  run("file: save", [&] {
    const Model<OneLayer> flow{Seed{1}};
    save(flow, file);
    return flow.parameters().size();
  });
  if (std::filesystem::exists(file)) {
    std::printf("%-34s %17.1f\n", "file: its size",
                static_cast<double>(std::filesystem::file_size(file)) / 1e6);
    run("file: load", [&] { return sample_and_weigh(load<OneLayer>(file)); });
    run("file: load_any", [&] { return sample_and_weigh(load_any<float>(file)); });
    std::filesystem::remove(file);
  }
  run("a training step", make_and_train<OneLayer>);
  run("a training step of Inverse<...>", make_and_train<Backwards>);
  return all_ran ? 0 : 1;
}
