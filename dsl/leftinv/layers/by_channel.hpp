// A law on channels that have different domains, and what a conditioner sees of such channels.
#pragma once

#include <utility>
#include <vector>

#include "leftinv/language/layer.hpp"

namespace leftinv::detail {

// Sets the output domain of each channel, for a layer that keeps the shape of x. If x has one
// domain and the output would mix angles with other numbers, all channels get one interval that
// holds them. Otherwise later conditioners would read cosines and sines, which saved models do not
// expect.
constexpr void set_domains(Description& description, const Space& x, const auto& domain_for) {
  description.output = x.with_domains(domain_for);
  bool has_angles = false;
  description.output.for_each_run(
      [&](const Interval& domain, int /*first*/, int /*end*/) { has_angles |= domain == angles; });
  if (!x.is_uniform() || description.output.is_uniform() || !has_angles) return;
  description.has_log_det |= description.onto.proved();
  description.output = x.with_domain(description.output.domain);
  description.onto = refuted("its parts have different ranges");
}

// The fact of (f(u), g(v)) from those of f and g: refuted if either is, and proved if both are.
constexpr Fact of_both(const Fact& a, const Fact& b) { return a.proved() || b.refuted() ? b : a; }

template <class TheLaw>
constexpr Description describe_by_channel(const Space& x) {
  if (x.is_uniform()) return TheLaw::describe(x);
  Table<PlainInterval, Runs::capacity> images{};
  Description all;
  for (int i = 0; i < x.runs.count; ++i) {
    const Interval domain = x.runs.run[i].domain.interval();
    int same = 0;
    while (x.runs.run[same].domain.interval() != domain) ++same;
    images[i] = images[same];
    if (same < i) continue;
    const Description one = TheLaw::describe(x.with_domain(domain));
    if (one.violation) return one;
    images[i] = plain(one.output.domain);
    if (i == 0) all = one;
    if (all.injective.proved()) all.obstacle = one.obstacle;
    all.injective = of_both(all.injective, one.injective);
    all.onto = of_both(all.onto, one.onto);
    all.has_log_det &= one.has_log_det;
    all.has_trained_end |= one.has_trained_end;
    if (one.off_range != all.off_range) all.off_range = OffRange::unknown;
    if (one.stretch.lower < all.stretch.lower) all.stretch.lower = one.stretch.lower;
    if (one.stretch.upper > all.stretch.upper) all.stretch.upper = one.stretch.upper;
  }
  all.output = x.with_domains([&](int channel) {
    int i = 0;
    while (i + 1 < x.runs.count && channel >= x.runs.run[i].end) ++i;
    return images[i].interval();
  });
  return all;
}

// Applies the law to each run of channels on that run's own domain.
template <class TheLaw, Space Input>
struct ByChannel {
  static constexpr int trained = TheLaw::trained;

  template <Interval Hull>
  static auto forward(auto& op, const auto& x, const auto& raw, const auto& given) {
    return apply<false>(op, x, raw, given, std::make_integer_sequence<int, runs>{});
  }
  template <Interval Hull>
  static auto inverse(auto& op, const auto& y, const auto& raw, const auto& given) {
    return apply<true>(op, y, raw, given, std::make_integer_sequence<int, runs>{});
  }

 private:
  static constexpr int runs = Input.is_uniform() ? 1 : Input.runs.count;

  template <bool Inverts, class Tensor, int... Run>
  static Tensor apply(auto& op, const Tensor& x, const Tensor& raw, const Tensor& given,
                      std::integer_sequence<int, Run...> /*runs*/) {
    // Exposes the law's symbols for all channels first, since a name keeps its first matrix.
    if constexpr (requires { TheLaw::inputs(op, x, raw, given); })
      TheLaw::inputs(op, x, raw, given);
    const int n = x.rows();
    Tensor all = x.slice(0, 0);
    const auto add = [&]<Interval Domain>(int end) {
      const int first = all.rows();
      const auto part = [&](const Tensor& numbers, int copies) {
        std::vector<int> rows;
        for (int row = 0; row < copies * n; ++row) {
          if (row % n >= first && row % n < end) rows.push_back(row);
        }
        return numbers.pick(rows);
      };
      const Tensor own = part(raw, trained);
      const Tensor theirs = part(given, TheLaw::conditioned);
      if constexpr (Inverts) {
        all = op.concat(all, TheLaw::template inverse<Domain>(op, part(x, 1), own, theirs));
      } else {
        all = op.concat(all, TheLaw::template forward<Domain>(op, part(x, 1), own, theirs));
      }
    };
    (add.template operator()<Input.domain_of(end_of(Run) - 1)>(end_of(Run)), ...);
    return all;
  }

  static constexpr int end_of(int run) {
    const Space input = Input;  // clang 19 crashes on an index into a template argument
    return input.is_uniform() ? input.channels : input.runs.run[run].end;
  }
};

constexpr int angles_in(const Space& x) {
  int count = 0;
  x.for_each_run([&](const Interval& domain, int first, int end) {
    if (domain == angles) count += end - first;
  });
  return count;
}

// Among channels of different domains, a conditioner sees each angle as its cosine and its sine,
// after the other channels. So a density has no seam.
template <class TheLaw, Space Kept>
struct SeeingAngles : TheLaw {
  static constexpr int features_per_channel = 1;  // and one more for each angle

  static auto features(auto& op, const auto& u) {
    std::vector<int> plain;
    std::vector<int> circular;
    for (int i = 0; i < u.rows(); ++i)
      (Kept.domain_of(i) == angles ? circular : plain).push_back(i);
    if (circular.empty()) return u;
    return op.concat(u.pick(plain), op.concat(cos(u.pick(circular)), sin(u.pick(circular))));
  }
};

}  // namespace leftinv::detail
