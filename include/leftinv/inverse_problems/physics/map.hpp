// Nonlinear physics from a symbolic lambda or a model, with derivatives that are generated.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "leftinv/inverse_problems/physics/takes.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/procedure.hpp"

namespace leftinv {
namespace detail {

class DerivedMap {
 public:
  using Vector = Eigen::VectorXd;

  virtual ~DerivedMap() = default;
  [[nodiscard]] virtual Index outputs() const = 0;
  [[nodiscard]] virtual Vector apply(const Vector& x) const = 0;
  [[nodiscard]] virtual Vector derivative(const Vector& x, const Vector& v) const = 0;
  [[nodiscard]] virtual Vector adjoint(const Vector& x, const Vector& w) const = 0;
};

template <class T>
class TracedMap final : public DerivedMap {
 public:
  using Text = std::function<Tensor<T>(Tracer&, const Tensor<T>&)>;

  TracedMap(const GivenNetwork<T>& model, int channels, int sites, const Text& text)
      : context_(model.context),
        values_(
            model.network,
            [&](Tracer& tracer) -> Ports {
              const Tensor<T> x(tracer, tracer.input(channels, sites));
              const Tensor<T> y = text(tracer, x);
              outputs_ = Index{y.rows()} * y.sites();
              return {{x.handle()}, {y.handle()}};
            },
            1),
        pull_(
            model.network,
            [&](Tracer& tracer) -> Ports {
              const Tensor<T> x(tracer, tracer.input(channels, sites));
              const Tensor<T> y = text(tracer, x);
              const Tensor<T> w(tracer, tracer.input(y.rows(), y.sites()));
              return {{x.handle(), w.handle()}, {tracer.gradient(sum(w * y).handle(), x.handle())}};
            },
            1) {
    if (model.network.outline().context_size > 0 && context_.rows != 1)
      fail("Map: expected a model that was given one context, found ", context_.rows);
    const auto push = [&](Tracer& tracer) -> Ports {
      const Tensor<T> x(tracer, tracer.input(channels, sites));
      const Handle v = tracer.input(channels, sites);
      return {{x.handle(), v}, {tracer.tangent(text(tracer, x).handle(), x.handle(), v)}};
    };
    try {
      push_.emplace(model.network, push, 1);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `derivative` then takes differences
    }
  }

  [[nodiscard]] Index outputs() const override { return outputs_; }

  [[nodiscard]] Vector apply(const Vector& x) const override {
    Point<T> y(outputs_);
    values_.run({row_of(x), context_}, {{y.data(), 1, y.size(), y.size()}});
    return y.template cast<double>();
  }

  // The inverse of a ReLU layer with given weights has no forward mode, and gets a difference.
  [[nodiscard]] Vector derivative(const Vector& x, const Vector& v) const override {
    if (push_) return linear_part(*push_, x, v, outputs_);
    if (v.isZero(0)) return Vector::Zero(outputs_);
    const double step = std::cbrt(std::numeric_limits<T>::epsilon()) *
                        (x.isZero(0) ? 1 : x.cwiseAbs().maxCoeff()) / v.cwiseAbs().maxCoeff();
    return (apply(x + step * v) - apply(x - step * v)) / (2 * step);
  }

  [[nodiscard]] Vector adjoint(const Vector& x, const Vector& w) const override {
    return linear_part(pull_, x, w, x.size());
  }

 private:
  static Samples<const T> row_of(const Vector& x) {
    return Held<T>::of(Samples<const double>{x.data(), 1, x.size(), x.size()});
  }

  [[nodiscard]] Vector linear_part(const Procedure<T>& program, const Vector& x, const Vector& v,
                                   Index size) const {
    Point<T> moved(size);
    program.run({row_of(x), row_of(v), context_}, {{moved.data(), 1, size, size}});
    return moved.template cast<double>();
  }

  Held<T> context_;
  Index outputs_ = 0;
  Procedure<T> values_;
  Procedure<T> pull_;
  std::optional<Procedure<T>> push_;
};

// A field counts as an image of one row.
template <class T>
Space sampled_input(const Network<T>& network) {
  const Space& space = network.outline().input;
  if (space.kind != Space::Kind::field) return space;
  const Extents extents = extents_of(space, network.grid());
  const Index width = extents.size[extents.rank - 1];
  return image_space(space.channels, extents.numbers() / space.channels / width, width);
}

}  // namespace detail

namespace measurement {

template <detail::HasFixedSize TheSpace = detail::GivenSpace>
class Map : public detail::Takes<TheSpace> {
  using Vector = Eigen::VectorXd;

 public:
  // lambda(x) or lambda(op, x), written as a layer is. x has a row for each channel.
  template <class Lambda>
    requires(!detail::IsModelOrGiven<Lambda> && !std::is_same_v<Lambda, Map>)
  explicit Map(const Lambda& lambda) : Map(TheSpace::space, lambda) {}

  template <class Lambda, class T = double>
    requires(!detail::IsModelOrGiven<Lambda>)
  Map(const Space& space, const Lambda& lambda) : detail::Takes<TheSpace>(space) {
    const auto text = [&](detail::Tracer& tracer, const detail::Tensor<T>& x) {
      if constexpr (std::is_invocable_v<const Lambda&, const detail::Tensor<T>&>) {
        return lambda(x);
      } else {
        detail::Operations<T> op(tracer);
        return lambda(op, x);
      }
    };
    const Model<On<Vec<1>>, T> empty;
    map_ = std::make_shared<const detail::TracedMap<T>>(
        detail::given_network(empty), space.channels, space.size() / space.channels, text);
  }

  // The forward map of a model, with the numbers that it has now.
  template <detail::IsModelOrGiven M>
  explicit Map(const M& model) : Map(own_space(detail::given_network(model).network), model) {}

  // `space` says how priors see the numbers that the model takes.
  template <detail::IsModelOrGiven M, class T = typename M::Scalar>
  Map(const Space& space, const M& model) : detail::Takes<TheSpace>(space) {
    const detail::GivenNetwork<T> given = detail::given_network(model);
    const Space taken = detail::sampled_input(given.network);
    if (taken.size() != space.size())
      detail::fail("Map: expected a model that takes ", space.size(), " numbers, found ",
                   taken.size());
    const auto text = [](detail::Tracer& tracer, const detail::Tensor<T>& x) -> detail::Tensor<T> {
      return {tracer, tracer.ask(detail::Task::forward, x.handle()).first};
    };
    map_ = std::make_shared<const detail::TracedMap<T>>(given, taken.channels,
                                                        taken.size() / taken.channels, text);
  }

  [[nodiscard]] Eigen::Index outputs() const { return map_->outputs(); }

  [[nodiscard]] Vector apply(const Vector& x) const {
    detail::require_length(x, this->input.size(), "apply");
    return map_->apply(x);
  }

  [[nodiscard]] Vector derivative(const Vector& x, const Vector& v) const {
    detail::require_length(x, this->input.size(), "derivative, point");
    detail::require_length(v, this->input.size(), "derivative");
    return map_->derivative(x, v);
  }

  [[nodiscard]] Vector adjoint(const Vector& x, const Vector& w) const {
    detail::require_length(x, this->input.size(), "adjoint, point");
    detail::require_length(w, outputs(), "adjoint");
    return map_->adjoint(x, w);
  }

 private:
  static Space own_space([[maybe_unused]] const auto& network) {
    if constexpr (std::is_same_v<TheSpace, detail::GivenSpace>) {
      return detail::sampled_input(network);
    } else {
      return TheSpace::space;
    }
  }

  std::shared_ptr<const detail::DerivedMap> map_;
};

}  // namespace measurement
}  // namespace leftinv
