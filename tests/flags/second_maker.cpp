// A second file that makes a model, built for any processor. Its loops have other vectors.
#include <leftinv/leftinv.hpp>

using namespace leftinv;

struct Flow : Bijective<Context<1>, Coupling<2, Affine, Mlp<8>>, Linear<2, 2>> {};

AnyModel<float> make_flow();

int main() {
  const AnyModel<float> theirs = make_flow();
  const Model<Chain<On<Vec<40>>, Tanh>> squash;
  for (const int rows : {1, 3, 200}) {
    const Batch<float> x = Batch<float>::Random(rows, 40);
    const Batch<float> y = x.leftCols(2);
    const Batch<float> context = x.col(2);
    const Eigen::VectorXf ours = Model<Flow>{Seed{1}}.given(context).log_prob(y);
    if (!squash(x).isApprox(x.array().tanh().matrix(), 1e-5F) ||
        !theirs.given(context).log_prob(y).isApprox(ours, 1e-5F))
      return 1;
  }
}
