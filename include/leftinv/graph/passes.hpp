// Records the passes through a whole network: both directions, its density and its samples.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/graph/own_functions.hpp"
#include "leftinv/graph/recording.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/graph/tasks.hpp"

namespace leftinv::detail {

struct Pass {
  Rows values;
  Rows log_det;
};

class Passes {
 public:
  explicit Passes(Recording& recording) : recording_(recording) {}

  // Through the outermost layers [first, last).
  LEFTINV_SETUP Pass part(Direction way, std::size_t first, std::size_t last, const Rows& x) {
    LogDetTerms terms;
    const Rows y = recording_.walk(way, first, last, x, &terms);
    return {y, recording_.total(terms)};
  }

  LEFTINV_SETUP Pass answer(Task task, const Rows& x) {
    if (task == Task::log_prob) return {log_prob(x), {}};
    if (task == Task::base_log_prob) return {base_log_prob(x), {}};
    if (task == Task::latent) return {latent(x), {}};
    return pass(reads_output(task) ? Direction::inverse : Direction::forward, x);
  }

  LEFTINV_SETUP Pass pass(Direction way, const Rows& x) {
    const Outline& outline = recording_.outline();
    const Shape expected =
        shape_of(way == Direction::forward ? outline.input : outline.output, recording_.grid());
    if (x.rows != expected.rows || x.sites != expected.sites) {
      fail(way == Direction::forward ? "forward" : "inverse", ": expected ",
           expected.rows * expected.sites, " numbers a sample in ", expected.rows,
           " channels, found ", x.rows * x.sites, " in ", x.rows);
    }
    return part(way, 0, outline.top.size(), x);
  }

  LEFTINV_SETUP Rows base_log_prob(const Rows& z) {
    return on_support(recording_.outline().input, z, base_formula(z));
  }

  // ln p(y) = ln p_base(z) + ln |det dz/dy|, with z the inverse of y. If the network is onto the
  // box of its values, only rounding can take z out of its domain. Otherwise y may lie outside the
  // image, so each layer's inverse must give a possible output of the layer before.
  LEFTINV_SETUP Rows log_prob(const Rows& y) {
    const Outline& outline = recording_.outline();
    const std::size_t first_visit = recording_.visits().size();
    const auto [z, log_det] = pass(Direction::inverse, y);
    Rows value = recording_.add(base_formula(z), log_det);
    if (!recording_.definition().claims.fills) {
      value = within(outline.input, z, value);
      for (std::size_t i = first_visit + 1; i < recording_.visits().size(); ++i) {
        const Visit visit = recording_.visits()[i];
        if (std::ranges::find(outline.top, visit.layer) != outline.top.end() &&
            visit.direction == Direction::inverse)
          value = within(outline.layers[visit.layer].output, visit.values, value);
      }
    }
    return on_support(outline.output, y, value);
  }

  // A sample of the base, from the noise that its Noise describes. It is clamped to the domain,
  // since rounding may reach an open end.
  LEFTINV_SETUP Rows latent(const Rows& noise) {
    const std::optional<Script>& script = recording_.definition().from_noise;
    if (!script) return noise;
    const auto nearest = [](auto z, auto least, auto greatest) {
      return if_less(z, least, least, if_less(greatest, z, greatest, z));
    };
    const auto [least, greatest] = ends_of(recording_.outline().input);
    return map(nearest, recording_.run(*script, noise), least, greatest);
  }

 private:
  template <class Function>
  Rows apply(const auto&... tensors) {
    const std::array in{tensors...};
    return recording_.whole(recording_.map(tape_function<Function>(), in));
  }

  template <class Lambda, class... Tensors>
  Rows map(Lambda /*lambda*/, const Tensors&... tensors) {
    return apply<Traced<Lambda, sizeof...(Tensors)>>(tensors...);
  }

  // The least and the greatest number of each channel's domain, as columns.
  std::pair<Rows, Rows> ends_of(const Space& space, bool with_slack = false) {
    const int count = space.is_uniform() ? 1 : space.channels;
    recording_.charge(count, 2 * sizeof(double));
    std::vector<double> least;
    std::vector<double> greatest;
    const auto add = [&](auto support) {
      if (with_slack) support = support.widened();
      least.push_back(support.least);
      greatest.push_back(support.greatest);
    };
    for (int i = 0; i < count; ++i)
      recording_.is_float() ? add(Support<float>(space.domain_of(i)))
                            : add(Support<double>(space.domain_of(i)));
    const auto column = [&](const std::vector<double>& ends) {
      if (count == 1) return recording_.scalar(ends[0]);
      return recording_.whole(
          recording_.graph().constant({count}, std::make_shared<const std::vector<double>>(ends)));
    };
    return {column(least), column(greatest)};
  }

  // `value`, or minus infinity if x is further outside the space than rounding explains.
  Rows within(const Space& space, const Rows& x, const Rows& value) {
    if (space.is_whole()) return value;
    const auto outside = [](auto v, auto least, auto greatest) {
      return if_less(v, least, 1, if_less(greatest, v, 1, 0));
    };
    const auto choose = [](auto outsiders, auto v) {
      return if_less(outsiders, 1, v, -Interval::infinity);
    };
    const auto [least, greatest] = ends_of(space, /*with_slack=*/true);
    return map(choose, recording_.sum_of_entries(map(outside, x, least, greatest)), value);
  }

  Rows base_formula(const Rows& z) {
    const std::optional<Script>& script = recording_.definition().log_density;
    if (!script) fail("expected a model with a base distribution, found none");
    return recording_.run(*script, z);
  }

  // The log-density at y, given the `value` of its formula. It is NaN only if y or the context has
  // a NaN. It is minus infinity outside the support, and where a far tail overflowed the formula.
  Rows on_support(const Space& space, const Rows& y, const Rows& value) {
    const auto [least, greatest] = ends_of(space);
    Rows count = recording_.sum_of_entries(apply<Outsider>(y, least, greatest));
    if (recording_.context().rows > 0) {
      const auto only_nan = [](auto v) { return if_less(-1, abs(v), 0, v); };
      count = recording_.add(count, recording_.sum_of_entries(map(only_nan, recording_.context())));
    }
    return apply<UnlessOutside>(count, recording_.scalar(-std::numeric_limits<double>::infinity()),
                                value);
  }

  Recording& recording_;
};

}  // namespace leftinv::detail
