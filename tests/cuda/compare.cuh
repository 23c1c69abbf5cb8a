// Runs an emitted function with one sample a thread, and compares with the C++ model's answers.
// It follows a header named "net", the type Real and the number of rows.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifndef NET_SCORE_SCRATCH
#define NET_SCORE_SCRATCH NET_SCRATCH
#endif

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

inline Real* on_device(const std::vector<Real>& numbers) {
  Real* copy = nullptr;
  require(cudaMalloc(&copy, (numbers.size() + 1) * sizeof(Real)));
  require(cudaMemcpy(copy, numbers.data(), numbers.size() * sizeof(Real), cudaMemcpyHostToDevice));
  return copy;
}

struct Row {
  const Real* w;
  const Real* in;
  const Real* context;
  Real* out;
  Real* scratch;
};

template <class Call>
__global__ void each_row(Call call, Row first, int in, int context, int out) {
  const long i = threadIdx.x;
  call(Row{first.w, first.in + i * in, first.context + i * context, first.out + i * out,
           first.scratch + i * NET_SCORE_SCRATCH});
}

struct Comparison {
  static constexpr double tolerance = sizeof(Real) == 4 ? 1e-3 : 1e-10;
  std::vector<Real> context;
  int failures = 0;

  explicit Comparison(std::vector<Real> contexts) : context(contexts) {}

  // Prints the largest |found - expected| / (1 + |expected|).
  template <class Call>
  void compare(const char* name, const std::vector<Real>& in, const std::vector<Real>& expected,
               Call call) {
    std::vector<Real> found(expected.size(), NAN);
    const Row first{on_device({net_weights, net_weights + NET_WEIGHTS}), on_device(in),
                    on_device(context), on_device(found),
                    on_device(std::vector<Real>(1L * rows * NET_SCORE_SCRATCH, NAN))};
    each_row<<<1, rows>>>(call, first, in.size() / rows, context.size() / rows,
                          found.size() / rows);
    require(cudaGetLastError());
    require(
        cudaMemcpy(found.data(), first.out, found.size() * sizeof(Real), cudaMemcpyDeviceToHost));
    double worst = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const double gap = std::abs(found[i] - expected[i]) / (1.0 + std::abs(expected[i]));
      if (found[i] != expected[i]) worst = std::isnan(gap) ? INFINITY : std::fmax(worst, gap);
    }
    failures += worst <= tolerance ? 0 : 1;
    std::printf(" %s %.1e", name, worst);
  }
};
