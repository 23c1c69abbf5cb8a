// Making a model whose layer is one large matrix, beside one Eigen product of that size.
#include <sys/resource.h>

#include <cstdio>
#include <leftinv/layers/orthogonal.hpp>
#include <leftinv/leftinv.hpp>

#include "measure.hpp"

namespace {

using namespace leftinv;

double seconds_once(const auto& work) {
  const double start = bench::processor_clock();
  work();
  return bench::processor_clock() - start;
}

// The layer's matrix is m x n, and the product is of that with an n x n one.
template <class F, class T = float>
void compare(const char* name, int m, int n) {
  const double making = seconds_once([] { bench::keep(Model<F, T>{Seed{1}}); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const Batch<T> left = Batch<T>::Ones(m, n);
  const Batch<T> right = Batch<T>::Ones(n, n);
  const double product = seconds_once([&] { bench::keep(Batch<T>(left * right)); });
  const double matrix_kilobytes = 1.0 * m * n * sizeof(T) / 1024;
  std::printf("%-40s %7.2f %8.2f %6.1f %9.1f\n", name, making, product, making / product,
              static_cast<double>(usage.ru_maxrss) / matrix_kilobytes);
}

}  // namespace

// In the order of their memory, since the peak is the whole process's.
int main() {
  std::printf("%-40s %7s %8s %6s %9s\n", "processor seconds, and peak memory", "making", "product",
              "ratio", "matrices");
  compare<Bijective<Orthogonal<2048>>>("Orthogonal<2048>", 2048, 2048);
  compare<Injective<Linear<2048, 4096>, ReLU>>("Linear<2048, 4096>, ReLU", 4096, 2048);
  compare<Injective<Linear<2048, 4096>>, double>("Linear<2048, 4096> in double", 4096, 2048);
  compare<Injective<Linear<4096, 8192>>>("Linear<4096, 8192>", 8192, 4096);
}
