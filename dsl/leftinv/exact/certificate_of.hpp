// certificate_of<weights>: whether relu(Wx + b) is injective on R^N, decided by the compiler.
//
// Each node of the search is a constant evaluation of its own, because compilers limit the steps
// of one evaluation. A node that overflows WideInteger or exceeds that limit is not a constant
// expression; this is detected, and gives `unknown`.
#pragma once

#include <cstddef>
#include <vector>

#include "leftinv/exact/inequalities.hpp"
#include "leftinv/exact/integers.hpp"
#include "leftinv/exact/search.hpp"
#include "leftinv/exact/weights.hpp"
#include "leftinv/exact/wide_integer.hpp"
#include "leftinv/formula/facts.hpp"

namespace leftinv {

// x_i = numerators[i] / denominator, with a positive denominator.
template <int N>
struct StaticPoint {
  WideInteger numerators[N]{};
  WideInteger denominator{1};

  [[nodiscard]] constexpr double approximate(int i) const {
    return detail::exact::approximate_ratio(numerators[i], denominator);
  }
};

template <int N>
struct StaticCollision {
  StaticPoint<N> first;
  StaticPoint<N> second;
};

template <int N>
struct StaticCertificate : Fact {
  StaticCollision<N> collision;  // two different inputs with the same output, when refuted
  int nodes = 0;
};

namespace detail::exact {

template <int M>
struct StaticNode {
  Mark marks[M]{};
};

template <int M, int N>
struct StaticExpansion {
  bool evaluated = false;
  bool collides = false;
  int count = 0;
  StaticNode<M> children[N + 2]{};  // a basic conflict names at most N + 2 rows
  StaticCollision<N> collision;
};

template <int M, int N>
constexpr bool all_finite(const Weights<M, N>& weights) {
  bool finite = true;
  for (int j = 0; j < M; ++j) {
    finite = finite && is_finite(weights.b[j]);
    for (int i = 0; i < N; ++i) finite = finite && is_finite(weights.W[j][i]);
  }
  return finite;
}

template <int N>
constexpr StaticPoint<N> to_static_point(const std::vector<WideInteger>& z) {
  StaticPoint<N> point;
  for (int i = 0; i < N; ++i) point.numerators[i] = z[i];
  point.denominator = z[N];
  return point;
}

template <int M, int N>
constexpr StaticExpansion<M, N> expand_static(Weights<M, N> weights, StaticNode<M> node) {
  Arrangement<WideInteger> layer;
  layer.inputs = N;
  layer.domain.push_back(finite_points<WideInteger>(N));
  layer.rows.reserve(M);
  Node marks = zeros<Mark>(M);
  std::vector<double> row = zeros<double>(N + 1);
  for (int j = 0; j < M; ++j) {
    for (int i = 0; i < N; ++i) row[i] = weights.W[j][i];
    row[N] = weights.b[j];
    layer.rows.emplace_back(to_integers<WideInteger>(row));
    marks[j] = node.marks[j];
  }
  const Unmetered meter;
  const Expansion<WideInteger> found = expand(layer, marks, meter);

  StaticExpansion<M, N> result;
  result.evaluated = true;
  for (const Node& child : found.children) {
    for (int j = 0; j < M; ++j) result.children[result.count].marks[j] = child[j];
    ++result.count;
  }
  if (!found.collision.empty()) {
    result.collides = true;
    result.collision.first = to_static_point<N>(found.collision.first);
    result.collision.second = to_static_point<N>(found.collision.second);
  }
  return result;
}

// The first overload drops out when its default argument is not a constant expression.
template <auto weights, auto node, auto expansion = expand_static(weights, node)>
consteval auto try_expand(int /*preferred*/) {
  return expansion;
}

template <auto weights, auto node>
consteval auto try_expand(long /*fallback*/) {
  return StaticExpansion<weights.outputs, weights.inputs>{};
}

template <auto weights, auto node>
inline constexpr auto expansion_of = try_expand<weights, node>(0);

// Searches below `node`, from its child number `next` on. The local constants are what splits the
// work: each is evaluated once, when the function is instantiated.
template <auto weights, auto node, int budget, int next = 0>
consteval StaticCertificate<weights.inputs> search_static() {
  if constexpr (budget <= 0) {
    return {unknown("the budget of nodes ran out"), {}, 0};
  } else if constexpr (!expansion_of<weights, node>.evaluated) {
    return {unknown("a step needs more than 1024 bits or exceeds the compiler's limits"), {}, 1};
  } else if constexpr (expansion_of<weights, node>.collides) {
    return {refuted(a_cell_lacks_rank), expansion_of<weights, node>.collision, 1};
  } else if constexpr (next == expansion_of<weights, node>.count) {
    return {proved(every_cell_has_full_rank), {}, 1};
  } else {
    constexpr auto child = expansion_of<weights, node>.children[next];
    constexpr auto below = search_static<weights, child, budget - 1>();
    if constexpr (below.proved()) {
      constexpr auto rest = search_static<weights, node, budget - below.nodes, next + 1>();
      return {{rest.verdict, rest.reason}, rest.collision, rest.nodes + below.nodes};
    } else {
      return {{below.verdict, below.reason}, below.collision, below.nodes + 1};
    }
  }
}

template <auto weights, int max_nodes>
consteval StaticCertificate<weights.inputs> certify_static() {
  static_assert(all_finite(weights), "weights must be finite: found NaN or infinity");
  if constexpr (all_finite(weights)) {
    return search_static<weights, StaticNode<weights.outputs>{}, max_nodes>();
  } else {
    return {};
  }
}

}  // namespace detail::exact

template <Weights weights, int max_nodes = 500>
inline constexpr auto certificate_of = detail::exact::certify_static<weights, max_nodes>();

}  // namespace leftinv
