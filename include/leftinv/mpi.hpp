// Training across processes. Link to leftinv::mpi.
#pragma once

// MPI's own C++ bindings left the standard in 3.0.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#endif
#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <limits>
#include <span>

#include "leftinv/base/error.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv {

// For a program that has started MPI itself. Only the thread that calls fit calls MPI.
class MpiCluster final : public Cluster {
 public:
  explicit MpiCluster(MPI_Comm communicator = MPI_COMM_WORLD) : communicator_(communicator) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0)
      detail::fail("MpiCluster: expected MPI_Init or with_mpi first, found neither");
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  void sum(std::span<float> numbers) const override { reduce(numbers, MPI_FLOAT); }
  void sum(std::span<double> numbers) const override { reduce(numbers, MPI_DOUBLE); }

 private:
  template <class T>
  void reduce(std::span<T> numbers, MPI_Datatype type) const {
    while (!numbers.empty()) {
      const std::size_t count =
          std::min<std::size_t>(numbers.size(), std::numeric_limits<int>::max());
      const int code = MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(count), type,
                                     MPI_SUM, communicator_);
      if (code != MPI_SUCCESS) detail::fail("MPI_Allreduce: expected success, found error ", code);
      numbers = numbers.subspan(count);
    }
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

// Starts MPI, calls body(cluster) and ends MPI. An exception on one rank is printed and ends every
// rank, which would otherwise wait for it for ever.
template <class Body>
void with_mpi(Body&& body) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const MpiCluster cluster;
  const auto end_all = [&](const char* reason) {
    std::fprintf(stderr, "rank %d: %s\n", cluster.rank(), reason);
    MPI_Abort(MPI_COMM_WORLD, 1);
  };
  try {
    body(cluster);
  } catch (const std::exception& error) {
    end_all(error.what());
  } catch (...) {
    end_all("an unknown exception");
  }
  MPI_Finalize();
}

}  // namespace leftinv
