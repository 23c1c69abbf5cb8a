// A learned prior: x = f(z) + e, with z from the model's base and a normal residual e.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <filesystem>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/statistics.hpp"
#include "leftinv/inverse_problems/statistics_file.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/manifold/held_out.hpp"
#include "leftinv/manifold/mapping.hpp"
#include "leftinv/manifold/on_base.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/model/fit.hpp"

namespace leftinv {
namespace detail {

template <class F>
constexpr auto as_prior() {
  if constexpr (rule::Obeyed<decltype(as_invertible<F>())>) {
    constexpr bool fits = (input_space<F>.is_whole() || HasModelSpace<F>) &&
                          output_space<F>.kind != Space::Kind::field;
    return message<fits ? Violation{}
                        : Violation{Rule::prior_needs_a_density_on_a_whole_latent_space}>();
  } else {
    return as_invertible<F>();
  }
}

}  // namespace detail

template <class F, class T = float>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
struct Prior {
  Model<F, T> model;
  PriorStatistics statistics = {};
};

template <class F, class T, class... Statistics>
Prior(Model<F, T>, Statistics...) -> Prior<F, T>;

namespace detail {

template <class T>
void check_widths(const Columns<T>& columns, Index size, Index context) {
  for (const auto& [column, expected] : {std::pair(x_column, size), {context_column, context}}) {
    if (columns[column].columns == expected) continue;
    fail("make_prior, ", column_names[column], ": expected ", expected,
         " numbers in each row, found ", columns[column].columns);
  }
  if (columns.takes_negative_weights)
    fail("make_prior, weights: expected weights from 0, found signed ones");
}

inline void require_finite_residuals(const Batch<double>& gaps, std::span<const Index> rows) {
  for (Index i = 0; i < gaps.rows(); ++i) {
    if (is_finite(gaps.row(i).squaredNorm())) continue;
    fail("make_prior, data, row ", rows[i],
         ": expected a finite reconstruction by the model, found another");
  }
}

// The variance that the first n components leave.
inline double variance_beyond(const Covariance& c, Index n) {
  return c.diagonal_part().sum() +
         c.factor().bottomRows(std::max<Index>(c.rank() - n, 0)).squaredNorm();
}

// The residuals of all rows show the directions, and those of held-out rows the sizes along them.
inline FitGap measure_residual(PriorStatistics& statistics, RowSource gaps, const HeldOut& split) {
  const FitGap gap = fit_gap(split, [&](std::span<const Index> rows) {
    std::vector<double> errors;
    gaps.in_parts(rows, [&](const Batch<double>& part, std::span<const Index> /*rows*/) {
      for (Index i = 0; i < part.rows(); ++i) errors.push_back(part.row(i).squaredNorm());
    });
    return errors;
  });
  if (!gap.is_slight()) gaps.fair = split.unseen;
  statistics.residual = estimate_moments(gaps, false).second;
  return gap;
}

// A manifold that has overfitted its training rows also has the wrong tangents. So a share of the
// variance passes from the latents to the normal prior. It grows with the gap between the two kinds
// of row, and fades if the manifold is much better than a flat one of its dimension n.
inline void lean_on_covariance(PriorStatistics& statistics, const FitGap& gap, Index n) {
  if (gap.is_slight()) return;
  const double flat = gap.unseen / std::max(variance_beyond(statistics.covariance, n), gap.unseen);
  const double share = std::min(1 - gap.ratio * gap.ratio, 0.9) * flat * flat;
  statistics.residual = blend(statistics.residual, statistics.covariance, share);
  statistics.temperature = 1 - share;
}

}  // namespace detail

// Measures the statistics on the rows of `data`: those that `fit_in_two_phases` was given, in the
// same order, or rows that the model has never seen.
template <class F, class T>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
Prior<F, T> make_prior(const Model<F, T>& model, const Dataset<std::type_identity_t<T>>& data,
                       Threads threads = {1}) {
  using detail::Index;
  const detail::Columns<T>& columns = detail::Access::data(data).columns;
  detail::check_widths(columns, output_space<F>.size(), context_size<F>);
  Prior<F, T> prior{model, detail::statistics_of(columns)};
  detail::RowSource gaps = detail::source_of(columns);
  gaps.read = [&](std::span<const Index> rows) {
    const Batch<T> x = detail::rows_at<T, T>(columns[detail::x_column], rows);
    const auto gaps_under = [&](const auto& f) -> Batch<double> {
      return (x - f(detail::on_base(f, Batch<T>(f.inverse(x))))).template cast<double>();
    };
    Batch<double> found;
    if constexpr (context_size<F> > 0) {
      const Batch<T> context = detail::rows_at<T, T>(columns[detail::context_column], rows);
      found = gaps_under(model.given(context).with(threads));
    } else {
      found = gaps_under(model.with(threads));
    }
    detail::require_finite_residuals(found, rows);
    return found;
  };
  const detail::FitGap gap =
      detail::measure_residual(prior.statistics, gaps, detail::hold_out_rows(columns));
  if (context_size<F> == 0)
    detail::lean_on_covariance(prior.statistics, gap, input_space<F>.size());
  return prior;
}

template <class F, class T, detail::IsSamples X>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
Prior<F, T> make_prior(const Model<F, T>& model, const X& data, Threads threads = {1}) {
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(model), data, Side::output, detail::x_column)};
  return make_prior(model, Dataset<T>(columns), threads);
}

// The file is replaced atomically.
template <class F, class T>
void save(const Prior<F, T>& prior, const std::filesystem::path& path) {
  detail::check_statistics(prior.statistics, output_space<F>.size(), "prior");
  const detail::TensorFile file = detail::statistics_file(prior.statistics);
  detail::save_network(detail::network_of(prior.model), path, &file);
}

// A plain model file gives a prior without statistics.
template <class F, class T = float>
  requires rule::Obeyed<decltype(detail::as_prior<F>())>
Prior<F, T> load_prior(const std::filesystem::path& path) {
  Prior<F, T> prior{load<F, T>(path)};
  prior.statistics = detail::take_statistics(detail::read_safetensors(path), output_space<F>.size(),
                                             path.string());
  return prior;
}

}  // namespace leftinv
