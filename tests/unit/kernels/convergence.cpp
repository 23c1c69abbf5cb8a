// Finite layers against the kernels that their types generate.
#include <array>
#include <cmath>
#include <functional>
#include <leftinv/kernels.hpp>
#include <string>
#include <vector>

#include "common.hpp"
#include "networks.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

struct Brownian {
  double operator()(int i, int j) const { return std::min(i, j) / 5.0; }
};

// Identical, opposite and zero vectors among ordinary ones.
RowMatrix awkward_points() {
  RowMatrix x = 0.7 * normal(9, 6);
  x.row(6) = x.row(0);
  x.row(7) = -x.row(1);
  x.row(8).setZero();
  return x;
}

// The root-mean-square error of the kernels of up to 128 disjoint groups of `width` units.
double error_at(const RowMatrix& h, const RowMatrix& limit, Eigen::Index width) {
  const Eigen::Index groups = std::min<Eigen::Index>(h.cols() / width, 128);
  RowMatrix part(h.rows(), width);
  double total = 0;
  for (Eigen::Index group = 0; group < groups; ++group) {
    for (Eigen::Index i = 0; i < h.rows(); ++i)
      std::copy_n(&h(i, group * width), width, &part(i, 0));
    total +=
        (detail::inner_products(part, part) / static_cast<double>(width) - limit).squaredNorm();
  }
  return std::sqrt(total / static_cast<double>(groups * limit.size()));
}

// units(width) gives the outputs of layers of that width, side by side. A limit that is wrong by
// more than the noise of the widest layer fails the second check.
void check_convergence(const std::function<const RowMatrix&(int)>& units, const RowMatrix& limit,
                       const std::string& name) {
  CAPTURE(name);
  const auto error = [&](int width) {
    const RowMatrix& h = units(width);
    return error_at(h, limit, h.cols() / wide * width);
  };
  const double narrow = error(16);
  CHECK(std::abs(std::log(error(512) / narrow) / std::log(32) + 0.5) < 0.08);
  CHECK(error(wide) < 3 * narrow * std::sqrt(16.0 / wide));
}

// Applies an activation to each group of `Width` units.
template <class Activation, int Width>
RowMatrix in_groups(RowMatrix h) {
  static const Model<Chain<On<Vec<Width>>, Activation>, double> activation;
  const Eigen::Index samples = h.rows();
  h.resize(h.size() / Width, Width);
  h = activation(h);
  h.resize(samples, h.size() / samples);
  return h;
}

// Only winners depend on the width of their layer.
template <class Activation>
RowMatrix activated(const RowMatrix& drives, int width) {
  if constexpr (detail::response_of<Activation>().kind == detail::Response::Kind::winners) {
    if (width == 512) return in_groups<Activation, 512>(drives);
    if (width == wide) return in_groups<Activation, wide>(drives);
  }
  return in_groups<Activation, 16>(drives);
}

template <class F>
RowMatrix drawn(const RowMatrix& x) {
  return Model<F, double>(Seed{1})(x);
}

template <class F>
void check_network(const RowMatrix& x) {
  const Model<F, double> model(Seed{1});
  const LimitingKernel kernel = limiting_kernel_of(model);
  const RowMatrix h = model(x);
  check_convergence([&](int /*width*/) -> const RowMatrix& { return h; }, gram(kernel, x),
                    kernel.name());
}

// Pairs every distribution with every activation. Each is compiled once, and they meet at run time.
class Pairings {
 public:
  template <class Weights, class Bias = NoBias>
  void add_weights() {
    laws_.push_back({detail::unit_law<Weights, Bias>(6),
                     drawn<RandomLinear<6, wide, Weights, Bias>>(x_),
                     Weights::name() + " " + Bias::name()});
  }

  template <class Activation>
  void check_with() const {
    check_with(detail::rule_of<Activation, true>(), &activated<Activation>, Activation::name());
  }

 private:
  struct Drawn {
    detail::UnitLaw law;
    RowMatrix drives;
    std::string name;
  };

  void check_with(const detail::ActivationRule& rule, RowMatrix (*apply)(const RowMatrix&, int),
                  const std::string& name) const {
    for (const Drawn& layer : laws_) {
      if (layer.law.has_phase && !rule.response.is_periodic()) continue;
      detail::LimitPlan plan{
          .steps = {{.law = layer.law},
                    {.kind = detail::LimitStep::Kind::activation, .rule = rule}}};
      plan.steps[1].rule.has_phase = layer.law.has_phase;
      const LimitingKernel kernel(plan, 6, false, {}, name);
      RowMatrix h;
      const auto units = [&](int width) -> const RowMatrix& {
        if (h.size() == 0 || rule.response.kind == detail::Response::Kind::winners) {
          h = apply(layer.drives, width);
        }
        return h;
      };
      check_convergence(units, gram(kernel, x_), layer.name + " " + name);
    }
  }

  RowMatrix x_ = awkward_points();
  std::vector<Drawn> laws_;
};

}  // namespace

TEST_CASE("every distribution with every activation converges to its kernel at slope -1/2") {
  Pairings all;
  all.add_weights<Unit>();
  all.add_weights<Unit, UniformPhase>();
  all.add_weights<Sparse<2>, GaussianBias<0.3>>();
  all.add_weights<Sparse<Binomial{0.4}, Unit>>();
  all.add_weights<Sparse<std::array{0.1, 0.5, 0.0, 0.4}>>();
  all.add_weights<Fly>();
  all.add_weights<Fly, GaussianBias<0.3>>();
  all.add_weights<BandPass<1, 2>>();
  all.add_weights<Fading>();
  all.add_weights<V1Like<2, 3, 1, 1>>();
  all.add_weights<GaussianProcess<Brownian>>();
  all.add_weights<WeightMixture<Share<0.3, Sparse<1>>, Share<0.7, Fading>>>();
  all.check_with<ReLU>();
  all.check_with<Heaviside>();
  all.check_with<RectifiedPower<2>>();
  all.check_with<Erf>();
  all.check_with<Square>();
  all.check_with<Cosine>();
  all.check_with<CosineAndSine>();
  all.check_with<Threshold<0.2>>();
  all.check_with<WinnerTakeAll<0.1875>>();
  all.check_with<Tanh>();
}

TEST_CASE("front ends, inhibition, branches and depth converge to their kernels") {
  const RowMatrix x = awkward_points();
  check_network<Chain<RandomLinear<6, wide, Fly>, GlobalInhibition, Threshold<0.2, 0.3>>>(
      x.array() + 1);
  check_network<Chain<Injective<Linear<6, 8>>, DivisiveNormalisation<1.5, 0.5, 0.1>,
                      GlobalInhibition, MeanPool<8, 4>, UnitSphere, RandomLinear<4, wide>, ReLU>>(
      x);
  using Second = Chain<Linear<6, 6>, Layer<Sparse<2>, Erf>>;
  check_network<UnitProduct<Relus, Second>>(x);

  const Model<SideBySide<Chain<Dense<6, 4096>, ReLU>, Second>, double> both(Seed{1});
  const RowMatrix sum = gram(limiting_kernel_of(both), x);
  CHECK(largest_gap(gram(feature_kernel(both), x), sum) < 0.1 * sum.maxCoeff());

  // Hidden layers are not independent units, so only the limit itself is compared.
  using Stack = Chain<RandomLinear<6, 2048, Sparse<2>>, ReLU, Dense<2048, 2048>, Erf>;
  CHECK(error_at(drawn<Stack>(x), gram(limiting_kernel<Stack>(), x), 2048) < 0.025);
}

TEST_CASE("the gradients of drawn units converge to the tangent kernel") {
  // The gradient of h(w . x + b) is h' (sqrt(v) x_S, sqrt(v_b)), for a unit that reads S.
  using First = RandomLinear<6, wide, Sparse<2>, GaussianBias<0.3>>;
  const RowMatrix x = awkward_points();
  const Model<First, double> layer(Seed{1});
  const RowMatrix slopes = -std::sqrt(2) * RowMatrix(layer(x)).array().sin();
  const RowMatrix sources = layer.block("0.source");
  RowMatrix gradients(x.rows(), 3 * wide);
  for (Eigen::Index unit = 0; unit < wide; ++unit) {
    for (int slot = 0; slot < 2; ++slot) {
      const auto input = static_cast<Eigen::Index>(sources(unit, slot));
      gradients.col(3 * unit + slot) = std::sqrt(1.5) * slopes.col(unit).cwiseProduct(x.col(input));
    }
    gradients.col(3 * unit + 2) = std::sqrt(0.9) * slopes.col(unit);
  }
  check_convergence([&](int /*width*/) -> const RowMatrix& { return gradients; },
                    gram(tangent_kernel<Chain<First, Cosine>>(), x), "tangent");
}
