// One side of the comparison of log_prob. Each is a shared library: its own source and timing.cpp.
#pragma once

#include <memory>
#include <string>

// The dimensions, the law, the hidden units and the activation, for the sides that compile them in.
#ifndef CHOSEN_FLOW
#define CHOSEN_FLOW 8, Affine, 64, ReLU
#endif

// sides.py has the same layout.
struct ContenderJob {
  const float* weights;
  const char* onnx_file;
  long dimensions;
  long rows;  // of each call
};

struct Contender {
  virtual ~Contender() = default;
  virtual void log_prob(const float* x, float* result) = 0;
  [[nodiscard]] virtual std::string version() const = 0;
};

std::unique_ptr<Contender> make_contender(const ContenderJob& job);
