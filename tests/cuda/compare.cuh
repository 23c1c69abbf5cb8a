// Launches emitted kernels, and compares with the C++ model's answers. Without nvcc it follows
// host_threads.hpp.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#ifdef __NVCC__
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  kernel<<<grid, block>>>(arguments...);
}
#endif

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// A few samples, which a launch takes in turn for as many rows as it has.
template <class Real>
struct Samples {
  static constexpr long count = 4;
  const Real* numbers;
  long width;

  Real at(long index) const { return numbers[index % (count * width)]; }
};

template <class Real>
struct DeviceArray {
  Real* start = nullptr;
  long size;

  // Without numbers it is filled with bytes that read as NaN.
  DeviceArray(long count, const Samples<Real>& from = {}) : size(count) {
    require(cudaMalloc(&start, (size + 1) * sizeof(Real)));
    require(cudaMemset(start, 0xff, size * sizeof(Real)));
    if (from.numbers == nullptr) return;
    std::vector<Real> host(size);
    for (long i = 0; i < size; ++i) host[i] = from.at(i);
    require(cudaMemcpy(start, host.data(), size * sizeof(Real), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(start); }

  std::vector<Real> read() const {
    std::vector<Real> host(size);
    require(cudaMemcpy(host.data(), start, size * sizeof(Real), cudaMemcpyDeviceToHost));
    return host;
  }
};

template <class Real>
struct Launch {
  dim3 grid;
  dim3 block;
  const Real* w;
  long long rows;
  const Real* in;
  const Real* context;
  Real* out[3];
  Real* s;
};

template <class Real>
struct Kernel {
  const char* name;
  void (*start)(const Launch<Real>&);
  long scratch;
  Samples<Real> in;
  Samples<Real> expected[3];
};

template <class Real>
struct Comparison {
  static constexpr double tolerance = sizeof(Real) == 4 ? 1e-3 : 1e-10;
  const char* title;
  Samples<Real> weights;
  Samples<Real> context;
  int failures = 0;

  // Prints the largest |found - expected| / (1 + |expected|).
  void compare(const Kernel<Real>& kernel) {
    // Threads that take several rows; then one thread more than rows, on six axes if that is quick.
    const bool is_small = kernel.scratch < 1000;
    const double worst =
        std::fmax(error(kernel, {1}, {3}, 7),
                  is_small ? error(kernel, {3, 2, 2}, {2, 3, 2}, 143) : error(kernel, {2}, {3}, 5));
    failures += worst <= tolerance ? 0 : 1;
    std::printf("%s %s %s %.1e\n", worst <= tolerance ? "ok" : "FAILED", title, kernel.name, worst);
  }

 private:
  // Infinite if the scratch is misused.
  double error(const Kernel<Real>& kernel, dim3 grid, dim3 block, long rows) const {
    const long threads = 1L * grid.x * grid.y * grid.z * block.x * block.y * block.z;
    const auto* const expected = kernel.expected;
    const DeviceArray<Real> w(weights.width, weights);
    const DeviceArray<Real> in(rows * kernel.in.width, kernel.in);
    const DeviceArray<Real> given(rows * context.width, context);
    const DeviceArray<Real> s((kernel.scratch + 1) * threads);
    const DeviceArray<Real> out[3]{(rows + 1) * expected[0].width, (rows + 1) * expected[1].width,
                                   (rows + 1) * expected[2].width};
    kernel.start({grid,
                  block,
                  w.start,
                  rows,
                  in.start,
                  given.start,
                  {out[0].start, out[1].start, out[2].start},
                  s.start});
    require(cudaGetLastError());
    if (rows < threads && !is_interleaved(s.read(), threads, rows)) return INFINITY;
    double worst = 0;
    for (int k = 0; k < 3; ++k) {
      const std::vector<Real> found = out[k].read();
      for (long i = 0; i < out[k].size; ++i) {
        const Real wanted = expected[k].at(i);
        const double gap = std::abs(found[i] - wanted) / (1.0 + std::abs(wanted));
        if (i >= rows * expected[k].width) {
          if (!is_untouched(found[i])) return INFINITY;
        } else if (found[i] != wanted) {
          worst = std::isnan(gap) ? INFINITY : std::fmax(worst, gap);
        }
      }
    }
    return worst;
  }

  static bool is_untouched(const Real& number) {
    return std::memcmp(&number, "\xff\xff\xff\xff\xff\xff\xff\xff", sizeof number) == 0;
  }

  // As a table with a column for each thread: threads with equal samples leave equal columns, an
  // idle thread leaves its own untouched, and so is the line past the stated size.
  static bool is_interleaved(const std::vector<Real>& s, long threads, long rows) {
    const auto size = static_cast<long>(s.size());
    const Real* const numbers = s.data();
    for (long line = 0; line < size; line += threads) {
      const long busy = line + threads < size ? rows : 0;
      for (long t = busy; t < threads; ++t) {
        if (!is_untouched(numbers[line + t])) return false;
      }
      constexpr long period = Samples<Real>::count;
      if (busy > period &&
          std::memcmp(numbers + line, numbers + line + period, (busy - period) * sizeof(Real)) != 0)
        return false;
    }
    return !is_untouched(s[0]) && !is_untouched(s[rows - 1]);
  }
};
