// How wide must a random ReLU layer be? The share of Gaussian m x n matrices W for which relu(Wx)
// is injective, against m / n. Counting rows demands only m / n >= 2.
#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <leftinv/certify/layer.hpp>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/example.hpp"
#include "support/plot.hpp"

namespace {

constexpr int largest_ratio = 10;

// The least m for which the first m rows are injective, or one more than there are rows. More rows
// never spoil injectivity, so bisection finds it.
Eigen::Index rows_needed(const Eigen::MatrixXf& W) {
  Eigen::Index too_few = 2 * W.cols() - 1;
  Eigen::Index enough = W.rows() + 1;
  while (enough - too_few > 1) {
    const Eigen::Index m = (too_few + enough) / 2;
    const auto answer = leftinv::certify(W.topRows(m), Eigen::VectorXf::Zero(m));
    if (answer.verdict() == leftinv::Verdict::unknown) throw std::runtime_error(answer.reason());
    (answer.proved() ? enough : too_few) = m;
  }
  return enough;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("threshold", "The share of Gaussian ReLU layers that are injective.");
  int trials = 200;
  example.option("--trials", trials, "Matrices for each n; at most 5 with --quick");

  return example.run(argc, argv, [&] {
    if (trials < 1)
      throw std::runtime_error("--trials: expected at least 1, found " + std::to_string(trials));
    if (example.quick()) trials = std::min(trials, 5);
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    examples::Figure figure({.panel_width = 720, .panel_height = 480});
    auto& panel = figure.panel("Gaussian ReLU layers without bias", {"m / n"}, {"share injective"});
    for (int n = 2; n <= 6; ++n) {
      const int most = largest_ratio * n;
      std::vector<Eigen::Index> needed(static_cast<std::size_t>(trials));
      for (Eigen::Index& m : needed) {
        m = rows_needed(Eigen::MatrixXf::NullaryExpr(most, n, [&] { return normal(random); }));
      }
      std::sort(needed.begin(), needed.end());
      std::vector<double> ratios;
      std::vector<double> shares;
      for (int m = 2 * n; m <= most; ++m) {
        const auto injective = std::upper_bound(needed.begin(), needed.end(), m) - needed.begin();
        ratios.push_back(static_cast<double>(m) / n);
        shares.push_back(static_cast<double>(injective) / trials);
      }
      panel.line(ratios, shares, {.label = "n = " + std::to_string(n)});
      example.metric("median_ratio_n" + std::to_string(n),
                     static_cast<double>(needed[needed.size() / 2]) / n);
    }
    example.expect("median_ratio_n6", {4, 7});  // 2 if all were proved, and above 10 if none
    figure.save(example.output("threshold.png"));
  });
}
