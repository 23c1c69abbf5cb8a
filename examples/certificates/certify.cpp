// Decides whether relu(Wx + b) is injective, for weights whose sizes are known only at run time.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <leftinv/certify/layer.hpp>
#include <leftinv/certify/lipschitz.hpp>
#include <leftinv/io/npy.hpp>
#include <leftinv/io/tensors.hpp>
#include <numbers>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/example.hpp"
#include "support/plot.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;
using std::filesystem::path;
namespace colors = examples::colors;

struct Layer {
  MatrixXd W;
  VectorXd b;
};

// Four unit rows: enough by count, yet only one is active in two of the wedges on the left.
Layer built_in_layer() {
  const double c = std::cos(std::numbers::pi / 8);
  const double s = std::sin(std::numbers::pi / 8);
  return {MatrixXd{{c, s}, {-s, c}, {-s, -c}, {c, -s}}, VectorXd::Zero(4)};
}

Layer from_npy(const path& file, const path& bias_file) {
  const MatrixXd W = leftinv::read_matrix<double>(file);
  if (!bias_file.empty()) return {W, leftinv::read_vector<double>(bias_file)};
  std::cout << "bias: none given, so zero\n";
  return {W, VectorXd::Zero(W.rows())};
}

// As in PyTorch, the bias of NAME.weight is NAME.bias; that of W is b.
Layer from_safetensors(const path& file, std::string weight, std::string bias) {
  const auto tensors = leftinv::read_tensors<double>(file);
  std::vector<std::string> matrices;
  std::string listing;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.shape.size() == 2) matrices.push_back(name);
    listing += " " + name;
  }
  const auto tensor_of_rank = [&](std::size_t rank, const std::string& name, const char* option) {
    if (tensors.contains(name) && tensors.at(name).shape.size() == rank) return tensors.at(name);
    throw std::runtime_error(file.string() + ": expected " + option + " to name a tensor of rank " +
                             std::to_string(rank) + ", found '" + name + "'; the file has" +
                             listing);
  };
  if (weight.empty() && matrices.size() == 1) weight = matrices[0];
  const auto matrix = tensor_of_rank(2, weight, "--weight");
  const auto m = static_cast<Eigen::Index>(matrix.shape[0]);
  const auto n = static_cast<Eigen::Index>(matrix.shape[1]);
  Layer layer{Eigen::Map<const MatrixXd>(matrix.values.data(), n, m).transpose(),
              VectorXd::Zero(m)};

  const std::string usual =
      weight.ends_with("weight") ? weight.substr(0, weight.size() - 6) + "bias" : "b";
  if (bias.empty() && tensors.contains(usual)) bias = usual;
  std::cout << "weight: " << weight << "\nbias: " << (bias.empty() ? "none found, so zero" : bias)
            << '\n';
  if (bias.empty()) return layer;
  const std::vector<double> values = tensor_of_rank(1, bias, "--bias").values;
  layer.b = Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
  return layer;
}

// Fractions can have thousands of digits; then they are shown rounded.
void print_point(const char* name, const leftinv::RationalPoint& point) {
  const std::string text = to_string(point);
  if (text.size() <= 400) {
    std::cout << name << " = " << text << '\n';
    return;
  }
  const VectorXd x = point.approximate();
  std::cout << name << " is about " << x.head(std::min<Eigen::Index>(x.size(), 6)).transpose()
            << (x.size() > 6 ? " ...\n" : "\n");
}

using Polygon = std::vector<Vector2d>;

// The part of a convex polygon where w.x + b >= 0.
Polygon clip(const Polygon& polygon, const Vector2d& w, double b) {
  Polygon part;
  for (std::size_t k = 0; k < polygon.size(); ++k) {
    const Vector2d& from = polygon[k];
    const Vector2d& to = polygon[(k + 1) % polygon.size()];
    const double here = w.dot(from) + b;
    const double there = w.dot(to) + b;
    if (here >= 0) part.push_back(from);
    if ((here < 0) != (there < 0)) part.emplace_back(from + here / (here - there) * (to - from));
  }
  return part;
}

struct Cell {
  Polygon corners;
  int active = 0;
  bool holds_collision = false;
};

std::vector<Cell> cells_of(const Layer& layer, double reach, bool collides, const Vector2d& x) {
  std::vector<Cell> cells{
      {{{-reach, -reach}, {reach, -reach}, {reach, reach}, {-reach, reach}}, 0, collides}};
  for (Eigen::Index j = 0; j < layer.W.rows(); ++j) {
    if (layer.W.row(j).isZero(0)) continue;
    const Vector2d w = layer.W.row(j);
    const bool active_at_x = w.dot(x) + layer.b[j] >= 0;
    for (const auto& [corners, active, holds] : std::exchange(cells, {})) {
      cells.push_back({clip(corners, w, layer.b[j]), active + 1, holds && active_at_x});
      cells.push_back({clip(corners, -w, -layer.b[j]), active, holds && !active_at_x});
    }
    std::erase_if(cells, [](const Cell& cell) { return cell.corners.size() < 3; });
  }
  return cells;
}

void draw_wedges(examples::Figure& figure, const Layer& layer, const leftinv::Certificate& answer) {
  const auto& collision = answer.collision();
  const Vector2d x = collision ? collision->first.approximate() : VectorXd::Zero(2);
  const Vector2d other = collision ? collision->second.approximate() : VectorXd::Zero(2);
  const double reach = std::max({2.0, 1.3 * x.norm(), 1.3 * other.norm()});
  auto& panel = figure.panel("Cells: darker has more active rows", {"x1"}, {"x2"}).equal_scales();
  for (const Cell& cell : cells_of(layer, reach, collision.has_value(), x)) {
    examples::Values xs;
    examples::Values ys;
    for (std::size_t k = 0; k <= cell.corners.size(); ++k) {
      xs.push_back(cell.corners[k % cell.corners.size()].x());
      ys.push_back(cell.corners[k % cell.corners.size()].y());
    }
    const double share = cell.active / static_cast<double>(layer.W.rows());
    const examples::Style bad{.label = "a cell of rank below 2", .color = colors::red};
    const examples::Style plain{.color = colors::blue, .opacity = share};
    panel.polygon(xs, ys, cell.holds_collision ? bad : plain);
    panel.line(xs, ys, {.color = colors::grey, .size = 1});
  }
  if (!collision) return;
  panel.scatter({x.x(), other.x()}, {x.y(), other.y()},
                {.label = "same output", .color = colors::black, .size = 4});
}

void draw_stretch(examples::Figure& figure, const Layer& layer, leftinv::LipschitzBounds bounds) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto point = [&]() -> VectorXd {
    return VectorXd::NullaryExpr(layer.W.cols(), [&] { return normal(random); });
  };
  const auto output = [&](const VectorXd& x) -> VectorXd {
    return (layer.W * x + layer.b).cwiseMax(0);
  };
  std::vector<double> ratios(1000);
  for (double& ratio : ratios) {
    const VectorXd x = point();
    const VectorXd other = point();
    ratio = (output(x) - output(other)).norm() / (x - other).norm();
  }
  std::sort(ratios.begin(), ratios.end());
  figure.panel("Stretch of random pairs", {"quantile"}, {"|N(x) - N(x')| / |x - x'|"})
      .line(VectorXd::LinSpaced(std::ssize(ratios), 0, 1), ratios, {.label = "sampled"})
      .line({0, 1}, {bounds.upper, bounds.upper}, {.label = "upper bound"})
      .line({0, 1}, {bounds.lower, bounds.lower}, {.label = "lower bound"});
}

void show_progress(const leftinv::SearchProgress& now) {
  std::cerr << now.nodes << " nodes in " << std::lround(now.seconds) << " s, about "
            << std::lround(100 * now.share) << "% of the search\n";
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("certify", "Proves relu(Wx + b) injective, or finds a collision.");
  path file;
  std::string weight;
  std::string bias;
  double box = 0;
  double ball = 0;
  double seconds = 60;
  example.option("file", file, "W, m x n, in .npy or .safetensors; by default a built-in layer");
  example.option("--weight", weight, "The name of W, if the safetensors file has several matrices");
  example.option("--bias", bias, "The .npy file of b, or its name in the safetensors file");
  example.option("--box", box, "Ask only about inputs with all |x_i| at most this");
  example.option("--ball", ball, "Ask only about inputs with |x| at most this");
  example.option("--seconds", seconds, "The budget, after which the verdict is unknown");

  return example.run(argc, argv, [&] {
    if (box != 0 && ball != 0) throw std::runtime_error("expected --box or --ball, found both");
    const Layer layer = file.empty()                 ? built_in_layer()
                        : file.extension() == ".npy" ? from_npy(file, bias)
                                                     : from_safetensors(file, weight, bias);
    const Eigen::Index n = layer.W.cols();
    leftinv::CertifyOptions options{.budget = {.seconds = seconds}, .progress = show_progress};
    if (box != 0)
      options.domain = leftinv::Box{VectorXd::Constant(n, -box), VectorXd::Constant(n, box)};
    if (ball != 0) options.domain = leftinv::Ball{VectorXd::Zero(n), ball};

    const leftinv::LayerCertificate answer = leftinv::certify(layer.W, layer.b, options);
    std::cout << "layer: " << n << " -> " << layer.W.rows() << '\n'
              << to_string(answer.verdict()) << ": " << answer.reason() << '\n';
    if (const auto& collision = answer.collision()) {
      print_point("x ", collision->first);
      print_point("x'", collision->second);
      std::ofstream(example.output("collision.txt")) << to_string(collision->first) << '\n'
                                                     << to_string(collision->second) << '\n';
      std::cout << "the exact collision is in " << example.output("collision.txt").string() << '\n';
    } else {
      std::filesystem::remove(example.output("collision.txt"));
    }
    const leftinv::LipschitzBounds bounds = lipschitz_bounds(answer);
    example.metric("proved", answer.proved() ? 1 : 0);
    example.metric("refuted", answer.refuted() ? 1 : 0);
    example.metric("nodes", static_cast<double>(answer.nodes()));
    example.metric("lipschitz_lower", bounds.lower);
    example.metric("lipschitz_upper", bounds.upper);
    example.expect("refuted", {1, 1});
    example.expect("lipschitz_upper", {1.4142, 1.4143});  // W'W = 2 I

    examples::Figure figure;
    if (n == 2) draw_wedges(figure, layer, answer);
    draw_stretch(figure, layer, bounds);
    figure.save(example.output("certify.png"));
  });
}
