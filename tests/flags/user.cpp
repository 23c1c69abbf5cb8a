// The file that uses the model. It is built for any processor, where Eigen allocates differently.
#include <cstdio>
#include <leftinv/any_model.hpp>

leftinv::AnyModel<float> make_flow();

int main() {
  using Rows = leftinv::Batch<float>;
  const leftinv::AnyModel<float> any = make_flow();
  for (int count = 1; count < 100; count += 7) {
    const auto flow = any.given(Rows::Ones(count, 1));
    const Rows y = flow.sample(count, leftinv::Seed{count});
    const auto checked = flow.checked_inverse(y);
    const Rows x = flow.inverse(y);
    // A new flow is a rotation of the standard normal.
    const Eigen::VectorXf expected = -y.rowwise().squaredNorm().array() / 2 - 1.8378771F;
    if (!checked.ok() || !flow(x).isApprox(y, 1e-5F) || !flow.log_det(x).isZero(1e-5F) ||
        !flow.log_prob(y).isApprox(expected, 1e-5F)) {
      std::printf("wrong answers for %d rows\n", count);
      return 1;
    }
  }
}
