// The steps that have C on vectors, for a tile of samples. Each becomes a call, and equal steps
// share the function that they call, so a deep network compiles as quickly as a shallow one.
// A caller has `count` samples, whose scratch arrays start at `tile` and lie `pitch` apart.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/emit/c_elementary.hpp"
#include "leftinv/emit/c_panels.hpp"
#include "leftinv/emit/c_products.hpp"
#include "leftinv/emit/c_routine.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/emit/c_vectors.hpp"
#include "leftinv/graph/builder.hpp"

namespace leftinv::detail {

class CTileSteps {
 public:
  explicit CTileSteps(const CText& header) : functions_(header.is_float(), header.name()) {}

  // For each step, its statements. They are empty where only the plain C exists.
  LEFTINV_SETUP std::vector<std::string> calls(const Program& program) {
    std::vector<std::string> all;
    std::vector<bool> is_rectified(program.scratch);  // of each number, as it is now
    const auto reads_zeros = [&](const Operand& x) {
      return !x.absent && x.arena == Arena::scratch && is_rectified[x.offset];
    };
    for (const Step& step : program.steps) {
      const Call& call = step.call;
      const bool is_map = step.primitive->name == "map";
      all.push_back(is_stored_in_panels(step) ? product(call, reads_zeros(call.in[1]))
                                              : (is_map ? map(call) : ""));
      const bool gives_zeros =
          step.primitive->name == "gather"
              ? std::ranges::all_of(call.in, reads_zeros)
              : call.function != nullptr && call.function->rectifier_slope() == 0.0;
      for (const Operand& y : call.out)
        std::fill_n(is_rectified.begin() + y.offset, y.size(), gives_zeros);
    }
    return all;
  }

  LEFTINV_SETUP std::string map(const Call& call) {
    const Operand& y = call.out[0];
    const std::vector<Node>& nodes = call.function->routine();
    const bool is_too_small =
        y.size() == 1 && nodes.size() < 16 &&
        std::ranges::none_of(
            nodes, [](const Node& node) { return is_elementary_function(node.op); });
    if (is_too_small || !std::ranges::all_of(nodes, &has_vector_c, &Node::op)) return {};

    CText c(functions_.is_float(), functions_.name());
    std::string parameters;
    std::string arguments;
    std::vector<std::string> in;
    const Operand* base = nullptr;
    const Operand* last = nullptr;
    std::string array;
    for (const Operand& x : call.in) {
      if (x.absent || !call.function->reads(static_cast<int>(in.size()))) {
        in.push_back(c.filled("$all(0)"));
        continue;
      }
      // Slices that follow each other share a pointer.
      if (last == nullptr || x.arena != last->arena ||
          x.offset != last->offset + last->rows * last->stride) {
        base = &x;
        array = "x" + std::to_string(in.size());
        parameters += c.filled(", const $real *%0", {array});
        arguments += ", " + address(x);
      }
      last = &x;
      const std::string start = c.index({{array, 1}, {"1", x.offset - base->offset}});
      const bool is_own = x.arena == Arena::scratch;
      const bool is_one_number = x.width() == 1 && (x.rows == 1 || x.stride == 0);
      // The sites of all rows count as one long column.
      if (y.sites > 1 && !is_one_number &&
          (x.sites != y.sites || (y.rows > 1 && x.stride != y.sites)))
        return {};
      const std::ptrdiff_t step = is_one_number ? 0 : (y.sites > 1 ? 1 : x.stride);
      in.push_back(is_one_number && !is_own
                       ? c.filled("$all(*(%0))", {start})
                       : c.filled("@WIDEST($get)(%0, &at, 0, %1, %2)",
                                  {start, is_own ? "1" : "0", std::to_string(step)}));
    }
    for (std::size_t i = 0; i < call.out.size(); ++i) {
      parameters += c.filled(", $real *y%0", {std::to_string(i)});
      arguments += ", " + address(call.out[i]);
    }

    const std::string rows = std::to_string(y.size());
    c.open("(int count, long pitch", parameters, ")");
    c.fill("const unsigned run = %0 < @LANES ? %0 : @LANES;",
           {std::to_string(std::bit_floor(y.size()))});
    c.line("const unsigned runs = (unsigned)count * ((", rows, " + run - 1) / run);");
    c.open(c.filled("for (unsigned first = 0; first < runs; first += @LANES / run)"));
    c.fill("$lanes at;");
    c.fill("$find_lanes(&at, first, runs, %0, run, pitch);", {rows});
    const std::vector<std::string> results = c_routine(c, *call.function, in, /*on_vectors=*/true);
    for (std::size_t i = 0; i < results.size(); ++i)
      c.fill("@WIDEST($put)(y%0, &at, 0, %1);", {std::to_string(i), results[i]});
    c.close(2);
    return shared("map", c.text()) + "(count, pitch" + arguments + ");";
  }

  [[nodiscard]] bool has_calls() const { return !names_.empty(); }

  // All that the calls so far need.
  LEFTINV_SETUP void write_functions(CText& c) const {
    if (!has_calls()) return;
    write_vectors(c);
    write_elementary_functions(c);
    if (has_products_) write_panel_product(c);
    if (has_dots_) write_panel_dots(c);
    c.line(functions_.text());
  }

 private:
  static std::string address(const Operand& x, std::ptrdiff_t more = 0) {
    return CText::index({{x.arena == Arena::scratch ? "tile" : "w", 1}, {"1", x.offset + more}});
  }

  // The name of a function whose parameters and body are `text`. It is written only once for each
  // text and `kind`.
  std::string shared(const char* purpose, const std::string& text, int kind = 0) {
    const auto [place, is_new] = names_.try_emplace({text, kind});
    if (is_new) {
      place->second = functions_.filled("$%0_%1", {purpose, std::to_string(names_.size())});
      functions_.line(functions_.filled("@CALLED void "), place->second, text);
    }
    return place->second;
  }

  LEFTINV_SETUP std::string product(const Call& call, bool has_zeros) {
    const Operand& x = call.in[1];
    if (x.arena != Arena::scratch) return {};
    const CPanels panels(call.in[0], functions_.is_float());
    if (call.options[0] != matrix_transposed) return dots(call, panels);
    has_products_ = true;
    const bool skips = has_zeros && x.stride == 1 && x.rows >= 24;
    const auto flag = [](bool holds) { return holds ? "1" : "0"; };
    const auto part = [&](int first, int count) {
      const int column = first * panels.width;
      const std::string text = functions_.filled(
          R"((int count, long pitch, int panels, int depth, const $real *b,
    const $real *bias, const $real *x, long step, $real *y) {
  for (long column = 0; column < panels * %0L; column += %0) {
    const $product p = {b + column * depth, %2, x, y + column,
        %1, step, pitch, depth, count, %3, %4, %5, %6};
    $multiply_panel(&p, %0);
  }
  (void)bias;
}
)",
          {std::to_string(panels.columns(first)), std::to_string(panels.stride(first)),
           call.in.size() > 2 ? "bias + column" : "0", flag(x.rows <= 8), flag(skips),
           flag(call.function != nullptr), functions_.number(call.slope)});
      // Only products of a similar depth share a function. Their depths are then often equal, and
      // the C compiler makes the depth a constant.
      const int kind = std::bit_width(static_cast<unsigned>(std::max(x.rows, 8) - 1));
      return functions_.filled("%0(count, pitch, %1, %2, %3, %4, %5, %6, %7);",
                               {shared("product", text, kind), std::to_string(count),
                                std::to_string(x.rows), address(call.in[0], panels.start(first)),
                                call.in.size() > 2 ? address(call.in[2], column) : "0", address(x),
                                std::to_string(x.stride), address(call.out[0], column)});
    };
    if (panels.full == 0 || panels.last == panels.width) return part(0, panels.full + 1);
    const std::string full = part(0, panels.full);
    return full + " " + part(panels.full, 1);
  }

  LEFTINV_SETUP std::string dots(const Call& call, const CPanels& panels) {
    const Operand& x = call.in[1];
    if (call.in.size() > 2 || call.function != nullptr || x.stride != 1) return {};
    has_dots_ = true;
    const std::string text = functions_.filled(
        R"((int count, long pitch, const $real *b, const $real *x, $real *y) {
  $dots(count, pitch, b, %0, %1, %2, %3, %4, x, y);
}
)",
        {std::to_string(panels.depth), std::to_string(panels.full), std::to_string(panels.width),
         std::to_string(panels.last), std::to_string(panels.last_stride)});
    return functions_.filled(
        "%0(count, pitch, %1, %2, %3);",
        {shared("dots", text), address(call.in[0]), address(x), address(call.out[0])});
  }

  CText functions_;
  std::map<std::pair<std::string, int>, std::string> names_;
  bool has_products_ = false;
  bool has_dots_ = false;
};

}  // namespace leftinv::detail
