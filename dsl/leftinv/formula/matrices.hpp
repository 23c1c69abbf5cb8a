// Small matrices of anything that has arithmetic: traced scalars, fractions or intervals.
#pragma once

#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Of the matrices whose determinants are expanded, and of the equations that are solved together.
inline constexpr int most_joint = 4;

template <class T>
struct SmallMatrix {
  Table<Table<T, most_joint>, most_joint> at;

  // Of the rows and the columns in two sets of one size, a bit for each, by Laplace's expansion.
  [[nodiscard]] constexpr T minor_of(unsigned rows, unsigned columns) const {
    const int row = __builtin_ctz(rows);
    const unsigned later = rows & (rows - 1);
    T total{};
    int turn = 0;
    for (unsigned rest = columns; rest != 0; rest &= rest - 1, ++turn) {
      const int column = __builtin_ctz(rest);
      if (later == 0) return at[row][column];
      const T term =
          at[row][column] * minor_of(later, columns & ~(1U << static_cast<unsigned>(column)));
      total = turn == 0 ? term : (turn % 2 == 0 ? total + term : total - term);
    }
    return total;
  }
  [[nodiscard]] constexpr T determinant(int size) const {
    const unsigned all = (1U << static_cast<unsigned>(size)) - 1;
    return minor_of(all, all);
  }

  // Clears column k below the diagonal, and does the same to `right`.
  constexpr void eliminate(int k, int size, T* right) {
    for (int i = k + 1; i < size; ++i) {
      const T factor = at[i][k] / at[k][k];
      for (int j = k + 1; j < size; ++j) at[i][j] = at[i][j] - factor * at[k][j];
      right[i] = right[i] - factor * right[k];
    }
  }

  // Replaces `right` by the solution. A positive pivot can still be tiny, so the largest is chosen.
  constexpr void solve(int size, T* right) {
    for (int k = 0; k < size; ++k) {
      for (int i = k + 1; i < size; ++i) {
        const T pivot = abs(at[k][k]);
        const T rival = abs(at[i][k]);
        const auto exchange = [&](T& upper, T& lower) {
          const T chosen = if_less(pivot, rival, lower, upper);
          lower = if_less(pivot, rival, upper, lower);
          upper = chosen;
        };
        for (int j = k; j < size; ++j) exchange(at[k][j], at[i][j]);
        exchange(right[k], right[i]);
      }
      eliminate(k, size, right);
    }
    for (int i = size - 1; i >= 0; --i) {
      for (int j = i + 1; j < size; ++j) right[i] = right[i] - at[i][j] * right[j];
      right[i] = right[i] / at[i][i];
    }
  }
};

}  // namespace leftinv::detail
