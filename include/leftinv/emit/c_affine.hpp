// W x + b as plain C. Sums run in a short local array, which compilers keep in vector registers.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/emit/c_panels.hpp"
#include "leftinv/emit/c_routine.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/builder.hpp"

namespace leftinv::detail {

// Opens a loop over the full panels, and then a block for the last one. In each it calls
// body(first column, columns, entry), where entry(row, column) counts within the panel.
void c_each_panel(const Operand& matrix, CText& c, const auto& body) {
  const CPanels panels(matrix, c.is_float());
  const auto write = [&](int first, int count) {
    c.open();
    const std::string panel = c.index({{"1", first}, {c.loop("b", count), 1}});
    body(c.index({{panel, panels.width}}), panels.columns(first),
         [&](const std::string& row, const std::string& column) {
           return "w[" +
                  c.index({{"1", matrix.offset},
                           {panel, panels.start(1)},
                           {row, panels.stride(first)},
                           {column, 1}}) +
                  "]";
         });
    c.close(2);
  };
  if (panels.full > 0) write(0, panels.full);
  write(panels.full, 1);
}

inline void c_store_rectified(const Call& call, CText& c, const std::string& to,
                              const std::string& sum) {
  const std::string result = call.function ? c_routine(c, *call.function, {sum})[0] : sum;
  c.line(to, " = ", result, ";");
}

// `size` entries of the result, whose row and site depend on j. `weight` depends on k too.
LEFTINV_SETUP inline void c_sums(const Call& call, CText& c, int size, const std::string& row,
                                 const std::string& site, const std::string& weight) {
  c.line(c.real(), " sum[", size, "];");
  c.line(CText::each("j", size), "sum[j] = ", call.in.size() > 2 ? c.entry(call.in[2], row) : "0",
         ";");
  c.open("for (int k = 0; k < ", call.in[1].rows, "; ++k)");
  c.line(CText::each("j", size), "sum[j] += ", weight, " * ", c.entry(call.in[1], "k", site), ";");
  c.close();
  c.open("for (int j = 0; j < ", size, "; ++j)");
  c_store_rectified(call, c, c.entry(call.out[0], row, site), "sum[j]");
  c.close();
}

// W x for one column, as in an adjoint. Each row has a few partial sums.
LEFTINV_SETUP inline void c_dots(const Call& call, CText& c) {
  const int size = std::min(call.in[1].rows, 8);
  const std::string row = c.loop("i", call.out[0].rows);
  c.line(c.real(), " sum[", size,
         "] = {0}, total = ", call.in.size() > 2 ? c.entry(call.in[2], row) : "0", ";");
  c_each_panel(call.in[0], c, [&](const std::string& first, int columns, const auto& entry) {
    const auto add = [&](int count, const std::string& start) {
      const std::string k = c.index({{start, 1}, {"j", 1}});
      c.line(CText::each("j", count), "sum[j] += ", entry(row, k), " * ",
             c.entry(call.in[1], c.index({{first, 1}, {k, 1}})), ";");
    };
    add(size, c.index({{c.loop("k", columns / size), size}}));
    c.close();
    if (columns % size > 0) add(columns % size, std::to_string(columns - columns % size));
  });
  c.line(CText::each("j", size), "total += sum[j];");
  c_store_rectified(call, c, c.entry(call.out[0], row), "total");
  c.close();
}

// Each row of the result, at `blocks` times `size` sites from `first`.
LEFTINV_SETUP inline void c_sites(const Call& call, CText& c, int first, int blocks, int size) {
  const std::string row = c.loop("i", call.out[0].rows);
  const std::string site = c.index({{"1", first}, {c.loop("b", blocks), size}, {"j", 1}});
  const bool transposed = call.options[0] == matrix_transposed;
  c_sums(call, c, size, row, site,
         transposed ? c.entry(call.in[0], "k", row) : c.entry(call.in[0], row, "k"));
  c.close(2);
}

LEFTINV_SETUP inline void c_affine(const Call& call, CText& c) {
  constexpr int block = 64;
  const int sites = call.out[0].sites;
  if (sites > 1) {
    if (sites >= block) c_sites(call, c, 0, sites / block, block);
    if (sites % block > 0) c_sites(call, c, sites - sites % block, 1, sites % block);
  } else if (call.options[0] == matrix_transposed) {
    c_each_panel(call.in[0], c, [&](const std::string& first, int columns, const auto& entry) {
      c_sums(call, c, columns, c.index({{first, 1}, {"j", 1}}), "0", entry("k", "j"));
    });
  } else {
    c_dots(call, c);
  }
}

}  // namespace leftinv::detail
