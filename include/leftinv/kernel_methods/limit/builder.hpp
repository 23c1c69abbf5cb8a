// A limiting kernel, and what joins its stages. Nothing here depends on the network's type.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/limit/activation_rule.hpp"
#include "leftinv/kernel_methods/limit/moments.hpp"
#include "leftinv/random/weights.hpp"

namespace leftinv {

struct LimitOptions {
  // Up to this many subsets of inputs or centres are all averaged. Of more, this many are sampled,
  // and the error falls as its root.
  int terms = 2000;
  Seed seed = {};
  // The random layer sees only -1 and 1, which gives sparse Gaussian weights an exact kernel.
  bool signs = false;
};

namespace detail {
class LimitBuilder;
}

class LimitingKernel : public Kernel<LimitingKernel> {
 public:
  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    if (x.cols() != inputs_) {
      detail::fail("limiting kernel: expected inputs with ", inputs_, " columns, found ", x.cols());
    }
    Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> same(x.rows(), y.rows());
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      for (Eigen::Index j = 0; j < y.rows(); ++j) same(i, j) = x.row(i) == y.row(j);
    }
    detail::PairMoments moments = stage_({x, y, same, is_tangent_, false});
    return std::move(is_tangent_ ? moments.tangent : moments.xy);
  }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool approximate() const { return is_approximate_; }

 private:
  friend detail::LimitBuilder;
  LimitingKernel() = default;

  detail::LimitStage stage_;
  std::string name_;
  int inputs_ = 0;
  bool is_tangent_ = false;
  bool is_approximate_ = false;
};

namespace detail {

// A random layer with what follows it.
struct LimitLayer {
  UnitLaw law;
  bool is_inhibited = false;
  ActivationRule rule = {};
};

class LimitBuilder {
 public:
  LimitBuilder(bool tangent, const LimitOptions& options) : options_(options) {
    constexpr int most = 1'000'000;
    if (options.terms < 1 || options.terms > most) {
      fail("limiting kernel: expected from 1 to ", most, " terms, found ", options.terms);
    }
    kernel_.is_tangent_ = tangent;
  }

  static LimitStage after(std::function<RowMatrix(const RowMatrix&)> front, LimitStage stage) {
    return [g = std::move(front), rest = std::move(stage)](const PairTile& tile) {
      const RowMatrix x = g(tile.x);
      const RowMatrix y = g(tile.y);
      require_finite(x, "limiting kernel", "values of the front end");
      require_finite(y, "limiting kernel", "values of the front end");
      return rest({x, y, tile.same, tile.wants_tangent, tile.wants_gap});
    };
  }

  // The layers on top of `stage`, or on the inputs if it is empty.
  LimitStage stack(LimitStage stage, std::vector<LimitLayer> layers);

  static LimitStage join(LimitStage first, LimitStage second, bool multiplies);

  void mention(const std::string& layer) {
    kernel_.name_ += (kernel_.name_.empty() ? "" : ", ") + layer;
  }

  LimitingKernel finish(LimitStage stage, int inputs) {
    std::string& name = kernel_.name_;
    name = spelled(kernel_.is_tangent_ ? "tangent_kernel" : "limiting_kernel", name);
    if (is_sampled_) {
      name += " of " + std::to_string(options_.terms) + " terms, seed " +
              std::to_string(options_.seed.value);
    }
    kernel_.stage_ = std::move(stage);
    kernel_.inputs_ = inputs;
    return kernel_;
  }

 private:
  LimitStage first(const LimitLayer& layer);

  LimitOptions options_;
  LimitingKernel kernel_;
  bool is_sampled_ = false;
};

}  // namespace detail
}  // namespace leftinv
