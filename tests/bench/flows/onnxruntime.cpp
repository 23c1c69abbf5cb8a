// ONNX Runtime through its C++ interface, with static shapes, every optimisation and one thread.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "contender.hpp"

namespace {

Ort::SessionOptions session_options() {
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  options.SetIntraOpNumThreads(1);
  options.SetInterOpNumThreads(1);
  return options;
}

Ort::Value tensor_of(const std::vector<std::int64_t>& shape) {
  const Ort::AllocatorWithDefaultOptions allocator;
  return Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
}

class OnnxRuntimeFlow final : public Contender {
 public:
  explicit OnnxRuntimeFlow(const ContenderJob& job) : job_(job) {}

  void log_prob(const float* x, float* result) override {
    std::copy_n(x, job_.rows * job_.dimensions, input_.GetTensorMutableData<float>());
    session_.Run(options_, &input_name, &input_, 1, &output_name, &output_, 1);
    std::copy_n(output_.GetTensorData<float>(), job_.rows, result);
  }

  [[nodiscard]] std::string version() const override { return Ort::GetVersionString(); }

 private:
  static constexpr const char* input_name = "x";
  static constexpr const char* output_name = "log_prob";

  ContenderJob job_;
  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session_{environment_, job_.onnx_file, session_options()};
  Ort::RunOptions options_;
  Ort::Value input_ = tensor_of({job_.rows, job_.dimensions});
  Ort::Value output_ = tensor_of({job_.rows});
};

}  // namespace

std::unique_ptr<Contender> make_contender(const ContenderJob& job) {
  return std::make_unique<OnnxRuntimeFlow>(job);
}
