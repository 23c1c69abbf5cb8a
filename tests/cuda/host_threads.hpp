// The few names of CUDA that emitted kernels and compare.cuh use, so that their text runs on a CPU.
// This tests the text. It says nothing of a GPU's compiler or arithmetic.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <thread>

// NOLINTBEGIN(readability-identifier-naming): these names are CUDA's
#define __CUDACC__
#define __global__
#define __device__
#define __host__

struct dim3 {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};
inline thread_local dim3 gridDim;
inline thread_local dim3 blockDim;
inline thread_local dim3 blockIdx;
inline thread_local dim3 threadIdx;

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };

template <class T>
cudaError_t cudaMalloc(T** place, std::size_t bytes) {
  *place = static_cast<T*>(std::malloc(bytes));
  return *place != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}
inline void cudaFree(void* place) { std::free(place); }
inline cudaError_t cudaMemset(void* place, int byte, std::size_t bytes) {
  std::memset(place, byte, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes,
                              cudaMemcpyKind /*kind*/) {
  if (bytes > 0) std::memcpy(to, from, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t /*status*/) { return "out of memory"; }
// NOLINTEND(readability-identifier-naming)

// Two host threads share the launch's, which never wait for each other.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  const auto size = [](dim3 shape) { return shape.x * shape.y * shape.z; };
  const auto place = [](unsigned index, dim3 shape) {
    return dim3{index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y};
  };
  const auto every_other = [&](unsigned first) {
    gridDim = grid;
    blockDim = block;
    for (unsigned thread = first; thread < size(grid) * size(block); thread += 2) {
      blockIdx = place(thread / size(block), grid);
      threadIdx = place(thread % size(block), block);
      kernel(arguments...);
    }
  };
  std::thread odd(every_other, 1);
  every_other(0);
  odd.join();
}
