// The x with relu(Wx + b) = y, by Newton's method in double. It allocates nothing.
//
// Outputs that are zero are inequalities, not equations. The convex function
// Phi(x) = |relu(Wx + b)|^2 / 2 - y.Wx has the gradient W'(relu(Wx + b) - y), so a preimage of y
// minimises it. In a cell, where the same rows A are active, Phi is quadratic with the Hessian A'A.
//
// Emitted C runs the same text. So the steps keep to what C99 and C++ share, and call each other
// only in statements of their own.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>

#include "leftinv/base/finite.hpp"

namespace leftinv::detail::newton {

using std::fabs;
using std::hypot;
using std::nan;
using std::sqrt;

// A member function, and its body as text.
#define LEFTINV_STEP(name, ...)                                 \
  static constexpr std::string_view name##_in_c = #__VA_ARGS__; \
  void name() __VA_ARGS__

// Its members are the variables of the steps. For any numbers, minimise() ends within 200 turns of
// O(m n^2) operations each.
struct Method {
  static constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();

  // How many doubles of room it needs.
  static constexpr std::size_t room_for(std::size_t outputs, std::size_t inputs) {
    return 6 * outputs + (inputs + 3) * inputs;
  }

  int m;
  int n;
  const double* rows;  // m x (n + 1): the weights of a row, then its bias
  double* room;

  // The caller sets these three. Each row and its output count times their scale, which keeps
  // products in range and changes no preimage.
  double* scale = room;
  double* goal = scale + m;  // y
  double* at = goal + m;     // x, from the start to the result

  double* t = at + n;         // Wx + b
  double* slack = t + m;      // how much of t may be rounding
  double* share = slack + m;  // with which a row enters A
  double* change = share + m;
  double* step = change + m;
  double* entering = step + n;
  double* R = entering + n;  // n x n, upper triangular, with R'R = A'A

  double error = rounding;  // of x, relative
  double length = 0;        // of the step
  int moved = 0;            // R is of another cell
  int has_rank = 0;         // the active rows have rank n
  int settled = 0;          // 2 at a minimum

  // Computes t = Wx + b. A row counts as active unless t is negative by more than its rounding.
  LEFTINV_STEP(locate, {
    for (int j = 0; j < m; ++j) {
      double sum = scale[j] * rows[j * (n + 1) + n];
      double terms = fabs(sum);
      for (int i = 0; i < n; ++i) {
        const double term = scale[j] * rows[j * (n + 1) + i] * at[i];
        sum += term;
        terms += fabs(term);
      }
      t[j] = sum;
      slack[j] = error * terms;
      const int active = sum >= -slack[j];
      moved = moved || active != (share[j] == 1);
      share[j] = active;
    }
  })

  // Givens rotations take in a row at a time. Forming A'A would square the condition number.
  LEFTINV_STEP(take_rows, {
    for (int j = 0; j < m; ++j) {
      if (share[j] == 0) continue;
      for (int i = 0; i < n; ++i) entering[i] = share[j] * (scale[j] * rows[j * (n + 1) + i]);
      for (int p = 0; p < n; ++p) {
        if (entering[p] == 0) continue;
        const double pivot = R[p * n + p];
        double radius = sqrt(pivot * pivot + entering[p] * entering[p]);
        if (radius < 1e-140) radius = hypot(pivot, entering[p]);
        const double cosine = pivot / radius;
        const double sine = entering[p] / radius;
        for (int i = p; i < n; ++i) {
          const double upper = R[p * n + i];
          const double lower = entering[i];
          R[p * n + i] = cosine * upper + sine * lower;
          entering[i] = cosine * lower - sine * upper;
        }
      }
    }
  })

  // Outside a bounded domain the active rows may lack rank. The others then join in, faintly.
  LEFTINV_STEP(factorise, {
    for (int i = 0; i < n * n; ++i) R[i] = 0;
    take_rows();
    has_rank = 1;
    for (int p = 0; p < n; ++p) {
      for (int i = 0; i <= p; ++i) has_rank &= R[p * n + p] > rounding * fabs(R[i * n + p]);
    }
    if (!has_rank) {
      for (int k = 0; k < m; ++k) share[k] = 1e-4 * (1 - share[k]);
      take_rows();
    }
    moved = !has_rank;
  })

  // step <- (R'R)^-1 step, and change = W step.
  LEFTINV_STEP(solve, {
    for (int p = 0; p < n; ++p) {
      step[p] /= R[p * n + p];
      for (int i = p + 1; i < n; ++i) step[i] -= R[p * n + i] * step[p];
    }
    for (int p = n - 1; p >= 0; --p) {
      double rest = step[p];
      for (int i = p + 1; i < n; ++i) rest -= R[p * n + i] * step[i];
      step[p] = rest / R[p * n + p];
    }
    for (int j = 0; j < m; ++j) {
      double sum = 0;
      for (int i = 0; i < n; ++i) sum += scale[j] * rows[j * (n + 1) + i] * step[i];
      change[j] = sum;
    }
  })

  // A line search by bisection. It ends just past the minimum of Phi along the step, where the
  // rising slope passes zero.
  LEFTINV_STEP(search, {
    double reach = 1e-300;
    for (int j = 0; j < m; ++j) reach = fabs(change[j]) > reach ? fabs(change[j]) : reach;
    const double unit = 1 / reach;
    double low = 0;
    double trial = 1;
    for (int cut = 0; cut < 160 && length - low > length / 1024; ++cut) {
      double slope = 0;
      for (int j = 0; j < m; ++j) {
        const double there = t[j] + trial * change[j];
        slope += unit * change[j] * ((there < 0 ? 0 : there) - scale[j] * goal[j]);
      }
      low = slope < 0 ? trial : low;
      length = slope < 0 ? length : trial;
      trial = (low + length) / 2;
    }
  })

  // A step within one cell ends at the minimum, and a second removes its rounding error.
  LEFTINV_STEP(minimise, {
    for (int j = 0; j < m; ++j) share[j] = 0;
    moved = 1;
    settled = 0;
    for (int turn = 0; turn < 200 && settled < 2; ++turn) {
      locate();
      if (moved) {
        factorise();
      }
      for (int i = 0; i < n; ++i) step[i] = 0;
      for (int j = 0; j < m; ++j) {
        const double lack = scale[j] * goal[j] - (t[j] < 0 ? 0 : t[j]);
        for (int i = 0; i < n; ++i) step[i] += scale[j] * rows[j * (n + 1) + i] * lack;
      }
      solve();
      int all_finite = 1;
      int same_cell = has_rank;
      for (int j = 0; j < m; ++j) {
        const double there = t[j] + change[j];
        all_finite &= fabs(there) < HUGE_VAL;
        same_cell &= t[j] >= -slack[j] ? there >= -2 * slack[j] : there <= slack[j];
      }
      if (!all_finite) break;
      length = 1;
      if (!same_cell) {
        search();
      }
      // Where planes meet, the rounding of large rows can keep moving a row whose terms are zero.
      double noise = 0;
      for (int j = 0; j < m && turn >= 100; ++j) noise = slack[j] > noise ? slack[j] : noise;
      int negligible = 1;
      for (int j = 0; j < m; ++j) negligible &= length * fabs(change[j]) <= slack[j] + noise;
      settled = same_cell || negligible ? settled + 1 : 0;
      for (int i = 0; i < n; ++i) at[i] += length * step[i];
    }
  })

  // From 0, for a layer that should be injective everywhere: NaN unless the minimum is found and
  // its active rows have rank n.
  LEFTINV_STEP(invert, {
    for (int i = 0; i < n; ++i) at[i] = 0;
    minimise();
    for (int i = 0; i < n && (settled < 2 || !has_rank); ++i) at[i] = nan("");
  })

  // The text of the step that a statement calls; empty if it calls none.
  static constexpr std::string_view called_by(std::string_view statement) {
    if (statement == "locate();") return locate_in_c;
    if (statement == "take_rows();") return take_rows_in_c;
    if (statement == "factorise();") return factorise_in_c;
    if (statement == "solve();") return solve_in_c;
    if (statement == "search();") return search_in_c;
    return statement == "minimise();" ? minimise_in_c : "";
  }

  // From x in `at` and its cotangent in `step` to the cotangent of y in `change`, since
  // W'(relu(Wx + b) - y) = 0 gives dx = (A'A)^-1 W' dy.
  void pull_back() {
    std::fill_n(share, m, 0.0);
    locate();
    factorise();
    solve();
    for (int j = 0; j < m; ++j) change[j] *= has_rank ? scale[j] : nan("");
  }

  // Powers of two that bring each row's largest weight into [1, 2]; 0 for a row of zeros, and NaN
  // for one that is not finite.
  void scale_each_row() {
    for (int j = 0; j < m; ++j) {
      double size = 0;
      bool all_finite = true;
      for (int i = 0; i <= n; ++i) all_finite &= is_finite(rows[j * (n + 1) + i]);
      for (int i = 0; i < n; ++i) size = std::max(size, fabs(rows[j * (n + 1) + i]));
      scale[j] = all_finite ? 0 : nan("");
      if (!all_finite || size == 0) continue;
      scale[j] = 1;
      while (size * scale[j] > 2) scale[j] /= 2;
      while (size * scale[j] < 1 && scale[j] < 0x1p1000) scale[j] *= 2;
    }
  }
};

#undef LEFTINV_STEP

}  // namespace leftinv::detail::newton
