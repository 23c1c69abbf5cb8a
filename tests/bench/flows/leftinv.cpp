// leftinv, through its public interface.
#include <memory>
#include <span>
#include <string>

#include "bench/workloads.hpp"
#include "contender.hpp"

namespace {

using namespace leftinv;

template <int D, class TheLaw, int H, class Activation>
class LeftinvFlow final : public Contender {
 public:
  explicit LeftinvFlow(const ContenderJob& job) : rows_(job.rows) {
    flow_.set_parameters(std::span(job.weights, flow_.parameters().size()));
  }

  void log_prob(const float* x, float* result) override {
    if (rows_ == 1) {
      *result = flow_.log_prob(Point<float, D>(x));
      return;
    }
    flow_.log_prob_into(Eigen::Map<const Batch<float, D>>(x, rows_, D),
                        Eigen::Map<Batch<float, 1>>(result, rows_));
  }

  [[nodiscard]] std::string version() const override {
    return "on " + std::string(instruction_set());
  }

 private:
  long rows_;
  Model<bench::Flow<D, TheLaw, H, Activation>> flow_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(const ContenderJob& job) {
  return std::make_unique<LeftinvFlow<CHOSEN_FLOW>>(job);
}
