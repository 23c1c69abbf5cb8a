// Compiles an emitted header named "net" into a C program, and compares what that writes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/laws/numbers.hpp"
#include "leftinv/laws/scratch.hpp"

namespace leftinv::detail::laws {

struct EmittedCall {
  std::string function;
  Matrix input;
  std::vector<Matrix> expected;  // in each array that it writes
};

inline std::string c_caller(const std::string& real, const std::vector<EmittedCall>& calls,
                            const Matrix& context) {
  std::ostringstream c;
  c.imbue(std::locale::classic());
  c << "#include <stdio.h>\n#include \"net.h\"\nint main(void) {\n";
  const auto array = [&](const char* name, const Matrix& numbers) {
    c << "static const " << real << " " << name << "[] = {";
    for (Eigen::Index i = 0; i < numbers.size(); ++i)
      c << CText(false).number(numbers.data()[i]) << ",";
    c << "};\n";
  };
  if (context.size() > 0) array("context", context);
  for (const EmittedCall& call : calls) {
    c << "{\n";
    array("in", call.input);
    std::string outputs;
    Eigen::Index size = 0;
    for (const Matrix& expected : call.expected) {
      outputs += "out + " + std::to_string(size) + ", ";
      size += expected.size();
    }
    c << "static " << real << " out[" << size << "], s[NET_"
      << (call.function == "score" ? "SCORE_" : "") << "SCRATCH];\nnet_" << call.function
      << "_batch(" << call.input.rows() << ", in, " << (context.size() > 0 ? "context, " : "")
      << outputs << "s);\nfor (int i = 0; i < " << size
      << "; ++i) {\ndouble v = out[i];\nfwrite(&v, sizeof v, 1, stdout);\n}\n}\n";
  }
  return c.str() + "return 0;\n}\n";
}

// The largest difference in any call; infinite if the program does not compile or run.
inline double c_error(const std::string& compiler, const std::string& header,
                      const std::string& real, const std::vector<EmittedCall>& calls,
                      const Matrix& context) {
  const Scratch scratch;
  std::ofstream(scratch.path("net.h")) << header;
  std::ofstream(scratch.path("main.c")) << c_caller(real, calls, context);
  const std::string command =
      "cd '" + scratch.path().string() + "' && " + compiler +
      " -std=c99 -Wall -Wextra -pedantic -Werror main.c -o main -lm && ./main > out";
  if (std::system(command.c_str()) != 0) return never;
  std::ifstream written(scratch.path("out"), std::ios::binary);
  double largest = 0;
  for (const EmittedCall& call : calls) {
    for (const Matrix& expected : call.expected) {
      for (Eigen::Index i = 0; i < expected.size(); ++i) {
        std::array<char, sizeof(double)> bytes{};
        if (!written.read(bytes.data(), bytes.size())) return never;
        largest = std::max(largest, gap(std::bit_cast<double>(bytes), expected.data()[i]));
      }
    }
  }
  return largest;
}

}  // namespace leftinv::detail::laws
