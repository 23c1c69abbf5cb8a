#include "leftinv/certify/layer.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "leftinv/certify/rank.hpp"
#include "oracles.hpp"
#include "support/keys.hpp"

namespace {

using namespace leftinv;
using namespace oracles;
namespace exact = leftinv::detail::exact;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinite = std::numeric_limits<double>::infinity();

LayerCertificate check_layer(const Layer& layer, bool injective, const InputDomain& domain = {}) {
  LayerCertificate answer = certify(layer.W, layer.b, {.domain = domain});
  check_answer({layer}, answer, injective);
  return answer;
}

// Without the quick tests, which would settle most small layers first.
Certificate search_only(const Layer& layer, const InputDomain& domain) {
  const auto n = static_cast<std::size_t>(layer.W.cols());
  exact::Meter meter({});
  const auto found = exact::search(
      {n, exact::integer_rows(layer.W, layer.b), exact::ExactDomain(domain, n).halfspaces()},
      meter);
  return {{found.empty() ? proved("") : refuted(""), found}, domain, meter.nodes()};
}

TEST_SUITE("keys") {
  TEST_CASE("every layer of the answer key gets its verdict") {
    const auto entries =
        nlohmann::json::parse(std::ifstream(testing::key_path("relu_layers.json")));
    CHECK(entries.size() >= 120);
    for (const auto& entry : entries) {
      INFO(entry.at("name").get<std::string>());
      Eigen::MatrixXf W(entry.at("W").size(), entry.at("W")[0].size());
      Eigen::VectorXf b(W.rows());
      for (Index j = 0; j < W.rows(); ++j) {
        b[j] = entry.at("b")[j];
        for (Index i = 0; i < W.cols(); ++i) W(j, i) = entry.at("W")[j][i];
      }
      const Layer layer{W.cast<double>(), b.cast<double>()};
      check_answer({layer}, certify(W, b), entry.at("injective"));
      check_answer({layer}, search_only(layer, {}), entry.at("injective"));
    }
  }
}

TEST_CASE("degenerate layers agree with brute force on the whole space and on boxes") {
  Draw draw(1);
  int injective_count[2] = {};
  for (int trial = 0; trial < 1200; ++trial) {
    CAPTURE(trial);
    const int n = draw.between(1, 3);
    const int bounded = trial % 2;
    const Layer layer = draw.degenerate_layer(draw.between((2 - bounded) * n, 2 * n + 4), n);
    const InputDomain domain = bounded != 0 ? InputDomain{draw.box(n)} : WholeSpace{};
    const bool injective = injective_by_brute_force(layer, domain);
    injective_count[bounded] += injective ? 1 : 0;
    check_layer(layer, injective, domain);
    check_answer({layer}, search_only(layer, domain), injective);
  }
  for (const int count : injective_count) CHECK((count > 150 && count < 450));
}

TEST_CASE("scales that defeat floating point change no verdict") {
  Draw draw(2);
  for (int trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    const int n = draw.between(2, 3);
    Layer layer = draw.degenerate_layer(2 * n + 3, n);
    const bool injective = injective_by_brute_force(layer, {});
    layer.W.col(0) += 0x1p45 * layer.W.col(1);
    for (Index i = 0; i < n; ++i) layer.W.col(i) *= std::ldexp(1, draw.between(-200, 200));
    for (Index j = 0; j < layer.W.rows(); ++j) {
      const double factor = std::ldexp(1, draw.between(-700, 700));
      layer.W.row(j) *= factor;
      layer.b[j] *= factor;
    }
    check_layer(layer, injective);
  }
}

TEST_CASE("one unit in the last place decides") {
  const MatrixXd line{{1}, {-1}};
  const double tiny = std::numeric_limits<double>::denorm_min();
  check_layer({line, VectorXd{{-1, 1}}}, true);
  check_layer({line, VectorXd{{-1, std::nextafter(1, 0)}}}, false);
  check_layer({line, VectorXd{{0, -tiny}}}, false);
  check_layer({tiny * line, VectorXd{{1e308, -1e308}}}, true);
  check_layer({MatrixXd{{1}}, VectorXd{{0}}}, true, Box{VectorXd{{0}}, VectorXd{{1}}});
  check_layer({MatrixXd{{1}}, VectorXd{{0}}}, false, Box{VectorXd{{-tiny}}, VectorXd{{1}}});
}

TEST_CASE("opposite pairs are proved without a search, and refuted once one entry is rounded") {
  Draw draw(3);
  Layer layer = paired(draw.gaussian(20, 20), draw.gaussian(20, 1));
  CHECK(check_layer(layer, true).nodes() == 0);
  layer = paired(draw.gaussian(5, 5), draw.gaussian(5, 1));
  layer.W(7, 2) = std::nextafter(layer.W(7, 2), 9);
  check_layer(layer, false);
}

TEST_CASE("blocks are found behind a change of basis") {
  constexpr Index blocks = 12;
  const MatrixXd pentagon{{3, 0}, {1, 3}, {-3, 2}, {-3, -2}, {1, -3}};
  Draw draw(4);
  const MatrixXd B = draw.integers(2 * blocks, 2 * blocks, -9, 9);
  Layer layer{MatrixXd(5 * blocks, 2 * blocks), draw.integers(5 * blocks, 1, 0, 1)};
  for (Index j = 0; j < 5 * blocks; ++j) {
    layer.W.row(j) = pentagon.row(j / blocks).lazyProduct(B.middleRows(2 * (j % blocks), 2));
  }
  CHECK(check_layer(layer, true).nodes() < 10 * blocks);
  layer.W.col(0) = layer.W.col(1);
  check_layer(layer, false);
}

TEST_CASE("a large layer with too few rows is refuted without a search") {
  Draw draw(5);
  CHECK(check_layer({draw.gaussian(45, 20), draw.gaussian(45, 1).array() + 9}, false).nodes() == 0);
}

TEST_CASE("on a ball a regular simplex needs the bias r sqrt((n - 1) / 2n)") {
  const MatrixXd triangle{{0, 1}, {std::sqrt(0.75), -0.5}, {-std::sqrt(0.75), -0.5}};
  const MatrixXd tetrahedron =
      MatrixXd{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}} / std::sqrt(3);
  for (const MatrixXd& W : {triangle, tetrahedron}) {
    const auto n = static_cast<double>(W.cols());
    const Ball ball{VectorXd::Constant(W.cols(), 0.25), 2};
    for (const double factor : {0.5, 0.999, 1.001, 2.0}) {
      const double bias = factor * ball.radius * std::sqrt((n - 1) / (2 * n));
      check_layer({W, bias - 0.25 * W.rowwise().sum().array()}, factor > 1, ball);
    }
  }
}

TEST_CASE("a ball that touches a plane keeps its row active") {
  const MatrixXd W{{3, 4}, {-4, 3}};
  const Ball ball{VectorXd::Zero(2), 1};
  CHECK(check_layer({W, VectorXd{{5, 5}}}, true, ball).nodes() == 0);
  check_layer({W, VectorXd{{5, 4.99}}}, false, ball);
}

TEST_CASE("a spent budget gives unknown, and a search reports its progress") {
  Draw draw(6);
  const MatrixXd W = draw.gaussian(40, 4);
  const VectorXd b = VectorXd::Zero(40);
  for (const SearchBudget budget : {SearchBudget{.nodes = 3}, SearchBudget{.seconds = 0}}) {
    const Certificate answer = certify(W, b, {.budget = budget});
    CHECK(answer.verdict() == Verdict::unknown);
    CHECK(answer.nodes() <= 3);
    CHECK(!answer.collision());
  }
  SearchProgress last;
  const auto record = [&](const SearchProgress& now) {
    CHECK((now.nodes >= last.nodes && now.share >= last.share));
    last = now;
  };
  const Certificate answer = certify(W, b, {.progress = record, .seconds_between_reports = 0});
  CHECK(answer.proved());
  CHECK(last.nodes == answer.nodes());
  CHECK((last.share > 0.5 && last.share < 1));
}

TEST_CASE("bad input is an error, never a verdict") {
  const MatrixXd W{{1}, {-1}};
  const VectorXd b = VectorXd::Zero(2);
  const VectorXd one{{1}};
  CHECK_THROWS_WITH_AS(certify(MatrixXd{{1}, {not_a_number}}, b),
                       "W: expected a finite number at (1, 0), found nan", Error);
  CHECK_THROWS_AS(certify(W, VectorXd{{0, infinite}}), Error);
  CHECK_THROWS_AS(certify(MatrixXd(0, 2), VectorXd()), Error);
  CHECK_THROWS_AS(certify(MatrixXd(2, 0), b), Error);
  CHECK_THROWS_AS(certify(W, one), Error);
  CHECK_THROWS_AS(certify(W, b, {.domain = Box{one, one}}), Error);
  CHECK_THROWS_AS(certify(W, b, {.domain = Box{b, one}}), Error);
  CHECK_THROWS_AS(certify(W, b, {.domain = Box{one, infinite * one}}), Error);
  CHECK_THROWS_AS(certify(W, b, {.domain = Ball{one, 0}}), Error);
  CHECK_THROWS_AS(certify(W, b, {.domain = Ball{one, not_a_number}}), Error);
  CHECK_THROWS_AS(certify(W, b, {.budget = {.seconds = not_a_number}}), Error);
  CHECK_THROWS_AS(certify_linear(infinite * W), Error);
}

#ifdef __SSE2__
// While it lives, the processor reads subnormal numbers as zero, as after linking with -ffast-math.
class FlushingSubnormals {
 public:
  FlushingSubnormals() { _mm_setcsr(before_ | flush_results | flush_operands); }
  ~FlushingSubnormals() { _mm_setcsr(before_); }
  FlushingSubnormals(const FlushingSubnormals&) = delete;
  FlushingSubnormals& operator=(const FlushingSubnormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x40;
  unsigned before_ = _mm_getcsr();
};

TEST_CASE("a process that flushes subnormal numbers gets no false verdict") {
  const float tiny = 3 * std::numeric_limits<float>::denorm_min();
  const Eigen::MatrixXf W{{1}, {-1}};
  const Eigen::VectorXf gap{{0, -tiny}};  // both outputs are 0 from -tiny to 0
  const Eigen::MatrixXf faint{{1}, {-tiny}};
  const MatrixXd fainter{{1}, {-std::numeric_limits<double>::denorm_min()}};

  const FlushingSubnormals flushing;
  CHECK(certify(W, gap).refuted());
  const LayerCertificate answer = certify(faint, Eigen::VectorXf::Zero(2));
  CHECK(answer.proved());
  CHECK(answer.weights()(1, 0) == -3 * 0x1p-149);
  CHECK_THROWS_AS(certify(fainter, VectorXd::Zero(2)), Error);
  CHECK_THROWS_AS(certify(W, gap, {.domain = Ball{fainter.row(1), 1}}), Error);
}
#endif

TEST_CASE("column rank is exact, and a failure comes with a kernel vector") {
  Draw draw(7);
  const auto check_linear = [](const MatrixXd& W, bool injective, const InputDomain& domain = {}) {
    check_answer({{W, VectorXd::Zero(W.rows()), 1}}, certify_linear(W, {.domain = domain}),
                 injective);
  };
  check_linear(draw.gaussian(30, 30), true);
  check_linear(draw.gaussian(19, 20), false);
  check_linear(draw.gaussian(2, 3), false, Ball{VectorXd::Ones(3), 1e-3});
  check_linear(draw.integers(20, 6, -99, 99).lazyProduct(draw.integers(6, 9, -99, 99)), false);
  check_linear(MatrixXd::Zero(2, 2), false);
  check_linear(MatrixXd{{1, 1}, {1, std::nextafter(1, 2)}}, true);
  const auto p = static_cast<double>(exact::prime);
  check_linear(MatrixXd{{1, 1}, {1, 1 + p}}, true);
  check_linear(MatrixXd{{1, 1, 1}, {1, 1 + p, 2}, {2, 2 + p, 3}}, false);
  check_linear(MatrixXd{{p, p}}, false);
}

TEST_CASE("lifting solves a system by itself, without the fallback") {
  Draw draw(8);
  exact::Meter meter({});
  const exact::Rows rows = exact::integer_rows(draw.gaussian(24, 25), VectorXd::Zero(24));
  const auto pivots = exact::modular_pivots(rows, exact::all_indices(24), 25, meter);
  const exact::Integers v = exact::orthogonal_to_pivots(rows, pivots, 25, meter);
  CHECK(v.back() > 0);
  for (const auto& row : rows) CHECK(exact::dot(row.normal, v) == 0);
}

TEST_CASE("a rational point prints in lowest terms and rounds to doubles") {
  const RationalPoint point{{2, -12, 5, 0}, 4};
  CHECK(to_string(point) == "(1/2, -3, 5/4, 0)");
  CHECK(point.approximate() == VectorXd{{0.5, -3, 1.25, 0}});
}

}  // namespace
