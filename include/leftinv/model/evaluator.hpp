// What models and their compositions can be asked. Each function exists where the facts allow it.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "leftinv/base/random.hpp"
#include "leftinv/base/threads.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/model/access.hpp"
#include "leftinv/model/arrays.hpp"
#include "leftinv/model/net.hpp"
#include "leftinv/model/slips.hpp"
#include "leftinv/model/workspace.hpp"
#include "leftinv/runtime/route.hpp"

namespace leftinv::detail {

template <class F, class T, std::size_t Stages, bool HasContext>
class Expression;

// The N of Batch and Point.
constexpr int eigen_size(const Space& space) {
  return space.kind == Space::Kind::field || space.size() <= 0 ? Eigen::Dynamic : space.size();
}

// The sizes that are known when a program is compiled.
struct Layout {
  int size = 1;
  int rank = 0;
};

template <class F>
constexpr Layout layout_of(const Space& space) {
  return {rule::Obeyed<decltype(as_model<F>())> ? eigen_size(space) : Eigen::Dynamic,
          rank_of(space)};
}

template <class Derived, class F, class T, std::size_t Stages, bool HasContext>
class Evaluator {
  static constexpr Layout in = layout_of<F>(input_space<F>);
  static constexpr Layout out = layout_of<F>(output_space<F>);
  static constexpr Layout number{};

 public:
  using Type = F;
  using Scalar = T;

  template <class X = Braces>
  [[nodiscard]] auto operator()(const X& x) const {
    return forward(x);
  }

  template <class X = Braces>
  [[nodiscard]] auto forward(const X& x) const {
    return compute<Task::forward, in, out>(as_samples<T, in.size>(x));
  }

  // A left inverse, and not a nearest point.
  template <class Y = Braces>
    requires rule::Obeyed<decltype(as_invertible<F>())>
  [[nodiscard]] auto inverse(const Y& y) const {
    return compute<Task::inverse, out, in>(as_samples<T, out.size>(y));
  }

  template <IsSamples X>
    requires rule::Obeyed<decltype(as_bijection<F>())>
  [[nodiscard]] auto forward_with_log_det(const X& x) const {
    return compute<Task::forward_with_log_det, in, out>(x);
  }

  template <IsSamples Y>
    requires rule::Obeyed<decltype(as_bijection<F>())>
  [[nodiscard]] auto inverse_with_log_det(const Y& y) const {
    return compute<Task::inverse_with_log_det, out, in>(y);
  }

  // ln |det| of the forward map at x.
  template <IsSamples X>
    requires rule::Obeyed<decltype(as_bijection<F>())>
  [[nodiscard]] auto log_det(const X& x) const {
    return compute<Task::forward_with_log_det, in, number>(x);
  }

  // ln det(J'J) / 2 of the whole Jacobian at x, by forward mode. Each call prepares its program.
  template <IsSamples X>
    requires rule::Obeyed<decltype(as_invertible<F>())>
  [[nodiscard]] auto log_volume(const X& x) const {
    return with_input<Task::forward, in>(
        x, [](const Route<T>& route, const Samples<const T>& rows, const Extents& /*output*/) {
          constexpr bool point = is_point<X, in.size, in.rank>();
          auto numbers = result_for<T, 1, 0, point, X>(rows.rows, {0});
          route.log_volume(rows, numbers.data());
          if constexpr (point) {
            return numbers[0];
          } else {
            return numbers;
          }
        });
  }

  template <class Y = Braces>
    requires rule::Obeyed<decltype(as_density<F>())>
  [[nodiscard]] auto log_prob(const Y& y) const {
    return compute<Task::log_prob, out, number>(as_samples<T, out.size>(y));
  }

  template <IsSamples Z>
    requires rule::Obeyed<decltype(as_generator<F>())>
  [[nodiscard]] auto base_log_prob(const Z& z) const {
    return compute<Task::base_log_prob, in, number>(z);
  }

  // These three write to memory that the caller owns, and allocate nothing.
  template <IsSamples X, IsSamples Y>
  void forward_into(const X& x, Y&& y) const {
    compute_into<Task::forward, in, out>(x, y);
  }

  template <IsSamples Y, IsSamples X>
    requires rule::Obeyed<decltype(as_invertible<F>())>
  void inverse_into(const Y& y, X&& x) const {
    compute_into<Task::inverse, out, in>(y, x);
  }

  template <IsSamples Y, IsSamples P>
    requires rule::Obeyed<decltype(as_density<F>())>
  void log_prob_into(const Y& y, P&& log_prob) const {
    compute_into<Task::log_prob, out, number>(y, log_prob);
  }

  // The tolerance is relative to 1 plus the size of a sample.
  template <IsSamples Y>
    requires rule::Obeyed<decltype(as_invertible<F>())>
  [[nodiscard]] auto checked_inverse(const Y& y, double tolerance = default_tolerance<T>()) const {
    auto x = inverse(y);
    const auto stages = Access::stages(self());
    const Route<T> route(stages, Access::manner(self()));
    constexpr bool point = is_point<Y, out.size, out.rank>();
    const InverseChecks checks = route.check_inverse(hold<T>(y, point, route.output(), "input"),
                                                     hold<T>(x, point, route.input(), "input"),
                                                     summary_of<F>.fills.proved(), tolerance);
    return CheckedInverse<decltype(x)>{checks, std::move(x)};
  }

  template <class G = F>
    requires rule::Obeyed<decltype(as_generator<G>())>
  [[nodiscard]] Batch<T, in.size> sample_base(Eigen::Index count, Seed seed) const {
    static_assert(HasContext, "this network has a Context: call given(context) first");
    if (count < 0) fail("expected a number of samples from 0, found ", count);
    const auto stages = Access::stages(self());
    const Route<T> route(stages, Access::manner(self()));
    const Index width = route.input().numbers();
    Batch<T, in.size> z(count, width);
    route.draw_latents(seed, {z.data(), count, width, width});
    return z;
  }

  template <class G = F>
    requires rule::Obeyed<decltype(as_generator<G>())>
  [[nodiscard]] Batch<T, out.size> sample(Eigen::Index count, Seed seed) const {
    return forward(sample_base(count, seed));
  }

  template <class G = F>
    requires rule::Obeyed<decltype(as_density<G>())>
  [[nodiscard]] WithLogProb<Batch<T, out.size>, Batch<T, 1>> sample_with_log_prob(
      Eigen::Index count, Seed seed) const {
    const Batch<T, in.size> z = sample_base(count, seed);
    auto [y, change] = forward_with_log_det(z);
    return {std::move(y), base_log_prob(z) - change};
  }

  // The same map at one context, or at one for each row.
  template <IsSamples C>
  [[nodiscard]] Expression<F, T, Stages, true> given(const C& context) const {
    constexpr int size = context_size<F>;
    static_assert(size > 0, "given(context) needs a network that starts with Context<Size>");
    static_assert(size == 0 || may_have_width<C, size>(),
                  "the context must have the size that Context<Size> declares");
    Manner<T> manner = Access::manner(self());
    manner.context = hold<T>(context, is_point<C, size, 1>(), {1, {size}}, "context");
    return {Access::stages(self()), std::move(manner)};
  }

  template <class U>
  [[nodiscard]] Expression<F, T, Stages, HasContext> with(Workspace<U>& workspace) const {
    static_assert(std::is_same_v<U, T>, "a Workspace must hold the model's number type");
    Manner<T> manner = Access::manner(self());
    if constexpr (std::is_same_v<U, T>) manner.workspace = Access::memory(workspace);
    return {Access::stages(self()), std::move(manner)};
  }

  [[nodiscard]] Expression<F, T, Stages, HasContext> with(Threads threads) const {
    Manner<T> manner = Access::manner(self());
    manner.threads = thread_count(threads.count);
    return {Access::stages(self()), std::move(manner)};
  }

  // The numbers that a Workspace holds for it.
  [[nodiscard]] std::size_t workspace_size() const {
    const auto stages = Access::stages(self());
    return Route<T>(stages, Access::manner(self())).workspace_size();
  }

  // It only names the slip; see slips.hpp.
  template <std::integral Number = int>
  [[nodiscard]] Batch<T, out.size> sample(Eigen::Index /*count*/, Number /*seed*/ = 0) const {
    static_assert(never<Number>, "sample needs a seed: write sample(count, Seed{1})");
    return {};
  }

 private:
  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  // Calls body(route, rows of x, extents of the values that the task gives).
  template <Task TheTask, Layout From, class X>
  auto with_input(const X& x, const auto& body) const {
    static_assert(HasContext, "this network has a Context: call given(context) first");
    static_assert(may_have_width<X, From.size>(),
                  "a batch has a column for each number of a sample, and a point is Point<T, N>");
    constexpr bool point = is_point<X, From.size, From.rank>();
    if constexpr (IsEigen<X> && point && !lies_in_memory<X, T>()) {
      return with_input<TheTask, From>(Point<T, From.size>(x.template cast<T>()), body);
    } else {
      const auto stages = Access::stages(self());
      const Route<T> route(stages, Access::manner(self()));
      constexpr bool back = reads_output(TheTask);
      return body(route, hold<T>(x, point, back ? route.output() : route.input(), "input"),
                  back ? route.input() : route.output());
    }
  }

  template <Task TheTask, Layout From, Layout To, class X>
  auto compute(const X& x) const {
    return with_input<TheTask, From>(
        x, [](const Route<T>& route, const Samples<const T>& rows, const Extents& extents) {
          constexpr bool point = is_point<X, From.size, From.rank>();
          constexpr bool two =
              TheTask == Task::forward_with_log_det || TheTask == Task::inverse_with_log_det;
          const auto dense = [&](auto& result, Index width) {
            return Samples<T>{result.data(), rows.rows, width, width};
          };
          const auto numbers_after = [&](const Samples<T>& values) {
            auto numbers = result_for<T, 1, 0, point, X>(rows.rows, {0});
            route.run(TheTask, rows, two ? values : dense(numbers, 1),
                      two ? dense(numbers, 1) : Samples<T>{});
            if constexpr (point) {
              return numbers[0];
            } else {
              return numbers;
            }
          };
          if constexpr (To.rank == 0) {
            return numbers_after({});
          } else {
            auto values = result_for<T, To.size, To.rank, point, X>(rows.rows, extents);
            if constexpr (two) {
              auto log_det = numbers_after(dense(values, extents.numbers()));
              return WithLogDet<decltype(values), decltype(log_det)>{std::move(values),
                                                                     std::move(log_det)};
            } else {
              route.run(TheTask, rows, dense(values, extents.numbers()));
              return values;
            }
          }
        });
  }

  template <Task TheTask, Layout From, Layout To, class X, class Y>
  void compute_into(const X& x, Y& y) const {
    with_input<TheTask, From>(
        x, [&](const Route<T>& route, const Samples<const T>& rows, const Extents& extents) {
          constexpr bool point = is_point<std::remove_const_t<Y>, To.size, To.rank>();
          route.run(TheTask, rows,
                    writable<T>(y, point, To.rank == 0 ? Extents{0} : extents, rows.rows));
        });
  }
};

// Models one after another, or one model with a context, a workspace or threads. It shares their
// numbers: it follows their changes, and keeps them alive.
template <class F, class T, std::size_t Stages, bool HasContext>
class Expression
    : public Evaluator<Expression<F, T, Stages, HasContext>, F, T, Stages, HasContext> {
  static_assert(rule::Obeyed<decltype(as_model<F>())>);

 public:
  Expression(const std::array<Stage<T>, Stages>& stages, Manner<T> manner)
      : stages_(stages), manner_(std::move(manner)) {
    for (std::size_t i = 0; i < Stages; ++i) networks_[i] = stages[i].network->shared_from_this();
    static_cast<void>(Route<T>(stages_, *manner_));  // checks the grids
  }

 private:
  friend Access;
  [[nodiscard]] std::array<Stage<T>, Stages> stages() const { return stages_; }
  [[nodiscard]] const Manner<T>& manner() const { return *manner_; }

  std::array<Stage<T>, Stages> stages_;
  std::array<std::shared_ptr<const Network<T>>, Stages> networks_;
  KeptManner<T, context_size<F>> manner_;
};

}  // namespace leftinv::detail
