// W x + b as C.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/emit/c_routine.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/builder.hpp"

namespace leftinv::detail {

inline bool is_row_times_matrix(const Call& call) {
  return call.options[0] == matrix_transposed && call.out[0].width() == 1;
}

// W x for one column, as in an adjoint. Each row has a few partial sums.
LEFTINV_SETUP inline void c_dots(const Call& call, CText& c) {
  const int depth = call.in[1].rows;
  const int size = std::min(depth, 8);
  const auto each = [](int count) {
    return "for (int j = 0; j < " + std::to_string(count) + "; ++j) ";
  };
  const std::string row = c.loop("i", call.out[0].rows);
  const auto add = [&](int count, const std::string& first) {
    const std::string k = c.index({{first, 1}, {"j", 1}});
    c.line(each(count), "sum[j] += ", c.entry(call.in[0], row, k), " * ", c.entry(call.in[1], k),
           ";");
  };
  c.line(c.real(), " sum[", size, "] = {0}, total = 0;");
  add(size, c.index({{c.loop("k", depth / size), size}}));
  c.close();
  if (depth % size > 0) add(depth % size, std::to_string(depth - depth % size));
  c.line(each(size), "total += sum[j];");
  c.line(c.entry(call.out[0], row), " = total;");
  c.close();
}

LEFTINV_SETUP inline void c_blocks(const Call& call, CText& c, int first, int blocks, int size) {
  const bool across = is_row_times_matrix(call);
  const std::string outer = c.loop("i", across ? 1 : call.out[0].rows);
  const std::string start = c.index({{"1", first}, {c.loop("b", blocks), size}});
  const std::string along = c.index({{start, 1}, {"j", 1}});
  const std::string row = across ? along : outer;
  const std::string site = across ? "0" : along;
  const std::string w = call.options[0] == matrix_transposed ? c.entry(call.in[0], "k", row)
                                                             : c.entry(call.in[0], row, "k");
  const std::string each = "for (int j = 0; j < " + std::to_string(size) + "; ++j) ";
  c.line(c.real(), " sum[", size, "];");
  c.line(each, "sum[j] = ", call.in.size() > 2 ? c.entry(call.in[2], row) : "0", ";");
  c.open("for (int k = 0; k < ", call.in[1].rows, "; ++k)");
  c.line(each, "sum[j] += ", w, " * ", c.entry(call.in[1], "k", site), ";");
  c.close();
  if (call.function == nullptr) {
    c.line(each, c.entry(call.out[0], row, site), " = sum[j];");
  } else {
    c.open("for (int j = 0; j < ", size, "; ++j)");
    const std::string result = c_routine(c, *call.function, {"sum[j]"})[0];
    c.line(c.entry(call.out[0], row, site), " = ", result, ";");
    c.close();
  }
  c.close(2);
}

// Sums run in a short local array, which compilers keep in vector registers.
LEFTINV_SETUP inline void c_affine(const Call& call, CText& c) {
  constexpr int block = 64;
  const bool is_plain = call.in.size() == 2 && call.function == nullptr;
  if (is_plain && call.out[0].width() == 1 && !is_row_times_matrix(call)) return c_dots(call, c);
  const int length = is_row_times_matrix(call) ? call.out[0].rows : call.out[0].sites;
  if (length >= block) c_blocks(call, c, 0, length / block, block);
  if (length % block > 0) c_blocks(call, c, length - length % block, 1, length % block);
}

}  // namespace leftinv::detail
