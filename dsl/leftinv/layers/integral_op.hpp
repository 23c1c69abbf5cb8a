// u -> W(x) u + K(u) on a field, for a kernel K and a local term W.
//
// Where W is invertible by construction the layer is written W(x) (u + K(u)), which loses nothing:
// its kernel is then W K. So it has the facts of u + K(u), for any number of channels.
#pragma once

#include <cstdint>
#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/on.hpp"
#include "leftinv/operators/kernel.hpp"
#include "leftinv/operators/low_rank.hpp"

namespace leftinv {
namespace detail {

enum class Local : std::uint8_t { absent, unit, added, factored };

template <class KernelForm, Local Term>
struct OperatorForm : KernelForm {
  static constexpr Local local = Term;

  static auto forward(auto& op, const auto& p, const auto& u) {
    require_fitting_grid(op);
    const auto integral = KernelForm::term(op, p, u);
    if constexpr (Term == Local::absent) {
      return integral;
    } else if constexpr (Term == Local::unit) {
      return u + integral;
    } else if constexpr (Term == Local::added) {
      return p.inner.evaluate(u) + integral;
    } else {
      return p.inner.forward(u + integral);
    }
  }

  static auto inverse(auto& op, const auto& p, const auto& z) {
    require_fitting_grid(op);
    if constexpr (Term == Local::unit) {
      return KernelForm::inverse(op, p, z);
    } else {
      return KernelForm::inverse(op, p, p.inner.inverse(z));
    }
  }
};

}  // namespace detail

// W = I: an operator of the second kind.
struct UnitW {
  static std::string name() { return "UnitW"; }
  static constexpr detail::Local local(const Setting& /*setting*/) { return detail::Local::unit; }
};

// W = 0: an operator of the first kind.
struct NoW {
  static std::string name() { return "NoW"; }
  static constexpr detail::Local local(const Setting& /*setting*/) { return detail::Local::absent; }
};

// A learned W brings the `Inner` layer that computes it.
template <class TheField, class TheKernel = LowRank<8>, class W = UnitW>
struct IntegralOp : W {
  using Kernel = TheKernel;
  static constexpr Space input = TheField::space;

  static std::string name() {
    return W::local({}) == detail::Local::unit
               ? detail::spelled("IntegralOp", to_string(input), Kernel::name())
               : detail::spelled("IntegralOp", to_string(input), Kernel::name(), W::name());
  }

  static constexpr bool checks_grid(const Setting& setting) { return Kernel::checks_grid(setting); }

  static constexpr Setting inner_setting(const Setting& setting) {
    const bool is_factored = W::local(setting) == detail::Local::factored;
    return {.input = setting.input.with_domain({}),
            .demand = is_factored ? Demand::bijective : Demand::none,
            .starts_at_zero = setting.starts_at_zero,
            .ratio = is_factored ? share_of(setting) : 0};
  }

  static constexpr Description describe(const Setting& setting) {
    if (const Violation broken = detail::unless_a_field(input)) return refusal(broken);
    if (input.channels <= 0) {
      return refusal(Violation{Rule::sizes_must_be_positive, input.channels, input.channels});
    }
    Description second_kind = Kernel::describe(with_ratio(setting, share_of(setting)));
    if (second_kind.violation) return second_kind;
    switch (W::local(setting)) {
      case detail::Local::absent: return first_kind(setting);
      case detail::Local::added: return detail::with_free_weights(setting);
      case detail::Local::unit: break;
      case detail::Local::factored:
        second_kind.is_adjustable = setting.ratio > 0;
        second_kind.stretch = setting.ratio > 0
                                  ? second_kind.stretch * detail::centred(share_of(setting))
                                  : Stretch{};
    }
    return second_kind;
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::OperatorForm<typename Kernel::template Form<S.demanded(), share_of(S)>,
                                W::local(S)>{};
  }

 private:
  static constexpr Setting with_ratio(Setting setting, double ratio) {
    setting.ratio = ratio;
    return setting;
  }

  // Under Conditioned, a kernel and a W that can both adjust each get the ratio's square root.
  static constexpr double share_of(const Setting& setting) {
    const bool is_shared = setting.ratio > 1 && W::local(setting) == detail::Local::factored &&
                           Kernel::describe(setting).is_adjustable;
    return is_shared ? detail::real::sqrt(setting.ratio) : setting.ratio;
  }

  static constexpr Description first_kind(const Setting& setting) {
    const Fact fact = detail::has_finite_rank(Kernel::family)
                          ? refuted("its rank is finite, however fine the grid")
                          : unknown("it has no Wu term");
    return {.output = setting.input.with_domain({}),
            .injective = fact,
            .onto = fact,
            .obstacle = Violation{Rule::injective_operator_needs_a_wu_term}};
  }
};

template <class TheField, class Kernel = LowRank<8>, class W = UnitW>
inline constexpr IntegralOp<TheField, Kernel, W> integral_op{};

}  // namespace leftinv
