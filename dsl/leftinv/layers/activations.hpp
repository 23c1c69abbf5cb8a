// The usual activations, each a formula with a name.
#pragma once

#include <string>
#include <type_traits>

#include "leftinv/layers/elementwise.hpp"

namespace leftinv {
namespace detail {

// The ReLU after a paired Linear, whose inverse undoes both. On a crease the first row of a pair
// counts as active and the second does not, so that the Jacobian is that of one side.
template <class Rectifier, int Pairs>
struct RectifierOfPairs : Rectifier {
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto first = op.map([](auto t) { return if_less(t, 0, 0, t); }, x.slice(0, Pairs));
    return op.concat(first, rectify(x.slice(Pairs, x.rows() - Pairs)));
  }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

// A template, so that a program pays only for the activations that it uses.
template <Text Name, auto Formula>
struct Activation : Elementwise<Formula> {
  // Its input is mostly the whole line, for which its facts are computed only once.
  static constexpr bool is_costly = false;
  static std::string name() { return Name.chars; }
};

// (e^(lambda t) - 1) / lambda, which is t at lambda = 0.
template <auto Lambda>
constexpr auto box_cox_of(const auto& t) {
  if constexpr (requires { requires Lambda == 0; }) {
    return t;
  } else {
    return expm1(Lambda * t) / Lambda;
  }
}

template <auto Lambda>
std::string lambda_text() {
  if constexpr (symbolic::IsExpression<std::remove_const_t<decltype(Lambda)>>) {
    return signature_of(Lambda);
  } else {
    return number_text(Lambda);
  }
}

}  // namespace detail

// max(x, 0). Under a demand it forms a unit with the Linear before it.
struct ReLU : detail::Activation<"ReLU", rectify(symbols::x)> {
  static constexpr Role role = Role::rectifier;
  static constexpr bool sees_channels = false;

  static constexpr Description describe(const Setting& setting) {
    Description description = Activation::describe(setting);
    if (!setting.demanded()) return description;
    const int m = setting.input.channels;
    const int n = setting.affine_inputs;
    description.obstacle = n == 0 ? Violation{Rule::injective_relu_needs_a_linear_before_it}
                                  : Violation{Rule::injective_relu_needs_m_at_least_2n, m, n};
    description.injective = n > 0 && m >= 2 * n ? proved("one row of each pair is active")
                                                : unknown("its inputs are not opposite pairs");
    description.off_range = OffRange::picks;            // the Linear's inverse does the work
    if (n > 0) description.stretch = detail::isometry;  // and the Linear states the unit's bounds
    return description;
  }

  template <Setting S>
  static constexpr auto form() {
    using Plain = detail::ElementwiseOn<Law<formula>, S.input.domain>;
    return std::conditional_t<(S.affine_inputs > 0),
                              detail::RectifierOfPairs<Plain, S.affine_inputs>, Plain>{};
  }

  // relu(a) in a formula or a loss.
  constexpr auto operator()(const symbolic::IsSymbolic auto& a) const { return rectify(a); }
};

// x for x >= 0, and Slope x below.
template <auto Slope = 0.01>
struct LeakyReLU : Elementwise<leaky_rectify(symbols::x, Slope)> {
  static std::string name() { return detail::spelled("LeakyReLU", Slope); }

  static constexpr Description describe(const Setting& setting) {
    if (Slope > 0) return Elementwise<LeakyReLU::formula>::describe(setting);
    Violation violation{Rule::leaky_relu_needs_a_positive_slope, "slope "};
    detail::append_number(violation.text, Slope);
    return refusal(violation);
  }
};

struct Tanh : detail::Activation<"Tanh", tanh(symbols::x)> {};
struct Sigmoid : detail::Activation<"Sigmoid", sigmoid(symbols::x)> {};
struct Softplus : detail::Activation<"Softplus", softplus(symbols::x)> {};
struct SiLU : detail::Activation<"SiLU", symbols::x * sigmoid(symbols::x)> {};
struct GELU
    : detail::Activation<"GELU", 0.5 * symbols::x * (1 + erf(0.7071067811865476 * symbols::x))> {};

struct Softsign : detail::Activation<"Softsign", soft_clip(symbols::x, 1)> {};

// x for x >= 0, and Alpha (e^x - 1) below.
template <auto Alpha = 1>
struct ELU : Elementwise<if_less(symbols::x, 0, Alpha* expm1(symbols::x), symbols::x)> {
  static std::string name() { return detail::spelled("ELU", Alpha); }
};

// x for x >= 0, and a x below, with a trained a > 0 for each channel that starts at 1.
struct PReLU
    : Elementwise<if_less(symbols::x, 0, symbols::parameter<"a", symbols::positive>* symbols::x,
                          symbols::x)> {
  static std::string name() { return "PReLU"; }
};

// (x^lambda - 1) / lambda for x > 0 (Box and Cox 1964). Lambda is a number or a parameter.
template <auto Lambda = symbols::parameter<"lambda", symbols::positive>>
struct BoxCox : Elementwise<detail::box_cox_of<Lambda>(log(symbols::x))> {
  static constexpr Space input{.domain = symbols::positive};
  static std::string name() { return detail::spelled("BoxCox", detail::lambda_text<Lambda>()); }
};

// Box-Cox of 1 + x for x >= 0, and minus that of 1 - x with 2 - lambda below (Yeo and Johnson
// 2000).
template <auto Lambda = symbols::parameter<"lambda", symbols::between(0, 2)>>
struct YeoJohnson
    : Elementwise<if_less(symbols::x, 0, -detail::box_cox_of<2 - Lambda>(log1p(-symbols::x)),
                          detail::box_cox_of<Lambda>(log1p(symbols::x)))> {
  static std::string name() { return detail::spelled("YeoJohnson", detail::lambda_text<Lambda>()); }
};

inline constexpr ReLU relu{};
inline constexpr Softsign softsign{};
inline constexpr PReLU prelu{};
template <auto Alpha = 1>
inline constexpr ELU<Alpha> elu{};
template <auto Lambda = symbols::parameter<"lambda", symbols::positive>>
inline constexpr BoxCox<Lambda> box_cox{};
template <auto Lambda = symbols::parameter<"lambda", symbols::between(0, 2)>>
inline constexpr YeoJohnson<Lambda> yeo_johnson{};
template <auto Slope = 0.01>
inline constexpr LeakyReLU<Slope> leaky_relu{};

}  // namespace leftinv
