// The moments after a first random layer and its activation, term by term.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/limit/activation_blocks.hpp"
#include "leftinv/kernel_methods/limit/moments.hpp"
#include "leftinv/kernel_methods/limit/terms.hpp"

namespace leftinv::detail {

// In one term, a unit's input is mean + scale g . z for white noise g.
struct TermInputs {
  RowMatrix z;  // not scaled, so that differences of the samples stay exact
  double scale;
  Eigen::VectorXd means;
  Eigen::VectorXd lengths;
  RowMatrix directions;

  TermInputs(const KernelTerm& term, double bias_variance, const RowMatrix& x)
      : scale(term.variance > 0 ? std::sqrt(term.variance) : 1),
        means(x.rows()),
        lengths(x.rows()) {
    const RowMatrix read = term.factor ? term.factor->whitened(x)
                                       : RowMatrix(x(Eigen::seqN(0, x.rows()), term.inputs));
    const Eigen::Index random = term.variance > 0 ? read.cols() : 0;
    z.setConstant(x.rows(), random + 1, std::sqrt(bias_variance) / scale);
    z.leftCols(random) = read.leftCols(random);
    directions = z;
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      means[i] = term.mean == 0 ? 0 : term.mean * read.row(i).sum();
      const double largest = z.row(i).cwiseAbs().maxCoeff();
      lengths[i] = largest > 0 ? largest * (z.row(i) / largest).norm() : 0;
      if (largest > 0) directions.row(i) /= lengths[i];
    }
  }
};

struct FirstStage {
  std::shared_ptr<const KernelTerms> terms;
  double bias_variance;
  bool is_inhibited;  // the mean over units is taken from each unit's input
  ActivationRule rule;

  PairMoments operator()(const PairTile& tile) const {
    const std::vector<KernelTerm>& list = terms->list();
    const std::vector<Drive> x_layers = layer_wide(tile.x);
    const std::vector<Drive> y_layers = layer_wide(tile.y);
    PairMoments out(tile);
    for (const KernelTerm& term : list) {
      const TermInputs x(term, bias_variance, tile.x);
      const TermInputs y(term, bias_variance, tile.y);
      const RowMatrix cosines = inner_products(x.directions, y.directions);
      if (term.mean == 0 && !is_inhibited && takes_blocks(rule)) {
        add_as_block(out, tile, term.share, x, y, cosines);
        continue;
      }
      const std::vector<Drive> us = drives(x, x_layers, term.share, out.xx);
      const std::vector<Drive> vs = drives(y, y_layers, term.share, out.yy);
      for (Eigen::Index i = 0; i < cosines.rows(); ++i) {
        for (Eigen::Index j = 0; j < cosines.cols(); ++j) {
          DrivePair pair = DrivePair::twice(us[i]);
          if (!tile.same(i, j)) {
            pair.v = vs[j];
            measure(pair, cosines(i, j), x, i, y, j);
          }
          out.xy(i, j) += term.share * rule.value(pair);
          if (!tile.wants_tangent) continue;
          out.tangent(i, j) += term.share * rule.slope(pair) * pair.covariance();
        }
      }
    }
    return out;
  }

 private:
  // The others need each pair's distance, or each sample's level.
  static bool takes_blocks(const ActivationRule& rule) {
    const Response::Kind kind = rule.response.kind;
    return rule.has_loop() || kind == Response::Kind::formula || kind == Response::Kind::identity;
  }

  void add_as_block(PairMoments& out, const PairTile& tile, double share, const TermInputs& x,
                    const TermInputs& y, const RowMatrix& cosines) const {
    PairMoments term(tile);
    const Eigen::VectorXd us = x.scale * x.lengths;
    const Eigen::VectorXd vs = y.scale * y.lengths;
    term.gap.resizeLike(cosines);
    RowMatrix opposed(cosines.rows(), cosines.cols());
    for (Eigen::Index i = 0; i < cosines.rows(); ++i) {
      for (Eigen::Index j = 0; j < cosines.cols(); ++j) {
        const Angle angle = tile.same(i, j) ? Angle{} : angle_of(cosines(i, j), x, i, y, j);
        const double spreads = us[i] * vs[j];
        term.xy(i, j) = spreads * angle.cosine;
        term.gap(i, j) = spreads * angle.apart;
        opposed(i, j) = spreads * angle.opposed;
      }
    }
    if (tile.wants_tangent) term.tangent = term.xy;
    activate(rule, term, us, vs, opposed.data());
    if (terms->list().size() == 1) {
      out = std::move(term);
      return;
    }
    out.xx += share * term.xx;
    out.yy += share * term.yy;
    out.xy += share * term.xy;
    out.tangent += share * term.tangent;
  }

  // What all units share for each sample: the inhibition, as a mean, and the level.
  [[nodiscard]] std::vector<Drive> layer_wide(const RowMatrix& x) const {
    const std::vector<KernelTerm>& list = terms->list();
    const auto samples = static_cast<std::size_t>(x.rows());
    if (!is_inhibited && rule.response.kind != Response::Kind::winners) {
      return std::vector<Drive>(samples, {.level = rule.response.value});
    }
    std::vector<Drive> shared(samples);
    std::vector<Drive> table(samples * list.size());
    std::vector<double> shares;
    for (const KernelTerm& term : list) {
      const TermInputs in(term, bias_variance, x);
      for (Eigen::Index i = 0; i < x.rows(); ++i) {
        table[i * list.size() + shares.size()] = {in.means[i], in.scale * in.lengths[i]};
        // Inhibition changes no order, so it is left out where only the order counts.
        if (rule.response.kind != Response::Kind::winners)
          shared[i].mean -= term.share * in.means[i];
      }
      shares.push_back(term.share);
    }
    for (std::size_t i = 0; i < samples; ++i) {
      const std::span<Drive> row(&table[i * list.size()], list.size());
      rule.set_levels(row, shares);
      shared[i].level = row[0].level;
      shared[i].tie_share = row[0].tie_share;
    }
    return shared;
  }

  std::vector<Drive> drives(const TermInputs& in, std::vector<Drive> all, double share,
                            Eigen::VectorXd& squares) const {
    for (Eigen::Index i = 0; i < squares.size(); ++i) {
      all[i].mean += in.means[i];
      all[i].spread = in.scale * in.lengths[i];
      squares[i] += share * rule.value(DrivePair::twice(all[i]));
    }
    return all;
  }

  // Near 0 and pi the angle comes from the difference and the sum of the directions.
  static Angle angle_of(double cosine, const TermInputs& x, Eigen::Index i, const TermInputs& y,
                        Eigen::Index j) {
    Angle angle = Angle::of_cosine(cosine);
    if (cosine > 0.99) angle.apart = (x.directions.row(i) - y.directions.row(j)).squaredNorm() / 2;
    if (cosine < -0.99)
      angle.opposed = (x.directions.row(i) + y.directions.row(j)).squaredNorm() / 2;
    return angle;
  }

  static void measure(DrivePair& pair, double cosine, const TermInputs& x, Eigen::Index i,
                      const TermInputs& y, Eigen::Index j) {
    pair.angle = angle_of(cosine, x, i, y, j);
    if (cosine > 0.99) {
      pair.distance = x.scale * x.scale * (x.z.row(i) - y.z.row(j)).squaredNorm();
      return;
    }
    const double unequal = pair.u.spread - pair.v.spread;
    pair.distance = unequal * unequal + 2 * pair.spreads() * pair.angle.apart;
  }
};

}  // namespace leftinv::detail
