// A network's emitted C as a CUDA program that checks itself against the model's answers. It needs
// only tests/cuda/compare.cuh, so it can go to a machine that has a GPU and nothing else.
#pragma once

#include <filesystem>
#include <fstream>
#include <leftinv/emit/c_text.hpp>
#include <string>

#include "support/numbers.hpp"

namespace leftinv::testing {

template <class T>
void write_cuda_program(const AnyModel<T>& model, const Batch<T>& x, const Batch<T>& context,
                        const std::filesystem::path& path) {
  const std::string header = emit_c(model, "net");
  const bool is_given = context.cols() > 0;
  const AnyModel<T> net = is_given ? model.given(context) : model;
  const auto rows = [](const Batch<T>& numbers) {
    std::string text = "{";
    for (Eigen::Index i = 0; i < numbers.size(); ++i)
      text += detail::CText(sizeof(T) == 4).number(numbers.data()[i]) + ",";
    return text + "}";
  };

  std::ofstream out(path);
  out << "#define NET_API\n"
      << header << "using Real = " << (sizeof(T) == 4 ? "float" : "double")
      << ";\nconstexpr int rows = " << x.rows() << ";\n#include \"compare.cuh\"\n"
      << "int main() {\nComparison all(" << rows(context) << ");\n";
  const auto has = [&](const std::string& name) {
    return header.find("net_" + name + "_using(") != std::string::npos;
  };
  const auto compare = [&](const std::string& name, const char* start, const std::string& end,
                           const Batch<T>& in, const Batch<T>& expected) {
    out << "all.compare(\"" << name << "\", " << rows(in) << ", " << rows(expected)
        << ",\n[] __device__ (Row at) { " << start << "net_" << name << "_using(at.w, at.in, "
        << (is_given ? "at.context, " : "") << end << "at.scratch); });\n";
  };
  const Batch<T> y = net(x);
  compare("forward", "", "at.out, ", x, y);
  if (has("inverse")) compare("inverse", "", "at.out, ", y, net.inverse(y));
  if (has("log_det")) compare("log_det", "*at.out = ", "", x, net.log_det(x));
  if (has("log_prob")) compare("log_prob", "*at.out = ", "", y, net.log_prob(y));
  if (has("score")) {
    const Gradient<T> slopes = score(net)(y);
    Batch<T> both(y.rows(), y.cols() + context.cols());
    both.leftCols(y.cols()) = slopes.inputs;
    if (is_given) both.rightCols(context.cols()) = slopes.context;
    compare("score", "", is_given ? "at.out, at.out + NET_OUTPUTS, " : "at.out, ", y, both);
  }
  out << "return all.failures;\n}\n";
}

// NAME.double.cu and NAME.float.cu.
inline void write_cuda_programs(const AnyModel<double>& model, const Batch<double>& x,
                                const std::string& name) {
  const Batch<double> context = normal(x.rows(), model.context_size(), 4);
  write_cuda_program(model, x, context, name + ".double.cu");
  save(model, name);
  write_cuda_program<float>(load_any<float>(name), x.cast<float>(), context.cast<float>(),
                            name + ".float.cu");
  std::filesystem::remove(name);
}

}  // namespace leftinv::testing
