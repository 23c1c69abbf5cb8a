// What Python calls in a side's library. The loop over calls is here, so Python is never timed.
#include <cstdio>
#include <ctime>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "contender.hpp"

struct OpenContender {
  ContenderJob job;
  std::unique_ptr<Contender> contender;
  std::string version;
};

namespace {

// Of the whole process, so that work on a side's own threads counts.
double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Gives null, and prints why, if the side refuses the job.
OpenContender* open_side(const ContenderJob* job) {
  try {
    std::unique_ptr<Contender> contender = make_contender(*job);
    std::string version = contender->version();
    return new OpenContender{*job, std::move(contender), std::move(version)};
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return nullptr;
  }
}

void close_side(OpenContender* side) { delete side; }

const char* version_of(const OpenContender* side) { return side->version.c_str(); }

// Each call takes the rows after those of the last.
double time_calls(OpenContender* side, const float* x, float* results, long calls) {
  const ContenderJob job = side->job;
  const double start = processor_seconds();
  for (long row = 0; row < calls * job.rows; row += job.rows) {
    side->contender->log_prob(x + row * job.dimensions, results + row);
  }
  return processor_seconds() - start;
}
}
#pragma GCC visibility pop
