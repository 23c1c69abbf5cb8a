// OpenVINO through its C++ interface, with static shapes, float arithmetic and one thread.
#include <algorithm>
#include <memory>
#include <openvino/core/version.hpp>
#include <openvino/runtime/core.hpp>
#include <string>

#include "contender.hpp"

namespace {

ov::InferRequest request_for(ov::Core& core, const std::string& file) {
  const ov::AnyMap settings{ov::hint::performance_mode(ov::hint::PerformanceMode::LATENCY),
                            ov::hint::inference_precision(ov::element::f32),
                            ov::hint::enable_cpu_pinning(false), ov::inference_num_threads(1)};
  return core.compile_model(file, "CPU", settings).create_infer_request();
}

class OpenVinoFlow final : public Contender {
 public:
  explicit OpenVinoFlow(const ContenderJob& job) : job_(job) {}

  void log_prob(const float* x, float* result) override {
    std::copy_n(x, job_.rows * job_.dimensions, input_);
    request_.infer();
    std::copy_n(output_, job_.rows, result);
  }

  [[nodiscard]] std::string version() const override {
    const std::string build = ov::get_openvino_version().buildNumber;
    return build.substr(0, build.find('-'));
  }

 private:
  ContenderJob job_;
  ov::Core core_;
  ov::InferRequest request_ = request_for(core_, job_.onnx_file);
  float* input_ = request_.get_input_tensor().data<float>();
  const float* output_ = request_.get_output_tensor().data<float>();
};

}  // namespace

std::unique_ptr<Contender> make_contender(const ContenderJob& job) {
  return std::make_unique<OpenVinoFlow>(job);
}
