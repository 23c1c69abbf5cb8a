// Neural tangent kernels of dense and convolutional networks, as classifiers of Fashion-MNIST from
// few images. No network is drawn or trained: each type generates its kernel.
#include <algorithm>
#include <filesystem>
#include <leftinv/kernels.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/fashion_classes.hpp"
#include "kernels/fashion_networks.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using examples::Dense;
using examples::Labelled;

namespace {

template <int In>
using Filters = RandomConv<In, 64, 3, examples::HeWeights, examples::SmallBias>;

template <int Pool, int Side = 28 / Pool>
struct ConvolutionalNet
    : WithKernel<On<Image<1, 28, 28>>, Filters<1>, ReLU, Repeat<2, Filters<64>, ReLU>,
                 AveragePool<Pool>, Flatten<Image<64, Side, Side>>, Dense<64 * Side * Side, 10>> {};

struct Network {
  std::string name;
  std::string label;
  LimitingKernel kernel;
};

// The mean correlation that the kernel gives an image with itself, moved to the right.
double likeness(const LimitingKernel& kernel, const RowMatrix& images, int shift) {
  double total = 0;
  for (const auto image : images.rowwise()) {
    RowMatrix pair = image.replicate(2, 1);
    for (int pixel = 0; pixel < 784; ++pixel)
      pair(1, pixel) = pixel % 28 < shift ? image.minCoeff() : image[pixel - shift];
    const RowMatrix k = gram(kernel, pair);
    total += k(0, 1) / std::sqrt(k(0, 0) * k(1, 1));
  }
  return total / static_cast<double>(images.rows());
}

Labelled images_from(const std::filesystem::path& folder, const char* part, int first, int count) {
  const Labelled set = examples::standard_fashion(folder, part, std::max(first + count, 1));
  if (first < 0 || count < 10 || set.inputs.rows() < first + count) {
    throw std::runtime_error(
        std::string(part) + ": expected 10 or more images that the file has, found a request for " +
        std::to_string(count) + " from number " + std::to_string(first));
  }
  return {set.inputs.bottomRows(count), set.targets.bottomRows(count)};
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("image_kernels", "Convolutional against dense tangent kernels.");
  std::filesystem::path folder = examples::fashion_directory;
  int images = 1000;
  int tests = 2000;
  int first = 0;
  int threads = 0;
  example.option("--data", folder, "The folder of Fashion-MNIST, or of other images in its form");
  example.option("--images", images, "Training images");
  example.option("--tests", tests, "Test images");
  example.option("--first", first, "The first image of both sets");
  example.option("--threads", threads, "Threads, or 0 for all cores");

  return example.run(argc, argv, [&] {
    const Labelled train = images_from(folder, "train", first, example.quick() ? 60 : images);
    const Labelled test = images_from(folder, "t10k", first, example.quick() ? 100 : tests);
    const std::vector<Network> networks{
        {"dense", "dense", tangent_kernel<examples::DenseNet>()},
        {"no_pool", "convolutions", tangent_kernel<ConvolutionalNet<1>>()},
        {"pool_2", "with 2 x 2 pool", tangent_kernel<ConvolutionalNet<2>>()},
        {"pool_4", "with 4 x 4 pool", tangent_kernel<ConvolutionalNet<4>>()}};

    examples::Figure figure({.columns = 2});
    auto& shifts = figure.panel("Pooling forgives a shift", {"shift in pixels"},
                                {"correlation", false, examples::Range{0.4, 1.15}});
    auto& errors = figure.panel("And errs less", {"leave-one-out MSE x 1000"}, {"test error, %"});
    std::vector<double> left_out;
    std::vector<double> wrong;
    for (const auto& [name, label, kernel] : networks) {
      const KernelRidge ridge = kernel_ridge_cv(kernel, train.inputs, train.targets.array() - 0.1,
                                                {1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10},
                                                {.gram = {.threads = threads}});
      left_out.push_back(1000 * std::ranges::min(ridge.leave_one_out));
      wrong.push_back(
          examples::percent_wrong(ridge(test.inputs, {.threads = threads}), test.targets));
      example.metric(name + "_alpha", ridge.alpha);
      example.metric(name + "_leave_one_out", left_out.back());
      example.metric(name + "_error", wrong.back());
      errors.scatter({left_out.back()}, {wrong.back()}, {.label = label, .size = 6});
      const std::vector<int> steps{0, 1, 2, 3, 4, 6};
      std::vector<double> correlations;
      for (const int step : steps)
        correlations.push_back(likeness(kernel, train.inputs.topRows(10), step));
      shifts.line(steps, correlations, {.label = label});
    }
    // The training images alone choose the network.
    example.metric("chosen_error", wrong[std::ranges::min_element(left_out) - left_out.begin()]);
    example.expect("chosen_error", {.most = 45});  // 90 by chance
    figure.save(example.output("image_kernels.png"));
  });
}
