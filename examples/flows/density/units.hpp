// Sets the layers of a TableFlow that are not trained. They turn the table into "standard rows":
// numbers of order 1, whatever its units, bounds and outliers. The other layers see only those, and
// so can train in float.
#pragma once

#include <algorithm>
#include <cmath>
#include <leftinv/leftinv.hpp>
#include <string>
#include <utility>
#include <vector>

#include "flows/density/gaussian.hpp"

namespace examples {

inline const std::vector<std::string> untrained_layers{"4", "6", "7", "8"};

// With this weight of tails before a sigmoid, a normal becomes nearly uniform between two bounds.
inline constexpr double tails_in_a_box = 0.28;

inline double tails_for(const leftinv::Interval& bounds) {
  return std::isfinite(bounds.low) && std::isfinite(bounds.high) ? tails_in_a_box : 0;
}

// The inverse of the flow's last two layers.
inline double unbounded(double y, const leftinv::Interval& bounds) {
  if (!std::isfinite(bounds.low) && !std::isfinite(bounds.high)) return y;
  const double x = (std::isfinite(bounds.low) ? std::log(y - bounds.low) : 0) -
                   (std::isfinite(bounds.high) ? std::log(bounds.high - y) : 0);
  const double a = tails_for(bounds);
  return a > 0 ? std::asinh(a * x) / a : x;
}

inline double quantile(Eigen::VectorXd values, double share) {
  const auto place = std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.data(), values.data() + place, values.data() + values.size());
  return values[place];
}

// Fits centre + spread * sinh(tails z) / tails, with z standard normal, to the values by maximum
// likelihood. With tails = 0 that is a normal.
struct Shape {
  double centre;
  double spread;
  double tails = 0;
  double loss;  // the mean of -ln p, up to a constant

  explicit Shape(const Eigen::VectorXd& values)
      : centre(values.mean()),
        spread(std::sqrt((values.array() - centre).square().mean())),
        loss(std::log(spread)) {
    const double median = quantile(values, 0.5);
    const double deviation = spread;
    // Heavy tails fit even a normal sample slightly better, so they must beat this margin.
    const double penalty = 0.005 + 3.0 / static_cast<double>(values.size());
    for (int k = -6; k <= 48; ++k) {
      const double b = std::exp2(k / 2.0) / deviation;  // tails / spread
      const Eigen::ArrayXd gaps = b * (values.array() - median);
      const double weight =
          std::sqrt(gaps.unaryExpr([](double gap) { return std::asinh(gap); }).square().mean());
      if (weight > 2.5) break;  // with tied values the likelihood has no maximum
      const double found = std::log(weight / b) + gaps.square().log1p().mean() / 2 + penalty;
      if (!(found < loss)) continue;
      centre = median;
      spread = weight / b;
      tails = weight;
      loss = found;
    }
  }
};

template <class T>
void set_block(leftinv::AnyModel<T>& flow, const std::string& name, const Rows& values) {
  leftinv::detail::changing(flow, [&](leftinv::detail::Network<T>& network) {
    std::vector<T> numbers(network.stored().begin(), network.stored().end());
    std::copy_n(values.data(), values.size(), &numbers[network.block(name).offset]);
    network.store(numbers, "the table's units");
  });
}

template <class T>
void set_units(leftinv::AnyModel<T>& flow, const std::string& layer, const Eigen::VectorXd& centre,
               const Eigen::VectorXd& spread) {
  set_block(flow, layer + ".centre", centre);
  set_block(flow, layer + ".spread", spread);
  set_block(flow, layer + ".ready", Rows::Ones(1, 1));
}

// Without bounds and heavy tails, a new flow in these units is the best Gaussian.
class Units {
 public:
  // `bounds` has an interval for each column after the context.
  Units(const WeightedRows& rows, std::vector<leftinv::Interval> bounds)
      : given_(rows.given), bounds_(std::move(bounds)) {
    const Rows x = without_bounds(rows.with_noise(leftinv::Seed{4}));
    const Eigen::VectorXd sizes = rows.weights.cwiseAbs();
    const Rows typical =
        rows_at(x, in_proportion(sizes, std::min<Eigen::Index>(rows.size(), 20000)));

    // Where outliers dominate a column's deviation, its centre and spread come from quantiles.
    const BestGaussian plain(x, sizes);
    centre_ = plain.mean;
    spread_ = plain.deviation;
    for (Eigen::Index j = 0; j < x.cols(); ++j) {
      const double bulk = (quantile(typical.col(j), 0.84) - quantile(typical.col(j), 0.16)) / 2;
      const double least = j < given_ ? 1e-60 : 1e-7;  // the widest ratio that `Tails` can bridge
      if (bulk < least * spread_[j] || bulk > spread_[j] / 2) continue;
      centre_[j] = quantile(typical.col(j), 0.5);
      spread_[j] = bulk;
    }
    regress(scaled(x), sizes, scaled(typical));
  }

  // What the trained layers see of these rows, after new noise on their integers.
  [[nodiscard]] leftinv::Dataset<float> standard(const WeightedRows& rows,
                                                 leftinv::Seed noise) const {
    const Rows u = scaled(without_bounds(rows.with_noise(noise)));
    Rows data = residuals(u, slopes_);
    for (Eigen::Index j = 0; j < columns(); ++j)
      data.col(j) = (data.col(j).array() - shapes_[j].centre) / shapes_[j].spread;
    const auto in_float = [](const Rows& numbers) {
      return leftinv::Batch<float>(numbers.cwiseMax(-1e12).cwiseMin(1e12).cast<float>());
    };
    const auto all =
        leftinv::Dataset<float>(in_float(data)).with_signed_weights(Rows(rows.weights));
    return given_ > 0 ? all.given(in_float(u.leftCols(given_))) : all;
  }

  // Readies a new flow for standard rows.
  template <class T>
  void set_tails(leftinv::AnyModel<T>& flow) const {
    set_block(flow, "2.weight", of_shapes(&Shape::tails));
    if (given_ > 0)
      set_units(flow, "0", Eigen::VectorXd::Zero(given_), Eigen::VectorXd::Ones(given_));
  }

  // Turns a flow that was trained on standard rows into a flow in the table's own units.
  void set_all(leftinv::AnyModel<double>& flow) const {
    const Eigen::Index n = columns();
    set_tails(flow);
    if (given_ > 0) {
      set_units(flow, "0", centre_.head(given_), spread_.head(given_));
      set_block(flow, "5.slopes", slopes_.leftCols(given_));
    }
    set_units(flow, "4", of_shapes(&Shape::centre), of_shapes(&Shape::spread));
    Rows weight = Rows::Zero(n, leftinv::detail::network_of(flow).block("6.0.weight").columns);
    weight.leftCols(n) = slopes_.rightCols(n);
    set_block(flow, "6.0.weight", weight);
    set_units(flow, "7", centre_.tail(n), spread_.tail(n));
    Eigen::VectorXd box_tails(n);
    std::ranges::transform(bounds_, box_tails.data(), tails_for);
    set_block(flow, "8.weight", box_tails);
    leftinv::set_bounds(flow, bounds_);
  }

 private:
  [[nodiscard]] Eigen::Index columns() const { return std::ssize(bounds_); }

  // Regresses each column on those before it, in two ways, and keeps the better fit. Plain least
  // squares suit outliers in the predictors. The second way suits outliers in the column itself: it
  // lowers the weight of rows beyond 5 deviations.
  void regress(const Rows& u, const Eigen::VectorXd& sizes, const Rows& typical) {
    const Eigen::VectorXd excess = (u.cwiseAbs().rowwise().maxCoeff() / 5).cwiseMax(1);
    const Rows robust = BestGaussian(u, sizes.cwiseQuotient(excess.cwiseAbs2()))
                            .coefficients()
                            .bottomRows(columns());
    slopes_ = BestGaussian(u, sizes).coefficients().bottomRows(columns());
    const Eigen::VectorXd farthest = u.cwiseAbs().colwise().maxCoeff();
    const Rows plain_rest = residuals(typical, slopes_);
    const Rows robust_rest = residuals(typical, robust);
    for (Eigen::Index j = 0; j < columns(); ++j) {
      shapes_.emplace_back(plain_rest.col(j));
      if (const Shape other(robust_rest.col(j)); other.loss < shapes_[j].loss) {
        shapes_[j] = other;
        slopes_.row(j) = robust.row(j);
      }
      // A slope on a predictor with outliers would throw the predictions for new outliers far off.
      // So such slopes are dropped unless they gain 0.1 nats a row.
      if (given_ + j == 0 || farthest.head(given_ + j).maxCoeff() < 20) continue;
      if (const Shape alone(typical.col(given_ + j)); alone.loss < shapes_[j].loss + 0.1) {
        shapes_[j] = alone;
        slopes_.row(j).setZero();
      }
    }
  }

  [[nodiscard]] Rows without_bounds(Rows x) const {
    for (Eigen::Index j = 0; j < columns(); ++j) {
      for (double& number : x.col(given_ + j)) number = unbounded(number, bounds_[j]);
    }
    return x;
  }

  [[nodiscard]] Rows scaled(const Rows& x) const {
    return (x.rowwise() - centre_.transpose()) * spread_.cwiseInverse().asDiagonal();
  }

  static Rows residuals(const Rows& u, const Rows& slopes) {
    return u.rightCols(slopes.rows()) - u.lazyProduct(slopes.transpose());
  }

  [[nodiscard]] Eigen::VectorXd of_shapes(double Shape::* member) const {
    Eigen::VectorXd all(columns());
    for (Eigen::Index j = 0; j < columns(); ++j) all[j] = shapes_[j].*member;
    return all;
  }

  Eigen::Index given_;
  std::vector<leftinv::Interval> bounds_;
  Eigen::VectorXd centre_;
  Eigen::VectorXd spread_;
  Rows slopes_;  // of each scaled column on the context and the columns before it
  std::vector<Shape> shapes_;
};

}  // namespace examples
