// Compiles an emitted header named "net" into a C program, and compares what that writes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <fstream>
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

// A batch is run for all its rows, and for the first few at counts around the tile's. Scratch and
// results start as NaN, the scratch is not aligned, and nothing past either may change.
inline constexpr const char* c_caller_helpers = R"(#include <stdio.h>
#include "net.h"
static int has_overrun;
static long rows_at(int turn, long all, long tile) {
  const long counts[] = {all, 1, 2, tile - 1, tile, tile + 1};
  return counts[turn] < all ? counts[turn] : all;
}
static void clear(real *numbers, long size) {
  for (long i = 0; i < size; ++i) numbers[i] = NAN;
}
static void write_one(double number) { fwrite(&number, sizeof number, 1, stdout); }
static void check_clear(const real *numbers, long first, long end) {
  for (long i = first; i < end; ++i) has_overrun |= numbers[i] == numbers[i];
}
static void write_all(const real *numbers, long count, long size) {
  for (long i = 0; i < count; ++i) write_one(numbers[i]);
  check_clear(numbers, count, size);
}
)";
inline constexpr int c_caller_turns = 6;

inline std::string c_caller(const std::string& real, const std::vector<EmittedCall>& calls,
                            const Matrix& context) {
  CText c(false);
  c.line("typedef ", real, " real;\n", c_caller_helpers);
  c.open("int main(void)");
  const auto array = [&](const std::string& name, const Matrix& numbers) {
    std::vector<std::string> texts;
    for (Eigen::Index i = 0; i < numbers.size(); ++i) texts.push_back(c.number(numbers.data()[i]));
    c.array("static const real " + name + "[]", texts);
  };
  if (context.size() > 0) array("context", context);
  for (const EmittedCall& call : calls) {
    const std::string kind = call.function == "score" ? "SCORE_" : "";
    c.open("for (int turn = 0; turn < ", c_caller_turns, "; ++turn)");
    array("in", call.input);
    c.line("const long rows = rows_at(turn, ", call.input.rows(), ", NET_IMPL_TILE_", call.function,
           ");");
    c.line("enum { room = NET_", kind, "SCRATCH };\nstatic real s[1 + room + 64];");
    c.line("clear(s, 1 + room + 64);");
    std::string outputs;
    for (std::size_t i = 0; i < call.expected.size(); ++i) {
      const Eigen::Index size = call.expected[i].size() + 1;
      c.line("static real out", i, "[", size, "];\nclear(out", i, ", ", size, ");");
      outputs += "out" + std::to_string(i) + ", ";
    }
    c.line("net_", call.function, "_batch(rows, in, ", context.size() > 0 ? "context, " : "",
           outputs, "s + 1);");
    c.line("check_clear(s, 0, 1);\ncheck_clear(s, 1 + room, 1 + room + 64);");
    c.line("write_one((double)rows);");
    for (std::size_t i = 0; i < call.expected.size(); ++i) {
      c.line("write_all(out", i, ", rows * ", call.expected[i].cols(), ", ",
             call.expected[i].size() + 1, ");");
    }
    c.close();
  }
  c.line("return has_overrun;");
  c.close();
  return c.text();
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
  const auto next = [&] {
    std::array<char, sizeof(double)> bytes{};
    written.read(bytes.data(), bytes.size());
    return std::bit_cast<double>(bytes);
  };
  double largest = 0;
  for (const EmittedCall& call : calls) {
    for (int turn = 0; turn < c_caller_turns; ++turn) {
      const double rows = next();
      if (!(rows >= 0 && rows <= static_cast<double>(call.input.rows()))) return never;
      for (const Matrix& expected : call.expected) {
        for (Eigen::Index i = 0; i < static_cast<Eigen::Index>(rows) * expected.cols(); ++i)
          largest = std::max(largest, gap(next(), expected.data()[i]));
      }
    }
  }
  return written.good() ? largest : never;
}

}  // namespace leftinv::detail::laws
