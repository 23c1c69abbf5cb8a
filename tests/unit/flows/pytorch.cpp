#include <fstream>
#include <functional>
#include <leftinv/io/npy.hpp>
#include <leftinv/pytorch.hpp>
#include <string>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using detail::StoredTensor;
using detail::TensorFile;
using std::filesystem::path;
using testing::difference;

using Hidden = Mlp<16, 24>;
template <int N, class Split>
using Nvp = Coupling<N, ZukoAffine<>, Hidden, Split>;
template <class TheLaw, class Order = FirstToLast>
using Masked = Autoregressive<4, TheLaw, Hidden, Order>;
template <int Kept>
using Drawn = Chain<Permute<>, Coupling<5, ZukoSpline<8>, Hidden, KeepFirst<Kept>>>;
template <class Split>
using Simple = Coupling<5, NflowsAffine, ResNet<16, 2>, Split>;
template <class TheLaw>
using AllInOne = Chain<Permute<>, ActNorm, Coupling<5, TheLaw, Mlp<12>, KeepFirst<3>>>;

struct RealNvp : Bijective<Repeat<2, Nvp<6, KeepOdd>, Nvp<6, KeepEven>>> {};
struct GivenNvp : Bijective<Context<3>, Nvp<5, KeepEven>, Nvp<5, KeepOdd>, Nvp<5, KeepEven>> {};
struct Maf
    : Bijective<Masked<ZukoAffine<>>, Masked<ZukoAffine<>, LastToFirst>, Masked<ZukoAffine<>>> {};
struct Nsf : Bijective<Context<2>, Masked<ZukoSpline<8>>, Masked<ZukoSpline<8>, LastToFirst>,
                       Masked<ZukoSpline<8>>> {};
struct Splines : Bijective<Context<2>, Drawn<3>, Drawn<2>, Drawn<3>, Permute<>> {};
struct Nflows : Bijective<Repeat<2, Simple<KeepOdd>, Simple<KeepEven>>> {};
struct Freia : Bijective<Context<2>, Repeat<3, AllInOne<FreiaAffine<2>>>> {};
struct SoftFreia
    : Bijective<
          Repeat<2, Orthogonal<4>, ActNorm, Coupling<4, FreiaAffine<1.5>, Mlp<12>, KeepFirst<2>>>> {
};

using Gated =
    Wiring<wiring::Dense<8>,
           wiring::Skip<ReLU, wiring::Dense<8>, ReLU, wiring::Dense<8>, wiring::GateByContext>,
           wiring::Skip<ReLU, wiring::Dense<8>, ReLU, wiring::Dense<8>, wiring::GateByContext>>;
template <class Split>
using SbiStep = Chain<Permute<>, Linear<3, 3>, Coupling<3, NflowsSpline<4>, Gated, Split>>;
struct Sbi : Bijective<Context<4, Chain<Linear<4, 7>, ReLU, Linear<7, 7>, ReLU, Linear<7, 3>>>,
                       SbiStep<KeepEven>, SbiStep<KeepOdd>, ActNorm> {};

// tests/python/peers/record.py writes the imported files, so none moves with LEFTINV_KEYS.
path own_key(const path& name) { return path(LEFTINV_SOURCE_DIR) / "tests/keys" / name; }
path imported(const path& key) { return own_key("imported") / key.filename() += ".safetensors"; }

Batch<double> array_in(const path& folder, const std::string& name) {
  const path file = folder / (name + ".npy");
  if (!exists(file)) return {};
  const NpyArray<double> array = read_npy<double>(file);
  return Eigen::Map<const Batch<double>>(array.values.data(), 64, std::ssize(array.values) / 64);
}

// A tolerance of 0 stands for ten times the peer's own error in float, and at least 1e-5.
void compare(const path& folder, const std::string& name, const Batch<double>& found,
             double tolerance) {
  const Batch<double> wanted = array_in(folder, name);
  std::string meta;
  std::getline(std::ifstream(folder / "meta.json"), meta, '\0');
  const auto allowed = [&](const char* rows) {
    const std::size_t at = meta.find(':', meta.find(rows, meta.find('"' + name + '"')));
    return tolerance > 0 ? tolerance : std::max(1e-5, 10 * std::stod(meta.substr(at + 1)));
  };
  INFO(folder.string(), " ", name);
  CHECK(difference(found.topRows(56), wanted.topRows(56)) <= allowed("rows_0_55"));
  CHECK(difference(found.bottomRows(8), wanted.bottomRows(8)) <= allowed("rows_56_63"));
}

template <class F, class T>
void check_answers(const Model<F, T>& model, const path& folder, double tolerance) {
  using testing::widened;
  const auto input = [&](const char* name) -> Batch<T> { return array_in(folder, name).cast<T>(); };
  const Batch<T> context = input("context");
  const auto flow = testing::laws::at_context(model, context);
  const auto [z, log_det] = flow.inverse_with_log_det(input("x"));
  compare(folder, "z", widened(z), tolerance);
  compare(folder, "logdet", widened(log_det), tolerance);
  compare(folder, "log_prob", widened(flow.log_prob(input("x"))), tolerance);
  compare(folder, "inv_x", widened(flow(input("inv_z"))), tolerance);
}

template <class F>
void check_key(const char* key) {
  check_answers(load_pytorch<F, double>(imported(key)), own_key(key), 1e-9);
  check_answers(load_pytorch<F>(imported(key)), own_key(key), 0);
}

// An imported file after a change.
struct Edited : testing::Scratch {
  Edited(const char* key, const std::function<void(TensorFile&)>& edit) {
    TensorFile contents = detail::read_safetensors(imported(key));
    edit(contents);
    detail::write_safetensors(file(), contents);
  }
  [[nodiscard]] std::filesystem::path file() const { return path("model.safetensors"); }
};

constexpr const char* maf_key = "pytorch/zuko_maf_f4";
constexpr const char* freia_key = "pytorch_extra/freia_hard";

TEST_CASE("zuko's and nflows' flows give their answers in both directions") {
  check_key<RealNvp>("pytorch/zuko_realnvp_f6");
  check_key<GivenNvp>("pytorch/zuko_realnvp_f5_c3");
  check_key<Maf>(maf_key);
  check_key<Nsf>("pytorch/zuko_nsf_f4_c2");
  check_key<Splines>("pytorch/zuko_spline_coupling_f5_c2");
  check_key<Nflows>("pytorch/nflows_realnvp_f5");
}

TEST_CASE("FrEIA's blocks give their answers") {
  check_key<Freia>(freia_key);
  // A soft permutation was rounded to float, so it is orthogonal only to that precision.
  const path soft = own_key("pytorch_extra/freia_soft");
  check_answers(load_pytorch<SoftFreia, double>(imported(soft)), soft, 2e-6);
}

TEST_CASE("drawn orders with ties, and additive couplings, give their answers") {
  using Tied = Autoregressive<5, ZukoAffine<>, Mlp<7>, Ranks<0, 0, 1, 1, 2>>;
  using Reordered = Bijective<Context<1>, Repeat<2, Permute<>, Tied>, Permute<>>;
  const path drawn = own_key("pytorch_extra/zuko_drawn_orders");
  check_answers(load_pytorch<Reordered, double>(imported(drawn)), drawn, 1e-9);
  using Nice = Bijective<Coupling<3, NflowsAdditive, ResNet<8, 1>, KeepOdd>,
                         Coupling<3, NflowsAdditive, ResNet<8, 1>, KeepEven>>;
  const path additive = own_key("pytorch_extra/nflows_additive");
  check_answers(load_pytorch<Nice, double>(imported(additive)), additive, 1e-9);
}

TEST_CASE("sbi's spline flow keeps its digits in float, with data and contexts far from 0") {
  const detail::ImportedFile file(imported("sbi_nsf_embedded"));
  const auto flow = load_pytorch<Sbi>(file.place());
  const Batch<float> x = file.probes("x", 3).cast<float>();
  const Batch<float> context = file.probes("context", 4).cast<float>();
  const Model<Sbi, double> exact = load_pytorch<Sbi, double>(file.place());
  CHECK(difference(testing::widened(flow.given(context).log_prob(x)),
                   exact.given(testing::widened(context)).log_prob(testing::widened(x))) < 2e-3);
}

TEST_CASE("a fit goes on from an imported flow in the units of its context") {
  auto flow = load_pytorch<Freia, double>(imported(freia_key));
  const Batch<double> y = testing::normal(20, 5);
  const Batch<double> context = 2 + 3 * testing::normal(20, 2).array();
  const Batch<double> before = flow.given(context).log_prob(y);
  fit(flow, Dataset(y).given(context), Likelihood{},
      {.steps = 1, .learning_rate = 0, .progress = false});
  CHECK(testing::difference(flow.given(context).log_prob(y), before) == 0);
}

TEST_CASE("another type is refused with the one that fits") {
  CHECK_ERROR(load_pytorch<Maf>(imported("zuko_realnvp_f6")), "found '0.0 Coupling<6, ZukoAffine");
  CHECK_ERROR(load_pytorch<Maf>(imported("zuko_nsf_f4_c2")),
              "The file holds\nstruct Flow : Bijective<\n    Context<2>,\n");
}

TEST_CASE("a model that no longer gives PyTorch's answers is refused") {
  const auto moved = [](const char* name, double by) {
    return Edited(maf_key, [&](TensorFile& file) {
      StoredTensor& tensor = file.tensors.at(name);
      std::vector<double> numbers = tensor.values<double>();
      numbers.back() += by;
      tensor = StoredTensor::of<double>(numbers, tensor.shape);
    });
  };
  CHECK_NOTHROW(load_pytorch<Maf>(moved("0.2.bias", 0).file()));
  CHECK_ERROR(load_pytorch<Maf>(moved("probes.latent", 0.1).file()), "expected PyTorch's latent");
  CHECK_ERROR(load_pytorch<Maf>(moved("probes.log_prob", INFINITY).file()), "PyTorch's log_prob");
  CHECK_ERROR(load_pytorch<Maf>(moved("0.2.bias", 0.01).file()), "expected PyTorch's log_prob");
  CHECK_ERROR(load_pytorch<Maf>(moved("0.2.bias", NAN).file()), "expected a finite number");
  const Edited short_of_one(maf_key, [](TensorFile& file) { file.tensors.erase("probes.x"); });
  CHECK_ERROR(load_pytorch<Maf>(short_of_one.file()), "expected the tensor probes.x");
}

TEST_CASE("other files are refused with what to do") {
  const path state_dict = own_key(maf_key) / "model.safetensors";
  CHECK_ERROR(load_pytorch<Maf>(state_dict), "safetensors.torch.load_model(flow, ");
  CHECK_ERROR(inspect_pytorch(state_dict), "leftinv.from_torch(flow, x, context=c).save(");
  const testing::Scratch scratch;
  std::ofstream(scratch.path("flow.pt")) << "PK\3\4 and the rest of an archive";
  CHECK_ERROR(load_pytorch<Maf>(scratch.path("flow.pt")), "flow.load_state_dict(torch.load(");
  save(Model<Maf>{}, scratch.path("plain"));
  CHECK_ERROR(load_pytorch<Maf>(scratch.path("plain")), "Open it with load<F>");
}

TEST_CASE("inspect_pytorch declares the type") {
  CHECK(inspect_pytorch(imported("zuko_realnvp_f6")) ==
        "struct Flow : Bijective<\n    Repeat<2, Coupling<6, ZukoAffine<>, Mlp<16, 24>, KeepOdd>, "
        "Coupling<6, ZukoAffine<>, Mlp<16, 24>, KeepEven>>> {};\n");
}

}  // namespace
