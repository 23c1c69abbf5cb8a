// One kind of physics after another. The result is linear if both are.
#pragma once

#include <Eigen/Core>
#include <type_traits>
#include <utility>

#include "leftinv/inverse_problems/physics/concepts.hpp"
#include "leftinv/inverse_problems/physics/map.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv {
namespace detail {

template <class A>
struct InputOf {
  static constexpr Space space = A::input;
};

template <class A>
using TakesAs = Takes<std::conditional_t<NamesItsSpace<A>, InputOf<A>, GivenSpace>>;

template <class A>
concept IsPhysicsOrModel = MeasurementPhysics<A> || IsModelOrGiven<A>;

template <class A>
using PhysicsOf = std::conditional_t<IsModelOrGiven<A>, measurement::Map<>, A>;

}  // namespace detail

namespace measurement {

template <MeasurementPhysics Outer, MeasurementPhysics Inner>
class Composed : public detail::TakesAs<Inner> {
  using Vector = Eigen::VectorXd;
  static constexpr bool is_linear = MeasurementOperator<Outer> && MeasurementOperator<Inner>;

 public:
  static constexpr bool is_black_box = BlackBoxOperator<Outer> || BlackBoxOperator<Inner>;

  Composed(Outer outer, Inner inner)
      : detail::TakesAs<Inner>(inner.input), outer_(std::move(outer)), inner_(std::move(inner)) {
    if (outer_.input.size() == inner_.outputs()) return;
    detail::fail("compose: expected the inner operator to give ", outer_.input.size(),
                 " numbers, which the outer one takes, found ", inner_.outputs());
  }

  [[nodiscard]] Eigen::Index outputs() const { return outer_.outputs(); }
  [[nodiscard]] Vector apply(const Vector& x) const { return outer_.apply(inner_.apply(x)); }

  [[nodiscard]] Vector adjoint(const Vector& y) const
    requires is_linear
  {
    return inner_.adjoint(outer_.adjoint(y));
  }

  [[nodiscard]] Vector derivative(const Vector& x, const Vector& v) const
    requires(!is_linear && !is_black_box)
  {
    return pushed(outer_, between(x), pushed(inner_, x, v));
  }

  [[nodiscard]] Vector adjoint(const Vector& x, const Vector& w) const
    requires(!is_linear && !is_black_box)
  {
    return pulled(inner_, x, pulled(outer_, between(x), w));
  }

 private:
  // A linear operator has the same derivative everywhere.
  [[nodiscard]] Vector between(const Vector& x) const {
    return MeasurementOperator<Outer> ? Vector() : Vector(inner_.apply(x));
  }

  template <class A>
  static Vector pushed(const A& a, [[maybe_unused]] const Vector& x, const Vector& v) {
    if constexpr (MeasurementOperator<A>) {
      return a.apply(v);
    } else {
      return a.derivative(x, v);
    }
  }

  template <class A>
  static Vector pulled(const A& a, [[maybe_unused]] const Vector& x, const Vector& w) {
    if constexpr (MeasurementOperator<A>) {
      return a.adjoint(w);
    } else {
      return a.adjoint(x, w);
    }
  }

  Outer outer_;
  Inner inner_;
};

// compose(a, b, c) measures a(b(c(x))). It holds copies, and a model stands for its Map.
template <detail::IsPhysicsOrModel Outer, detail::IsPhysicsOrModel Inner,
          detail::IsPhysicsOrModel... Earlier>
auto compose(Outer outer, Inner inner, Earlier... earlier) {
  if constexpr (sizeof...(Earlier) == 0) {
    using detail::PhysicsOf;
    return Composed<PhysicsOf<Outer>, PhysicsOf<Inner>>(PhysicsOf<Outer>(std::move(outer)),
                                                        PhysicsOf<Inner>(std::move(inner)));
  } else {
    return compose(std::move(outer), compose(std::move(inner), std::move(earlier)...));
  }
}

}  // namespace measurement
}  // namespace leftinv
