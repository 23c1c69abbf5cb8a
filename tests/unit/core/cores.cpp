#include <doctest/doctest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>

#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

bool holds_in_a_child(const auto& claim) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(claim() ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE("all cores are those that the process may use") {
  CHECK(holds_in_a_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && detail::thread_count(0) == 1;
  }));
}

TEST_CASE("an objective with threads gives the same bits after a fork, and can be destroyed") {
  const auto flow = perturbed<SmallFlow>();
  const Batch<double> data = normal(200, 4);
  auto objective =
      std::make_unique<Objective<double>>(flow, Likelihood{}, GradientOptions{.threads = 2});
  const Gradient<double> expected = (*objective)(data);
  CHECK(holds_in_a_child([&] {
    const bool same = difference((*objective)(data).parameters, expected.parameters) == 0;
    objective.reset();
    return same;
  }));
  CHECK((*objective)(data).loss == expected.loss);
}

}  // namespace
