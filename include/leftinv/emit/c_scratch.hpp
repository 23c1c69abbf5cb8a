// How much scratch a header asks for, and how many samples each function fits into it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "leftinv/emit/c_functions.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

class CScratch {
 public:
  // There is a program for each of c_functions, and the last is the score.
  CScratch(std::span<const Program> programs, bool is_float)
      : programs_(programs), line_(is_float ? 16 : 8) {}

  // The distance from one sample of a tile to the next. An odd number of cache lines spreads the
  // samples over all the sets of the cache.
  [[nodiscard]] std::size_t pitch(const Program& program) const {
    const std::size_t lines = (program.scratch + line_ - 1) / line_;
    return (lines % 2 == 0 ? lines + 1 : lines) * line_;
  }

  // Defines the sizes, and @TILE_name for each function. A tile has a line to spare, so that it can
  // start at one. The default sizes come first and are plain numbers, since programs in other
  // languages read them from the text.
  LEFTINV_SETUP void write(CText& c) const {
    const auto pitches = [&](const Program& program) { return pitch(program); };
    const auto tile = [&](const Program& program) {
      return std::clamp<std::size_t>((most_lines - 1) * line_ / pitch(program), 1, most_samples);
    };
    const auto define = [&](const auto& samples, const auto& need, const auto& size_of) {
      c.line("#define ", c.macro(), "_SCRATCH ", size_of(largest(need, /*with_score=*/false)));
      if (!programs_.back().outputs.empty())
        c.line("#define ", c.macro(), "_SCORE_SCRATCH ",
               size_of(largest(need, /*with_score=*/true)));
      for (std::size_t i = 0; i < programs_.size(); ++i) {
        if (!programs_[i].outputs.empty())
          c.fill("#define @TILE_%0 %1", {c_functions[i].name, samples(programs_[i])});
      }
    };
    c.fill("#if defined(@LANES) && !defined(%0_TILE)\n#define @LARGEST_TILE %1",
           {c.macro(), std::to_string(most_samples)});
    define([&](const Program& program) { return std::to_string(tile(program)); },
           [&](const Program& program) { return tile(program) * pitch(program); },
           [&](std::size_t numbers) { return std::to_string(numbers + line_); });
    c.fill(R"c(#elif defined(@LANES)
#if %0_TILE < 1
#error "%0_TILE: expected 1 sample or more"
#endif
#define @LARGEST_TILE (%0_TILE))c",
           {c.macro()});
    define([&](const Program& /*program*/) { return c.filled("@LARGEST_TILE"); }, pitches,
           [&](std::size_t numbers) {
             return c.filled("(@LARGEST_TILE * %0 + %1)",
                             {std::to_string(numbers), std::to_string(line_)});
           });
    c.line("#else");
    define([](const Program& /*program*/) { return "1"; },
           [](const Program& program) { return program.scratch; },
           [](std::size_t numbers) { return std::to_string(numbers); });
    c.line("#endif\n");
  }

 private:
  // Users put the scratch on the stack, so a tile stays within 64 kB.
  static constexpr std::size_t most_lines = 1024;
  static constexpr std::size_t most_samples = 16;

  // The score's scratch is enough for the other functions too.
  [[nodiscard]] std::size_t largest(const auto& need, bool with_score) const {
    std::size_t most = 0;
    for (const Program& program : programs_.first(programs_.size() - (with_score ? 0 : 1))) {
      if (!program.outputs.empty()) most = std::max(most, need(program));
    }
    return most;
  }

  std::span<const Program> programs_;
  std::size_t line_;  // the numbers in 64 bytes
};

}  // namespace leftinv::detail
