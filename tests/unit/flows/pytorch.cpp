#include <bit>
#include <fstream>
#include <functional>
#include <leftinv/io/npy.hpp>
#include <leftinv/pytorch.hpp>
#include <string>

#include "support/keys.hpp"
#include "support/laws.hpp"

namespace {

using namespace leftinv;
using detail::StoredTensor;
using detail::TensorFile;
using std::filesystem::path;
using testing::difference;
using testing::key_path;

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
    : Bijective<Repeat<2, Orthogonal<4>, ActNorm, Coupling<4, FreiaAffine<1.5>, Mlp<12>>>> {};

// These do not move with LEFTINV_KEYS.
path own_key(const char* name) { return path(LEFTINV_SOURCE_DIR) / "tests/keys" / name; }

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
void check_key(const path& folder) {
  check_answers(load_pytorch<F, double>(folder / "model.safetensors"), folder, 1e-9);
  check_answers(load_pytorch<F>(folder / "model.safetensors"), folder, 0);
}

// A key's model after a change.
struct Edited : testing::Scratch {
  Edited(const char* key, const std::function<void(TensorFile&)>& edit) {
    TensorFile contents = detail::read_safetensors(own_key(key) / "model.safetensors");
    edit(contents);
    detail::write_safetensors(file(), contents);
  }
  [[nodiscard]] std::filesystem::path file() const { return path("model.safetensors"); }
};

void change(StoredTensor& tensor, const std::function<void(std::vector<double>&)>& edit) {
  std::vector<double> numbers = tensor.values<double>();
  edit(numbers);
  tensor = StoredTensor::of<double>(numbers, tensor.shape);
}

std::string suggested(const char* key) {
  std::string text = inspect_pytorch(own_key(key) / "model.safetensors");
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

constexpr const char* nvp_key = "pytorch/zuko_realnvp_f6";
constexpr const char* maf_key = "pytorch/zuko_maf_f4";
constexpr const char* freia_key = "pytorch_extra/freia_hard";

TEST_SUITE("keys") {
  TEST_CASE("zuko's and nflows' flows give their answers in both directions") {
    check_key<RealNvp>(key_path(nvp_key));
    check_key<GivenNvp>(key_path("pytorch/zuko_realnvp_f5_c3"));
    check_key<Maf>(key_path(maf_key));
    check_key<Nsf>(key_path("pytorch/zuko_nsf_f4_c2"));
    check_key<Splines>(key_path("pytorch/zuko_spline_coupling_f5_c2"));
    check_key<Nflows>(key_path("pytorch/nflows_realnvp_f5"));
  }
}

TEST_CASE("FrEIA's blocks give their answers") {
  check_key<Freia>(own_key(freia_key));
  // A soft permutation was rounded to float, so it is orthogonal only to that precision.
  const path soft = own_key("pytorch_extra/freia_soft");
  check_answers(load_pytorch<SoftFreia, double>(soft / "model.safetensors",
                                                {.freia_scale = FreiaScale::sigmoid}),
                soft, 2e-6);
}

TEST_CASE("a fit goes on from an imported flow in the units of its context") {
  auto flow = load_pytorch<Freia, double>(own_key(freia_key) / "model.safetensors");
  const Batch<double> y = testing::normal(20, 5);
  const Batch<double> context = 2 + 3 * testing::normal(20, 2).array();
  const Batch<double> before = flow.given(context).log_prob(y);
  fit(flow, Dataset(y).given(context), Likelihood{},
      {.steps = 1, .learning_rate = 0, .progress = false});
  CHECK(testing::difference(flow.given(context).log_prob(y), before) == 0);
}

TEST_CASE("the same FrEIA model in the later layout, with exponential scales") {
  const Edited later(freia_key, [](TensorFile& file) {
    for (auto& [name, tensor] : file.tensors) {
      if (name.ends_with("w_perm")) {
        const std::vector<double> w = tensor.values<double>();
        std::vector<double> indices(5);
        for (int i = 0; i < 25; ++i) indices[i / 5] += w[i] * (i % 5);
        tensor = StoredTensor::of<double>(indices, {5});
      } else if (name.ends_with("global_scale")) {
        change(tensor, [](auto& raw) {
          for (double& v : raw) v = std::log(0.2 * std::log1p(std::exp(v / 2)));
        });
      } else if (name.find("subnet.2.") != std::string::npos) {
        change(tensor, [](auto& w) {
          for (std::size_t i = 0; i < w.size() / 2; ++i) w[i] *= 2;
        });
      }
    }
  });
  using Later = Bijective<Context<2>, Repeat<3, AllInOne<FreiaDividedAffine<2>>>>;
  check_answers(load_pytorch<Later, double>(later.file(), {.freia_scale = FreiaScale::exp}),
                own_key(freia_key), 1e-9);
  CHECK_ERROR(load_pytorch<Freia>(later.file()), "expected FreiaDividedAffine");
}

TEST_CASE("drawn orders with ties, and additive couplings, give their answers") {
  using Tied = Autoregressive<5, ZukoAffine<>, Mlp<7>, Ranks<0, 0, 1, 1, 2>>;
  const path drawn = own_key("pytorch_extra/zuko_drawn_orders");
  check_answers(load_pytorch<Bijective<Context<1>, Repeat<2, Permute<>, Tied>, Permute<>>, double>(
                    drawn / "model.safetensors"),
                drawn, 1e-9);
  using Nice = Bijective<Coupling<3, NflowsAdditive, ResNet<8, 1>, KeepOdd>,
                         Coupling<3, NflowsAdditive, ResNet<8, 1>, KeepEven>>;
  const path additive = own_key("pytorch_extra/nflows_additive");
  check_answers(load_pytorch<Nice, double>(additive / "model.safetensors"), additive, 1e-9);
}

TEST_CASE("weights of 16 bits load as the numbers that they stand for") {
  for (const bool brain : {false, true}) {
    const auto rounded = [&](bool widened) {
      return [=](TensorFile& file) {
        for (auto& [name, tensor] : file.tensors) {
          if (tensor.dtype != "F32") continue;
          std::string bytes;
          change(tensor, [&](auto& numbers) {
            for (double& v : numbers) {
              const Eigen::half half(static_cast<float>(v));
              const Eigen::bfloat16 top(static_cast<float>(v));
              v = brain ? static_cast<float>(top) : static_cast<float>(half);
              detail::append_little_endian(
                  bytes, brain ? top.value : Eigen::numext::bit_cast<std::uint16_t>(half), 2);
            }
          });
          if (!widened) tensor = {brain ? "BF16" : "F16", tensor.shape, bytes};
        }
      };
    };
    const auto narrow = load_pytorch<RealNvp>(Edited(nvp_key, rounded(false)).file());
    const auto wide = load_pytorch<RealNvp>(Edited(nvp_key, rounded(true)).file());
    CHECK(std::ranges::equal(narrow.parameters(), wide.parameters()));
  }
}

TEST_CASE("a base with a mean and a scale becomes an ActNorm") {
  const Edited moved(nvp_key, [](TensorFile& file) {
    change(file.tensors["base.loc"], [](auto& loc) { loc[1] = 3; });
    change(file.tensors["base.scale"], [](auto& scale) { scale[1] = 2; });
  });
  CHECK_ERROR(load_pytorch<RealNvp>(moved.file()), "found those of an ActNorm");
  Batch<double> u = array_in(own_key(nvp_key), "z");
  u.col(1) = (u.col(1).array() - 3) / 2;
  const auto flow = load_pytorch<Bijective<ActNorm, RealNvp>, double>(moved.file());
  CHECK(difference(flow.inverse(array_in(own_key(nvp_key), "x")), u) < 1e-9);
}

TEST_CASE("a flow inside a larger module is found by its prefix") {
  const Edited nested(nvp_key, [](TensorFile& file) {
    TensorFile outer;
    for (const auto& [name, tensor] : file.tensors) outer.tensors["model.flow." + name] = tensor;
    outer.tensors["model.encoder.bias"] = file.tensors["base.loc"];
    file = outer;
  });
  CHECK_ERROR(inspect_pytorch(nested.file()), "found one under the prefix \"model.flow.\"");
  check_answers(load_pytorch<RealNvp, double>(nested.file(), {.prefix = "model.flow"}),
                own_key(nvp_key), 1e-9);
}

TEST_CASE("a type that does not fit the file is refused") {
  // Only the checks are compiled, and no model.
  const auto load_as = []<class... Layers>(Chain<Layers...> chain, const char* key) {
    detail::pytorch::StateDict file(own_key(key) / "model.safetensors", "");
    using F = decltype(chain);
    const detail::Outline outline = detail::make_outline<F>();
    detail::pytorch::Transfer(file, outline, detail::pytorch::slots_of(detail::Leaves<F>{}), {})
        .run();
  };
  using Odd = Nvp<6, KeepOdd>;
  CHECK_ERROR(
      load_as(Chain<Coupling<6, ZukoAffine<>, Mlp<16, 32>, KeepOdd>>{}, nvp_key),
      "\"transform.transforms.3.hyper.2.weight\": expected the shape (32, 16), found (24, 16)");
  CHECK_ERROR(load_as(Chain<Context<3>, Odd>{}, nvp_key),
              "expected the shape (16, 6), found (16, 3)");
  CHECK_ERROR(load_as(Chain<Odd>{}, "pytorch/zuko_realnvp_f5_c3"),
              "2.mask\": expected the shape (6,), found (5,)");
  CHECK_ERROR(load_as(Chain<Odd, Odd>{}, nvp_key), "found Mask<1, 0, 1, 0, 1, 0>");
  CHECK_ERROR(load_as(Chain<Odd>{}, nvp_key), "2.mask\": expected no further block");
  CHECK_ERROR(load_as(Chain<RealNvp, Odd>{}, nvp_key), "found no further block");
  CHECK_ERROR(load_as(Chain<Odd>{}, maf_key), "found those of an Autoregressive");
  CHECK_ERROR(load_as(Chain<Masked<ZukoAffine<>, LastToFirst>>{}, maf_key),
              "found Ranks<0, 1, 2, 3>");
  CHECK_ERROR(load_as(Chain<Coupling<6, Affine, Hidden, KeepOdd>>{}, nvp_key),
              "expected ZukoAffine or ZukoSpline");
  CHECK_ERROR(load_as(Chain<Coupling<6, ZukoAffine<>, Mlp<16>, KeepOdd>>{}, nvp_key),
              "found an Mlp with the hidden widths (16, 24)");
  CHECK_ERROR(load_as(Chain<Context<2>, Drawn<3>, Drawn<2>, Drawn<3>>{},
                      "pytorch/zuko_spline_coupling_f5_c2"),
              "expected the type to end in a Permute<>");
}

TEST_CASE("a file that is not such a flow is refused") {
  const std::string first = "transform.transforms.0.hyper.0.";
  const auto with = [](const char* key, const std::string& name, double number) {
    return Edited(key, [&](TensorFile& file) {
      change(file.tensors[name], [&](auto& numbers) { numbers[1] = number; });
    });
  };
  CHECK_ERROR(load_pytorch<Maf>(with(maf_key, first + "mask", 1).file()), "unit 0 reads input 1");
  CHECK_ERROR(load_pytorch<Maf>(with(maf_key, first + "bias", NAN).file()), "expected finite");
  CHECK_ERROR(load_pytorch<Maf>(with(maf_key, first + "bias", 1e300).file()), "expected a finite");
  CHECK_ERROR(
      load_pytorch<SoftFreia>(with("pytorch_extra/freia_soft", "module_list.0.w_perm", 2).file()),
      "expected an orthogonal matrix");
  const Edited fewer(maf_key, [&](TensorFile& file) { file.tensors.erase(first + "bias"); });
  CHECK_ERROR(inspect_pytorch(fewer.file()), "hyper.0.bias\", found none");
  const Edited more(maf_key,
                    [](TensorFile& file) { file.tensors["gain"] = file.tensors["base.loc"]; });
  CHECK_ERROR(inspect_pytorch(more.file()), "only the tensors of a zuko flow, found \"gain\"");
  const Edited none(maf_key, [](TensorFile& file) { file.tensors.clear(); });
  CHECK_ERROR(inspect_pytorch(none.file()), "found no tensor");
  std::ofstream(none.path("flow.pt")) << "PK\3\4 and the rest of an archive";
  CHECK_ERROR(load_pytorch<Maf>(none.path("flow.pt")), "safetensors.torch.save_file(");
}

TEST_CASE("inspect_pytorch spells the types that are loaded above") {
  const auto has = [](const char* key, const char* text) {
    CHECK_MESSAGE(suggested(key).find(text) != std::string::npos, suggested(key));
  };
  has(nvp_key,
      "Bijective<Repeat<2,Coupling<6,ZukoAffine<>,Mlp<16,24>,KeepOdd>,"
      "Coupling<6,ZukoAffine<>,Mlp<16,24>,KeepEven>>>{};");
  has("pytorch/zuko_nsf_f4_c2",
      "<Context<2>,Autoregressive<4,ZukoSpline<8>,Mlp<16,24>,FirstToLast>,");
  has("pytorch/zuko_spline_coupling_f5_c2",
      "Permute<>,Coupling<5,ZukoSpline<8>,Mlp<16,24>,KeepFirst<3>>,Permute<>>{};");
  has("pytorch/nflows_realnvp_f5", "<Repeat<2,Coupling<5,NflowsAffine,ResNet<16,2>,KeepOdd>,");
  has("pytorch_extra/zuko_drawn_orders", "Mlp<7>,Ranks<0,0,1,1,2>>>,Permute<>>{};");
  has(freia_key,
      "<Context<2>,Repeat<3,Permute<>,ActNorm,Coupling<5,FreiaAffine<2>,Mlp<12>,KeepFirst<3>>>>");
  has("pytorch_extra/freia_soft", "Repeat<2,Orthogonal<4>,ActNorm,");
  has(freia_key, "affine_clamping");
}

}  // namespace
