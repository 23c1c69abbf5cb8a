// Directions that a layer sees at every input: rows that are active on the whole domain, and pairs
// (w, p), (-dw, q) with d > 0 and q + dp >= 0, of which at least one is always active.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "leftinv/certify/exact_domain.hpp"
#include "leftinv/certify/input.hpp"
#include "leftinv/certify/meter.hpp"
#include "leftinv/certify/modular.hpp"

namespace leftinv::detail::exact {

// A row that is always active, or a row with its opposite `partner`. No row is in two covers.
struct Cover {
  std::size_t row = 0;
  std::optional<std::size_t> partner;
};

inline bool cover_each_other(const Integers& a, const Integers& b) {
  const std::size_t n = a.size() - 1;
  std::size_t k = 0;
  while (k < n && a[k] == 0) ++k;
  if (k == n || a[k].sign() * b[k].sign() >= 0) return false;
  // |b_k| a + |a_k| b must be a constant function that is not negative.
  const BigInteger weight_of_a = abs(b[k]);
  const BigInteger weight_of_b = abs(a[k]);
  const auto sum = [&](std::size_t i) { return weight_of_a * a[i] + weight_of_b * b[i]; };
  for (std::size_t i = 0; i < n; ++i) {
    if (sum(i) != 0) return false;
  }
  return sum(n) >= 0;
}

inline std::vector<Cover> find_covers(const Rows& rows, const ExactDomain& domain, std::size_t n,
                                      Meter& meter) {
  std::vector<Cover> covers;
  std::map<Residues, Indices> unpaired;  // by direction modulo the prime, which only proposes
  for (std::size_t j = 0; j < rows.size(); ++j) {
    if (domain.always_active(rows[j].normal)) {
      covers.push_back({j, {}});
      continue;
    }
    Residues direction = residues(rows[j].normal, n);
    const auto lead =
        std::find_if(direction.begin(), direction.end(), [](auto r) { return r != 0; });
    if (lead == direction.end()) continue;
    divide_by(direction, *lead);
    Indices& parallel = unpaired[direction];
    const auto partner = std::find_if(parallel.begin(), parallel.end(), [&](std::size_t k) {
      meter.check();
      return cover_each_other(rows[k].normal, rows[j].normal);
    });
    if (partner == parallel.end()) {
      parallel.push_back(j);
    } else {
      covers.push_back({*partner, j});
      parallel.erase(partner);
    }
  }
  return covers;
}

// Whether the covers have rank n modulo the prime. True proves rank n; false proves nothing.
inline bool covers_span(const Rows& rows, const std::vector<Cover>& covers, std::size_t n,
                        Meter& meter) {
  if (covers.size() < n) return false;
  Indices chosen;
  for (const Cover& cover : covers) chosen.push_back(cover.row);
  return modular_pivots(rows, chosen, n, meter).columns.size() == n;
}

}  // namespace leftinv::detail::exact
