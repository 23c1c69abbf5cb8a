// Solves every row of a problem on fields, judges it, and finds its error bars.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "leftinv/inverse_problems/fields/estimates.hpp"
#include "leftinv/inverse_problems/options.hpp"
#include "leftinv/inverse_problems/report.hpp"

namespace leftinv {

// Each has a row for each row of the measurements, also where they share their coefficients.
struct FieldReport : RestoreReport {
  Batch<double> coefficients = {};
  Batch<double> coefficient_deviations = {};
};

struct RestoredFields : FieldReport {
  Batch<double> values = {};
};

// The normal distribution of the latents that has the curvature at the likeliest ones (Laplace).
struct FieldPosterior : FieldReport {
  Batch<double> mean = {};  // the answer of `restore`
  Batch<double> deviation = {};
  std::vector<Batch<double>> samples = {};              // of the field, for each row
  std::vector<Batch<double>> coefficient_samples = {};  // that go with them
};

namespace detail {

// The latents of the user's first guesses: those that explain them to 1% of the prior's spread.
inline Batch<double> latents_near(const Unknowns& unknowns, const Batch<double>& start, Index rows,
                                  int threads) {
  const FieldGenerator& g = *unknowns.generator;
  Batch<double> z = Batch<double>::Zero(rows, g.latents());
  if (start.size() == 0) return z;
  if ((start.rows() != 1 && start.rows() != rows) || start.cols() != g.size()) {
    fail("start: expected 1 or ", rows, " rows of ", g.size(), " numbers, found ", start.rows(),
         " x ", start.cols());
  }
  require_finite_entries(rows_in(start), "start");
  if (z.size() == 0) return z;
  const Eigen::VectorXd spread = g.variances(z.row(0)).cwiseSqrt();
  std::vector<int> all(g.size());
  std::iota(all.begin(), all.end(), 0);
  const measurement::Mask<> identity(image_space(1, 1, g.size()), all);
  const Measurements guesses(identity, start, spread.cwiseMax(1e-8 * spread.maxCoeff()) / 100);
  const Unknowns fields{unknowns.generator};
  const FieldProblem problem(fields, guesses, false);
  for_each_share(start.rows(), threads, 1, [&](Index row, Index /*count*/) {
    z.row(row) = estimate_from({problem, row, z.row(row), {}, {}, 1}, {}).search.z();
  });
  if (start.rows() == 1) z = z.row(0).replicate(rows, 1).eval();
  return z;
}

// Under the prior, |z|^2 has the mean 1 for each direction that the measurements fix.
inline void judge_field(FieldReport& report, Index row, const FieldProblem& problem,
                        const FieldEstimate& found, Index i, const RowModel& model) {
  const FieldSearch& search = found.search;
  const Eigen::VectorXd z = search.z().row(i);
  const Eigen::VectorXd& t = search.t();
  const auto size_of_latents = [](double squares, double count) {
    const double whole = is_finite(count) ? std::max(std::ceil(count), 1.0) : 1;
    return RootMeanSquare{std::sqrt(squares / whole), static_cast<Index>(whole)};
  };
  const double misfit = search.data(i).misfit(end_to_end(z, t));
  const double objective =
      (static_cast<double>(problem.outputs()) * misfit * misfit + z.squaredNorm() +
       t.squaredNorm() / static_cast<double>(search.rows())) /
      2;
  report.convergence[row] = {false, search.steps(), objective, found.status};
  judge(report, row, {misfit, problem.outputs()},
        less_likely(size_of_latents(z.squaredNorm(), model.curvature.fixed_directions()),
                    size_of_latents(t.squaredNorm(), static_cast<double>(t.size()))));
  report.coefficients.row(row) = problem.unknowns().values(t);
  report.coefficient_deviations.row(row) =
      found.spread.colwise().norm().cwiseProduct(problem.unknowns().slopes(t).transpose());
}

// Row i of an estimate, which is that row of the problem, with its model at the answer.
using RowVisit = std::function<void(Index row, const FieldEstimate&, Index i, const RowModel&)>;

inline Batch<double> solve_fields(const FieldProblem& problem, const RestoreOptions& options,
                                  Index budget, FieldReport& report, const RowVisit& visit) {
  check_stopping(options.stopping);
  const Unknowns& unknowns = problem.unknowns();
  const Index rows = problem.rows();
  const Batch<double> starts = latents_near(unknowns, options.start, rows, options.threads);
  make_room(report, rows);
  report.coefficients.resize(rows, unknowns.count());
  report.coefficient_deviations.resize(rows, unknowns.count());
  Batch<double> values(rows, unknowns.generator->size());
  const auto solve_group = [&](Index first, Index count) {
    const FieldEstimate found = estimate_fields(problem, first, starts.middleRows(first, count),
                                                options.stopping, options.threads);
    for_each_share(count, options.threads, 1, [&](Index i, Index /*count*/) {
      const RowModel model = found.search.model(i, budget);
      values.row(first + i) = unknowns.field(first + i, found.search.z().row(i));
      judge_field(report, first + i, problem, found, i, model);
      if (visit) visit(first + i, found, i, model);
    });
  };
  if (unknowns.are_shared && rows > 0) {
    solve_group(0, rows);
  } else {
    for_each_task(rows, options.threads, [&](Index row, int /*member*/) { solve_group(row, 1); });
  }
  summarise(report);
  return values;
}

inline RestoredFields restored_fields(const Unknowns& unknowns, const Measurements& measured,
                                      const RestoreOptions& options) {
  RestoredFields result;
  result.values = solve_fields({unknowns, measured, false}, options, 0, result, nullptr);
  return result;
}

// z is its mode, plus what follows a draw of t, plus a draw given t.
inline FieldPosterior field_posterior(const Unknowns& unknowns, const Measurements& measured,
                                      const PosteriorOptions& options) {
  const Index count = options.samples;
  if (count < 2) fail("posterior, samples: expected at least 2, found ", count);
  const FieldGenerator& g = *unknowns.generator;
  const Index p = unknowns.count();
  FieldPosterior result;
  result.deviation.resize(measured.rows(), g.size());
  result.samples.assign(measured.rows(), Batch<double>(count, g.size()));
  result.coefficient_samples.assign(measured.rows(), Batch<double>(count, p));
  const auto draw = [&](Index row, const FieldEstimate& found, Index i, const RowModel& model) {
    const Eigen::VectorXd z = found.search.z().row(i);
    const Curvature& h = model.curvature;
    const Batch<double> follows = following(model, 1);
    Random of_field(options.seed, static_cast<std::uint64_t>(2 * row));
    Random of_coefficients(options.seed, static_cast<std::uint64_t>(2 * (row - i) + 1));
    Eigen::VectorXd variances = Eigen::VectorXd::Zero(g.size());
    for (Index k = 0; k < count; ++k) {
      const Eigen::VectorXd dt = combined_rows(found.spread, white_noise(p, 1, of_coefficients));
      const Eigen::VectorXd dz = h.draw(of_field);
      result.samples[row].row(k) = unknowns.field(row, z + dz + combined_rows(follows, dt));
      result.coefficient_samples[row].row(k) = unknowns.values(found.search.t() + dt);
      if (!h.is_exact()) variances += g.pushed(z, dz).cwiseAbs2() / count;
    }
    if (h.is_exact()) variances = h.variances(g, z);
    for (Index k = 0; k < p; ++k)
      variances += g.pushed(z, combined_rows(follows, found.spread.row(k))).cwiseAbs2();
    result.deviation.row(row) = variances.cwiseSqrt();
    if (!is_finite(variances.sum() + result.samples[row].sum())) mark_non_finite(result, row);
  };
  result.mean = solve_fields(
      {unknowns, measured, true},
      {.stopping = options.stopping, .threads = options.threads, .start = options.start},
      FieldProblem::any_budget, result, draw);
  return result;
}

}  // namespace detail
}  // namespace leftinv
