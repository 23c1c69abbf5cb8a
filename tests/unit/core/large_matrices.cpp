// Layers whose matrices span several panels, against the textbook formulas.
#include <leftinv/cpu/least_squares.hpp>
#include <leftinv/laws.hpp>
#include <leftinv/layers/orthogonal.hpp>

#include "support/numbers.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

using Matrix = Batch<double>;

// One reflection at a time.
Matrix reflected(const Matrix& raw, Matrix matrix) {
  for (Eigen::Index i = raw.rows(); i-- > 0;) {
    Eigen::RowVectorXd v = raw.row(i);
    v.head(i).setZero();
    v[i] = 1;
    const Eigen::RowVectorXd overlaps = 2 / v.squaredNorm() * v.lazyProduct(matrix);
    matrix -= v.transpose().lazyProduct(overlaps);
  }
  return matrix;
}

struct Tall : Injective<Linear<70, 135>, Orthogonal<135>> {};

}  // namespace

TEST_CASE("reflections in panels give the matrices, the inverse and the gradients of single ones") {
  Model<Tall, double> model{Seed{1}};
  perturb(model, 0.1);
  const Matrix raw = model.block("0.triangles");
  Matrix lower = raw.triangularView<Eigen::StrictlyLower>();
  Matrix upper = raw.triangularView<Eigen::StrictlyUpper>();
  lower /= std::sqrt(70);
  upper /= std::sqrt(70);
  lower.diagonal().setOnes();
  upper.diagonal() = (raw.diagonal().array() / (1 + raw.diagonal().array().abs() / 7)).exp();
  Matrix stacked(135, 70);
  stacked << lower.lazyProduct(upper), model.block("0.tail");
  CHECK(largest_gap(model.matrix("0.W"), reflected(model.block("0.reflectors"), stacked)) < 1e-13);
  CHECK(largest_gap(model.matrix("1.Q"),
                    reflected(model.block("1.reflectors"), -Matrix::Identity(135, 135))) < 1e-13);

  const Matrix x = normal(3, 70);
  CHECK(largest_gap(model.inverse(model(x)), x) < 1e-12);
  LawReport report;
  detail::laws::test_gradients(model, x, Matrix(), report);
  for (const LawResult& law : report.laws) CHECK_MESSAGE(law.error <= law.tolerance, law.name);
}

// P is the pseudo-inverse if P A = I and A P is symmetric.
TEST_CASE("least squares by panels gives the pseudo-inverse, whatever the columns' scales") {
  for (const auto& [m, n] : {std::pair{1, 1}, {5, 3}, {64, 64}, {65, 65}, {140, 130}}) {
    CAPTURE(n);
    const Eigen::VectorXd scales = (5 * normal(n, 1, 1)).array().exp();
    const Matrix unit = normal(m, n);
    const Matrix a = unit * scales.asDiagonal();
    Matrix p(n, m);
    detail::by_qr<double>({a.data(), n}, m, n, {p.data(), 1, m});
    p = scales.asDiagonal() * p;
    CHECK(largest_gap(p.lazyProduct(unit), Matrix::Identity(n, n)) < 1e-11);
    const Matrix projection = unit.lazyProduct(p);
    CHECK(largest_gap(projection, projection.transpose()) < 1e-11);
  }
}
