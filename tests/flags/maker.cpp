// The file that makes a model. It is built for this processor.
#include <leftinv/leftinv.hpp>

using namespace leftinv;

struct Flow : Bijective<Context<1>, Coupling<2, Affine, Mlp<8>>, Linear<2, 2>> {};

AnyModel<float> make_flow() {
  save(Model<Flow>{Seed{1}}, "flow.safetensors");
  return load<Flow>("flow.safetensors");
}
