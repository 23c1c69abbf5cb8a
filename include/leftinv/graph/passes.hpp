// A whole network in a recording: both directions, its density and its samples.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/functions.hpp"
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
  explicit Passes(Recording& recording) : op_(recording) {}

  // Through the outermost layers [first, last).
  LEFTINV_SETUP Pass part(Direction way, std::size_t first, std::size_t last, const Rows& x) {
    LogDetTerms terms;
    const Rows y = op_.walk(way, first, last, x, &terms);
    return {y, op_.total(terms)};
  }

  LEFTINV_SETUP Pass answer(Task task, const Rows& x) {
    if (task == Task::log_prob) return {log_prob(x), {}};
    if (task == Task::base_log_prob) return {base_log_prob(x), {}};
    if (task == Task::latent) return {latent(x), {}};
    return pass(reads_output(task) ? Direction::inverse : Direction::forward, x);
  }

  LEFTINV_SETUP Pass pass(Direction way, const Rows& x) {
    const Outline& outline = op_.outline();
    const Shape expected =
        shape_of(way == Direction::forward ? outline.input : outline.output, op_.grid());
    if (x.rows != expected.rows || x.sites != expected.sites) {
      fail(way == Direction::forward ? "forward" : "inverse", ": expected ",
           expected.rows * expected.sites, " numbers a sample in ", expected.rows,
           " channels, found ", x.rows * x.sites, " in ", x.rows);
    }
    return part(way, 0, outline.top.size(), x);
  }

  LEFTINV_SETUP Rows base_log_prob(const Rows& z) {
    return on_support(op_.outline().input, z, base_formula(z));
  }

  // Where y lies in the support, only rounding can take z out of it.
  LEFTINV_SETUP Rows log_prob(const Rows& y) {
    const auto [z, log_det] = pass(Direction::inverse, y);
    return on_support(op_.outline().output, y, op_.add(base_formula(z), log_det));
  }

  // A sample of the base, from the rows that its Noise counts. Rounding may reach an open end.
  LEFTINV_SETUP Rows latent(const Rows& noise) {
    const std::optional<Script>& script = op_.definition().from_noise;
    if (!script) return noise;
    const auto within = [](auto z, auto least, auto greatest) {
      return if_less(z, least, least, if_less(greatest, z, greatest, z));
    };
    const auto [least, greatest] = ends_of(op_.outline().input);
    return map(within, op_.run(*script, noise), least, greatest);
  }

 private:
  template <class Lambda, class... Tensors>
  Rows map(Lambda /*lambda*/, const Tensors&... tensors) {
    const std::array in{tensors...};
    return op_.whole(op_.map(tape_function<Traced<Lambda, sizeof...(Tensors)>>(), in));
  }

  Rows sum(const Rows& x) { return x.rows * x.sites == 1 ? x : op_.sum({&x, 1}, {1, 1, x.lanes}); }

  std::pair<Rows, Rows> ends_of(const Space& space) {
    const auto ends = [&](const auto& support) {
      return std::pair{op_.scalar(support.least), op_.scalar(support.greatest)};
    };
    return op_.is_float() ? ends(Support<float>(space.domain))
                          : ends(Support<double>(space.domain));
  }

  Rows base_formula(const Rows& z) {
    const std::optional<Script>& script = op_.definition().log_density;
    if (!script) fail("expected a model with a base distribution, found none");
    return op_.run(*script, z);
  }

  // The log-density at y, where its formula gave `value`. It is NaN just if y or the context has a
  // NaN. It is minus infinity outside the support, and where a far tail overflowed the formula.
  Rows on_support(const Space& space, const Rows& y, const Rows& value) {
    const auto outside = [](auto v, auto least, auto greatest) {
      return if_less(v, least, 1, if_less(greatest, v, 1, if_less(-1, abs(v), 0, v)));
    };
    const auto [least, greatest] = ends_of(space);
    Rows count = sum(map(outside, y, least, greatest));
    if (op_.context().rows > 0) {
      const auto only_nan = [](auto v) { return if_less(-1, abs(v), 0, v); };
      count = op_.add(count, sum(map(only_nan, op_.context())));
    }
    const auto choose = [](auto outsiders, auto never, auto v) {
      return if_less(outsiders, 1, if_less(never, v, v, never), outsiders + never);
    };
    return map(choose, count, op_.scalar(-std::numeric_limits<double>::infinity()), value);
  }

  Recording& op_;
};

}  // namespace leftinv::detail
