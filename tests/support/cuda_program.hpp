// Networks' emitted kernels as a CUDA program that checks itself against the models' answers. It
// needs only tests/cuda/compare.cuh, so it can go to a machine that has a GPU and nothing else.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <leftinv/emit/c_text.hpp>
#include <string>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace leftinv::testing {

struct CudaCheck {
  std::string name;
  std::string header;
  std::string function;  // check_NAME(), which returns the count of failures
};

// x has the four samples that compare.cuh expects.
template <class T>
CudaCheck cuda_check(const AnyModel<T>& model, const Batch<T>& x, const std::string& name,
                     const std::string& title) {
  const std::string header = emit_c(model, name);
  const Batch<T> context = normal(x.rows(), model.context_size(), 4).template cast<T>();
  const bool is_given = context.cols() > 0;
  const AnyModel<T> net = is_given ? model.given(context) : model;

  detail::CText c(sizeof(T) == sizeof(float), name);
  int arrays = 0;
  const auto samples = [&](const Batch<T>& rows) -> std::string {
    if (rows.size() == 0) return "{}";
    std::vector<std::string> texts;
    for (Eigen::Index i = 0; i < rows.size(); ++i) texts.push_back(c.number(rows.data()[i]));
    const std::string array = "numbers" + std::to_string(arrays++);
    c.array("static const Real " + array + "[]", texts);
    return "{" + array + ", " + std::to_string(rows.cols()) + "}";
  };
  const auto has = [&](const std::string& function) {
    return header.find(name + "_" + function + "_kernel(") != std::string::npos;
  };
  const auto compare = [&](const std::string& function, const std::string& in,
                           const std::vector<std::string>& expected) {
    std::string outputs;
    std::string all;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      outputs += "at.out[" + std::to_string(i) + "], ";
      all += expected[i] + ", ";
    }
    c.line("all.compare({\"", function, "\", [](const Launch<Real>& at) { launch(&", name, "_",
           function, "_kernel<>, at.grid, at.block, at.w, at.rows, at.in, ",
           is_given ? "at.context, " : "", outputs, "at.s); }, ", c.macro(),
           function == "score" ? "_SCORE" : "", "_SCRATCH, ", in, ", {", all, "}});");
  };

  c.open("int check_", name, "()");
  c.line("using Real = ", c.real(), ";");
  const std::string contexts = samples(context);
  c.line("Comparison<Real> all{\"", title, "\", {", name, "_weights, ", c.macro(), "_WEIGHTS}, ",
         contexts, "};");
  const Batch<T> y = net(x);
  const std::string xs = samples(x);
  const std::string ys = samples(y);
  compare("forward", xs, {ys});
  const std::string back = has("inverse") ? samples(net.inverse(y)) : "";
  if (has("inverse")) compare("inverse", ys, {back});
  if (has("log_det")) {
    const std::string log_dets = samples(net.log_det(x));
    compare("log_det", xs, {log_dets});
    compare("forward_with_log_det", xs, {ys, log_dets});
    compare("inverse_with_log_det", ys, {back, samples(net.inverse_with_log_det(y).log_det)});
  }
  const std::string densities = has("log_prob") ? samples(net.log_prob(y)) : "";
  if (has("log_prob")) compare("log_prob", ys, {densities});
  if (has("score")) {
    const Gradient<T> slopes = score(net)(y);
    std::vector expected{samples(slopes.inputs)};
    if (is_given) expected.push_back(samples(slopes.context));
    expected.push_back(densities);
    compare("score", ys, expected);
  }
  c.line("return all.failures;");
  c.close();
  return {name, header, c.text()};
}

// The headers go beside the program.
inline void write_cuda_program(const std::vector<CudaCheck>& checks,
                               const std::filesystem::path& path) {
  std::ofstream out(path);
  out << "#include \"compare.cuh\"\n";
  for (const CudaCheck& check : checks) {
    const std::string header = path.stem().string() + "." + check.name + ".h";
    std::ofstream(path.parent_path() / header) << check.header;
    out << "#include \"" << header << "\"\n" << check.function;
  }
  out << "int main() {\n  int failures = 0;\n";
  for (const CudaCheck& check : checks) out << "  failures += check_" << check.name << "();\n";
  out << "  return failures > 0;\n}\n";
}

// TITLE.double.cu and TITLE.float.cu.
inline void write_cuda_programs(const AnyModel<double>& model, const Batch<double>& x,
                                const std::filesystem::path& folder, const std::string& title) {
  std::filesystem::create_directories(folder);
  write_cuda_program({cuda_check(model, x, "net", title + ".double")},
                     folder / (title + ".double.cu"));
  const Scratch scratch;
  save(model, scratch.path("model"));
  const auto in_float = load_any<float>(scratch.path("model"));
  write_cuda_program({cuda_check<float>(in_float, x.cast<float>(), "net", title + ".float")},
                     folder / (title + ".float.cu"));
}

// Compiles the program of these checks. `then` ends the shell command.
inline bool passes_as_cuda(const std::vector<CudaCheck>& checks, const std::string& compiler,
                           const std::string& then = {}) {
  const Scratch scratch;
  write_cuda_program(checks, scratch.path("all.cu"));
  const std::string command = "cd '" + scratch.path().string() + "' && " + compiler +
                              " -I'" LEFTINV_SOURCE_DIR "/tests/cuda' all.cu " + then;
  return std::system(command.c_str()) == 0;
}

inline bool passes_on_host_threads(const std::vector<CudaCheck>& checks) {
  return passes_as_cuda(
      checks,
      LEFTINV_CLANG
      " -std=c++17 -Wall -Wextra -pedantic -Werror -include host_threads.hpp "
      "-x c++",
      "-pthread -lstdc++ -lm -o all && { ./all > log || { grep -v ^ok log; false; }; }");
}

}  // namespace leftinv::testing
