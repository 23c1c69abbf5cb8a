// Products with vectors across features, at sizes that are chosen while the test runs.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <leftinv/base/half.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/runtime/compiled.hpp>
#include <leftinv/runtime/primitives.hpp>
#include <leftinv/runtime/tile_loop.hpp>
#include <leftinv/transforms/pullback.hpp>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using detail::Op;
using detail::Phase;
using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// y = W2 f(W1 f(W0 x + b0) + b1) + b2, and the gradients of the sum of weight y . y / 2.
struct Perceptron {
  std::array<int, 4> sizes;
  bool is_smooth = false;  // f is tanh, and otherwise ReLU
  std::array<Dense, 6> blocks = {};

  void fill(double shift, bool halves) {
    for (int k = 0; k < 3; ++k) {
      blocks[2 * k] = normal(sizes[k + 1], sizes[k], k + 1) * std::sqrt(2.0 / sizes[k]);
      blocks[2 * k + 1] = normal(sizes[k + 1], 1, k + 4).array() * 0.1 + shift;
    }
    for (Dense& block : blocks) {
      for (double& entry : block.reshaped()) {
        const auto number = static_cast<float>(entry);
        entry = halves ? detail::from_half(detail::to_half(number)) : number;
      }
    }
  }

  // y, the gradient for x, and then that for each block.
  [[nodiscard]] std::vector<Dense> by_hand(const Dense& x) const {
    std::array<Dense, 4> h{x};
    for (int k = 0; k < 3; ++k) {
      const Dense t =
          (h[k] * blocks[2 * k].transpose()).rowwise() + blocks[2 * k + 1].col(0).transpose();
      h[k + 1] = k == 2 ? t : (is_smooth ? Dense(t.array().tanh()) : Dense(t.cwiseMax(0)));
    }
    std::vector<Dense> all(8, h[3]);
    for (int k = 2; k >= 0; --k) {
      Dense& g = all[1];
      all[2 + 2 * k] = g.transpose() * h[k];
      all[3 + 2 * k] = g.colwise().sum().transpose();
      g = g * blocks[2 * k];
      if (k > 0)
        g.array() *=
            is_smooth ? Dense(1 - h[k].array().square()).array() : Dense(h[k].cwiseSign()).array();
    }
    return all;
  }
};

template <class T>
class PlannedPerceptron {
 public:
  PlannedPerceptron(const Perceptron& net, int lanes) {
    const detail::Primitives primitives = detail::all_primitives<T>();
    detail::Builder op(primitives, 1U << 30U);
    const int input = op.graph().input({net.sizes[0], 1, lanes});
    const detail::Rows weight = op.whole(op.graph().input({1, 1, lanes}));
    std::vector<int> blocks;
    for (const Dense& block : net.blocks) {
      const detail::Shape shape{static_cast<int>(block.rows()), static_cast<int>(block.cols())};
      blocks.push_back(op.graph().stored(shape, stored_.size(), Phase::prepared));
      for (const double entry : block.reshaped<Eigen::RowMajor>())
        stored_.push_back(static_cast<T>(entry));
    }
    stored_.resize(stored_.size() + detail::padding);
    const auto& f = net.is_smooth ? detail::tape_function<detail::Operation<Op::tanh>>()
                                  : detail::tape_function<detail::Operation<Op::rectify>>();
    detail::Rows y = op.whole(input);
    for (int k = 0; k < 3; ++k) {
      if (k > 0) y = op.whole(op.map(f, {&y, 1}));
      const detail::Rows bias = op.whole(blocks[2 * k + 1]);
      y = op.affine(op.whole(blocks[2 * k]), y, &bias);
    }
    detail::Signature job{{op.view(op.whole(input)), op.view(weight)}, {op.view(y)}};
    const std::array factors{y, weight};
    const int seed = op.map(detail::tape_function<detail::Operation<Op::multiply>>(), factors);
    detail::Pullback pullback(op, {job.inputs[0]});
    pullback.run(job.outputs[0], op.whole(seed));
    job.outputs.push_back(op.view(pullback.cotangent(input)));
    for (const int block : blocks) job.outputs.push_back(op.view(pullback.cotangent(block), true));
    detail::choose_layouts(op, {&job, 1}, lanes, primitives);
    detail::Planner planner(op.graph());
    program_ = planner.plan(job.inputs, job.outputs);
    preparation_ = planner.preparation();
    detail::reset_derived(preparation_, stored_.data(), derived_);
  }

  [[nodiscard]] int steps(std::string_view name) const {
    return static_cast<int>(std::ranges::count(
        program_.steps, name, [](const detail::Step& step) { return step.primitive->name; }));
  }

  // Whatever lay in scratch before must not matter.
  [[nodiscard]] std::vector<Dense> run(const Dense& x) const {
    detail::Numbers<T> scratch(program_.scratch, std::numeric_limits<T>::quiet_NaN());
    detail::Numbers<T> totals(preparation_.totals);
    detail::Numbers<T> derived = derived_;
    const detail::Memory memory(stored_.data(), derived.data(), scratch.data(), totals.data());
    const Batch<T> rows = x.array().cast<T>();
    const Batch<T> ones = Batch<T>::Ones(x.rows(), 1);
    std::array results{Batch<T>(x.rows(), program_.outputs[0].rows), Batch<T>(x.rows(), x.cols())};
    const std::array<detail::Feed<T>, 2> feeds{
        {{detail::rows_in(rows)}, {detail::rows_in(ones), nullptr, true}}};
    const std::array outputs{detail::rows_in(results[0]), detail::rows_in(results[1])};
    detail::run_tiles<T>({&program_, 1}, memory, x.rows(), feeds, outputs);
    preparation_.finish.run(memory);
    std::vector<Dense> all{results[0].template cast<double>(), results[1].template cast<double>()};
    for (const detail::Operand& total : std::span(program_.outputs).subspan(2)) {
      all.emplace_back(Eigen::Map<const Batch<T>>(memory.at<T>(total), total.rows, total.sites)
                           .template cast<double>());
    }
    return all;
  }

 private:
  detail::Numbers<T> stored_;
  detail::Numbers<T> derived_;
  detail::Program program_;
  detail::Preparation preparation_;
};

template <class T>
void check_perceptron(Perceptron net, double shift = 0, bool halves = false) {
  net.fill(shift, halves);
  for (const int lanes : detail::widths_up_to(64, 0, detail::all_primitives<T>())) {
    const PlannedPerceptron<T> planned(net, lanes);
    for (const int rows : {1, lanes / 2 + 1, lanes + 3}) {
      const Dense x = normal<float>(rows, net.sizes[0], 7).cast<double>();
      const std::vector<Dense> expected = net.by_hand(x);
      const std::vector<Dense> found = planned.run(x);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        INFO(net.sizes[0], " ", net.sizes[1], " ", net.sizes[2], " ", net.sizes[3], ", ", rows,
             " rows in ", lanes, " lanes, result ", i);
        CHECK(largest_gap(found[i], expected[i]) <=
              1000 * std::numeric_limits<T>::epsilon() * expected[i].cwiseAbs().maxCoeff());
      }
    }
  }
}

TEST_CASE_TEMPLATE("panels of every width give the values and gradients of a perceptron", T, float,
                   double) {
  const int size = detail::all_primitives<T>().vector_size;
  for (int vectors = 1; vectors <= 14; ++vectors) {
    check_perceptron<T>({{vectors, 40 + vectors, vectors * size - vectors % size, vectors}});
    check_perceptron<T>({{3, 4 * size + 24, 33, vectors * size - 1}});
  }
  for (int outputs = 1; outputs <= 9; ++outputs)
    check_perceptron<T>({{2, 30, outputs * size - outputs % 2, outputs}});
  check_perceptron<T>({{70, 600, 130, 5}});
  check_perceptron<T>({{2, 128, 256, 128}});
  check_perceptron<T>({{5, 100, 77, 30}, true});
  check_perceptron<T>({{5, 130, 140, 30}, true});
  check_perceptron<T>({{5, 100, 77, 3}, true});
}

TEST_CASE("panels are right when no unit is active, when all are, and with weights in halves") {
  check_perceptron<float>({{4, 64, 64, 40}}, -100);
  check_perceptron<float>({{4, 64, 64, 40}}, 100);
  check_perceptron<float>({{33, 200, 90, 20}}, 0, true);
  check_perceptron<float>({{3, 64, 300, 70}}, 0, true);
}

TEST_CASE("a tile leaves its lanes for the zeros of a rectifier, or if it is narrow") {
  const auto products = [](Perceptron net, int lanes) {
    net.fill(0, false);
    return PlannedPerceptron<float>(net, lanes).steps("panel_product");
  };
  CHECK(products({{4, 64, 64, 2}}, 64) == 4);  // and two with few outputs
  CHECK(products({{4, 12, 12, 2}}, 64) == 0);
  CHECK(products({{4, 64, 64, 2}, true}, 64) == 0);
  CHECK(products({{4, 64, 64, 2}, true}, detail::all_primitives<float>().vector_size) == 4);
}

TEST_CASE("a product takes over the steps next to it where it can") {
  const auto steps = [](Perceptron net, int lanes, std::string_view name) {
    net.fill(0, false);
    return PlannedPerceptron<float>(net, lanes).steps(name);
  };
  CHECK(steps({{4, 64, 64, 70}}, 1, "gated_dots") == 1);
  CHECK(steps({{4, 64, 64, 2}}, 1, "gated_dots") == 0);
  CHECK(steps({{4, 64, 64, 2}}, 1, "map") == 1);  // the seed
  CHECK(steps({{4, 64, 64, 2}}, 64, "map_by_sample") == 0);
}

template <int Hidden, int Outputs>
void check_counts_of_rows() {
  using Net = Chain<Linear<3, 40>, ReLU, Linear<40, Hidden>, ReLU, Linear<Hidden, Outputs>>;
  const Model<Net> model{Seed{1}};
  const Batch<float> x = normal<float>(70, 3);
  Dense expected = x.cast<double>();
  for (const std::string layer : {"0", "2", "4"}) {
    if (layer != "0") expected = expected.cwiseMax(0).eval();
    expected = (expected * model.matrix(layer + ".W").template cast<double>().transpose()).eval();
    expected.rowwise() += model.block(layer + ".bias").template cast<double>().col(0).transpose();
  }
  for (int rows = 1; rows <= x.rows(); ++rows) {
    INFO(Hidden, " units, ", rows, " rows");
    const Batch<float> found = model(x.bottomRows(rows));
    CHECK(largest_gap(found.cast<double>(), expected.bottomRows(rows)) < 1e-4);
  }
}

// Between them they end in dot products at every size of vector.
TEST_CASE("every count of rows is right, whichever programs share it") {
  check_counts_of_rows<30, 3>();
  check_counts_of_rows<60, 7>();
}

TEST_CASE("a row that is not a number spoils itself and no other, however zeros are skipped") {
  const Model<Chain<Linear<3, 64>, ReLU, Linear<64, 70>, ReLU, Linear<70, 2>>> model{Seed{1}};
  for (const int rows : {1, 7, 64}) {
    Batch<float> x = normal<float>(rows, 3);
    const Batch<float> before = model(x);
    x(rows - 1, 1) = std::numeric_limits<float>::quiet_NaN();
    const Batch<float> after = model(x);
    CHECK(after.row(rows - 1).array().isNaN().all());
    CHECK(after.topRows(rows - 1) == before.topRows(rows - 1));
  }
}

}  // namespace
