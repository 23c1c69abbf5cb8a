#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <leftinv/io/safetensors.hpp>
#include <string>

#include "support/scratch.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// Runs Python on `tensors` and `metadata` as the safetensors package reads them, and saves both.
void edit_in_python(const std::filesystem::path& file, const std::string& lines) {
  const std::string script = file.string() + ".py";
  std::ofstream(script) << "import sys, numpy, safetensors, safetensors.numpy as st\n"
                           "tensors = st.load_file(sys.argv[1])\n"
                           "metadata = safetensors.safe_open(sys.argv[1], 'np').metadata()\n"
                        << lines << "\nst.save_file(tensors, sys.argv[1], metadata)\n";
  REQUIRE(std::system((LEFTINV_PYTHON " '" + script + "' '" + file.string() + "'").c_str()) == 0);
}

TEST_CASE("a loaded model gives the same bits, and does not standardise again") {
  const Scratch scratch;
  Model<SmallFlow> flow{Seed{7}};
  const Batch<float> data = 3 * normal<float>(64, 4);
  fit(flow, data, Likelihood{}, {.steps = 2, .threads = 1, .progress = false});
  save(flow, scratch.path("flow"));
  auto loaded = load<SmallFlow>(scratch.path("flow"));
  const Batch<float> shifted = data.array() + 10;
  fit(loaded, shifted, Likelihood{},
      {.steps = 1, .learning_rate = 0, .threads = 1, .progress = false});
  CHECK(difference(loaded.log_prob(shifted), flow.log_prob(shifted)) == 0);
  CHECK(difference(load<SmallFlow, double>(scratch.path("flow"))(data), flow(data)) < 1e-5);
}

TEST_CASE("Python's safetensors reads a model, and what it writes back loads") {
  const Scratch scratch;
  Model<Line> line;
  line.set_block("0.weight", Batch<float>{{2, -3}});
  line.set_block("0.bias", Batch<float>{{1}});
  save(line, scratch.path("line"));
  edit_in_python(scratch.path("line"),
                 "assert metadata == {'format': 'leftinv', 'format_version': '2',\n"
                 "  'architecture': '0 Linear<2, 1>: Vec<2> -> Vec<1>\\n'}\n"
                 "assert tensors['0.weight'].tolist() == [[2, -3]]\n"
                 "tensors['0.bias'] = numpy.array([[5]], numpy.float16)");
  CHECK(load<Line>(scratch.path("line"))(Point<float, 2>{1, 1})[0] == 4);
  CHECK(load_any(scratch.path("line"))(Batch<float>{{1, 1}})(0, 0) == 4);
}

TEST_CASE("a file that does not fit is refused with the reason") {
  const Scratch scratch;
  const auto path = scratch.path("flow");
  const auto refused = [&](const auto& edit) {
    save(Model<SmallFlow>(), path);
    detail::TensorFile file = detail::read_safetensors(path);
    edit(file);
    detail::write_safetensors(path, file);
    return load<SmallFlow>(path);
  };
  const auto with = [](const char* name, const std::vector<float>& numbers) {
    return [=](detail::TensorFile& file) {
      file.tensors[name] = detail::StoredTensor::of<float>(numbers, {numbers.size(), 1});
    };
  };
  CHECK_ERROR(refused(with("0.shift", {0, 0, std::nanf(""), 0})), "0.shift, entry 2");
  CHECK_ERROR(refused(with("0.shift", {0, 0})), "0.shift: expected the shape");
  CHECK_ERROR(refused(with("0.spread", {1, 0, 1, 1})), "expected a positive number, found 0");
  CHECK_ERROR(refused(with("2.order", {0, 1, 1, 3})), "each index once");
  CHECK_ERROR(refused(with("stray", {0})), "found \"stray\"");
  CHECK_ERROR(refused([](auto& file) { file.tensors.erase("0.shift"); }), "the tensor 0.shift");
  CHECK_ERROR(refused([](auto& file) { file.metadata.clear(); }), "a model saved by leftinv");
  CHECK_ERROR(refused([](auto& file) { file.metadata["format_version"] = "3"; }),
              "a newer file needs a newer leftinv");

  save(Model<SmallFlow>(), path);
  CHECK_ERROR(load<Line>(path), "expected '0 Linear<2, 1>: Vec<2> -> Vec<1>', found '0 ActNorm");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  CHECK_ERROR(load<SmallFlow>(path), "truncated");
  CHECK_ERROR(load<SmallFlow>(scratch.path("absent")), "cannot read");
}

TEST_CASE("the same shapes with another activation are another architecture") {
  const Scratch scratch;
  save(Model<Chain<Line, Tanh>>(), scratch.path("net"));
  CHECK_ERROR((load<Chain<Line, Sigmoid>>(scratch.path("net"))), "found '1 Tanh");
}

}  // namespace
