// These also run under ThreadSanitizer.
#include <doctest/doctest.h>

#include <array>
#include <barrier>
#include <leftinv/leftinv.hpp>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

struct Flow : Bijective<Repeat<2, Coupling<2, Additive, Mlp<8>>, Reverse>> {};

void on_two_threads(const auto& task) {
  const std::jthread other(task, 1);
  task(0);
}

// Two threads that stand for two processes.
struct Meeting {
  std::barrier<> barrier{2};
  std::array<std::vector<double>, 2> numbers;
};

class Member : public Cluster {
 public:
  Member(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return 2; }
  void sum(std::span<float> numbers) const override { add(numbers); }
  void sum(std::span<double> numbers) const override { add(numbers); }

 private:
  template <class T>
  void add(std::span<T> numbers) const {
    meeting_.numbers[rank_].assign(numbers.begin(), numbers.end());
    meeting_.barrier.arrive_and_wait();
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = static_cast<T>(meeting_.numbers[0].at(i) + meeting_.numbers[1].at(i));
    meeting_.barrier.arrive_and_wait();
  }

  Meeting& meeting_;
  int rank_;
};

TEST_CASE("threads ask one model for its first score at once") {
  Model<Flow> flow;
  const Batch<float> y = normal<float>(40, 2);
  for (int change = 0; change < 3; ++change) {
    perturb(flow, 0.2, change);
    std::array<Batch<float>, 2> slopes{y, y};
    std::barrier start(2);
    on_two_threads([&, &shared = std::as_const(flow)](int i) {
      start.arrive_and_wait();
      for (Eigen::Index row = 0; row < y.rows(); ++row)
        slopes[i].row(row) = score(shared)(y.row(row)).inputs;
    });
    CHECK(slopes[0] == slopes[1]);
    CHECK(difference(slopes[0], -gradient(flow, y, Likelihood{}).inputs) < 1e-5);
  }
}

TEST_CASE("threads evaluate one model at once, and train copies of it") {
  Model<Flow> flow;
  perturb(flow, 0.2);
  const Batch<float> x = normal<float>(500, 2);
  const Batch<float> expected = flow.log_prob(x);
  std::array<Batch<float>, 2> densities;
  std::array copies{flow, flow};
  on_two_threads([&](int i) {
    densities[i] = flow.with(Threads{i + 1}).log_prob(x);
    fit(copies[i], x, Likelihood{},
        {.steps = 10, .threads = 3, .validation = 0.2, .progress = false});
  });
  CHECK(difference(densities[0], expected) == 0);
  CHECK(difference(densities[1], expected) == 0);
  CHECK(difference(copies[0](x), copies[1](x)) == 0);
  CHECK(difference(copies[0](x), flow(x)) > 1e-3);
}

TEST_CASE("a cluster refuses members with other data or another loss") {
  Meeting meeting;
  std::array<std::array<std::string, 2>, 2> errors;
  on_two_threads([&](int rank) {
    const Member member(meeting, rank);
    const FitOptions options{.steps = 1, .threads = 1, .cluster = &member, .progress = false};
    Model<Flow> flow;
    errors[rank][0] =
        error_of([&] { fit(flow, normal<float>(9, 2, rank), Likelihood{}, options); });
    const auto loss = [=](auto& net, const auto& y) { return -(1 + rank) * net.log_prob(y); };
    errors[rank][1] = error_of([&] { fit(flow, normal<float>(9, 2), loss, options); });
  });
  CHECK(errors[0] == errors[1]);
  CHECK(errors[0][0].starts_with("fit, process 1: expected the data of process 0"));
  CHECK(errors[0][1].starts_with("fit, process 1: expected the loss of process 0"));
}

TEST_CASE("a cluster has the noise and the capped loss of one process") {
  const auto data = Dataset(rounded(3 * normal<float>(100, 2), {0}))
                        .with_signed_weights(Batch<float, 1>::LinSpaced(100, -1, 2))
                        .dequantised({0});
  const auto validated = [&](const Cluster* cluster, int threads) {
    Model<Flow> flow;
    return fit(flow, data, Likelihood{},
               {.steps = 3, .threads = threads, .cluster = cluster, .progress = false})
        .best_validation_loss;
  };
  Meeting meeting;
  std::array<double, 2> losses{};
  on_two_threads([&](int rank) {
    const Member member(meeting, rank);
    losses[rank] = validated(&member, 1);
  });
  CHECK(losses[0] == losses[1]);
  CHECK(losses[0] == doctest::Approx(validated(nullptr, 2)));
}

TEST_CASE("a cluster stops together, and refuses members that start apart") {
  const Batch<float> x = normal<float>(100, 2);
  Meeting meeting;
  std::array<int, 2> steps{};
  std::array<std::string, 2> errors;
  on_two_threads([&](int rank) {
    const Member member(meeting, rank);
    FitOptions options{.threads = 1, .cluster = &member, .progress = false};
    if (rank == 1) options.on_step = [](const FitReport& report) { return report.steps() < 3; };
    Model<Flow> same;
    steps[rank] = fit(same, x, Likelihood{}, options).steps();
    Model<Flow> apart{Seed{rank}};
    errors[rank] = error_of([&] { fit(apart, x, Likelihood{}, options); });
  });
  CHECK(steps == std::array{3, 3});
  for (const std::string& error : errors) CHECK(error.starts_with("fit, process 1: expected"));
}

}  // namespace
