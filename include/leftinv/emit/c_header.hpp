// A model as a self-contained C99 header. docs/emit.md describes what it declares.
// Each function has two bodies, of which the preprocessor keeps one: on vectors for a tile of
// samples, and in plain C for one sample. The plain one also serves CUDA.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/emit/c_functions.hpp"
#include "leftinv/emit/c_text.hpp"
#include "leftinv/emit/c_tile_steps.hpp"
#include "leftinv/graph/definition.hpp"

namespace leftinv::detail {

inline void require_c_identifier(const std::string& name) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  constexpr std::string_view keywords =
      " auto break case char const continue default do double else enum extern float for goto if"
      " inline int long register restrict return short signed sizeof static struct switch typedef"
      " union unsigned void volatile while _Bool _Complex _Imaginary ";
  if (name.empty() || name.find_first_not_of(letters) != std::string::npos ||
      (name[0] >= '0' && name[0] <= '9') ||
      keywords.find(" " + name + " ") != std::string_view::npos) {
    fail("emit_c: expected a C identifier as the name, found '", name, "'");
  }
}

class CHeader {
 public:
  // There is a program for each of c_functions.
  CHeader(CText& c, const Definition& model, std::span<const Program> programs)
      : c_(c),
        model_(model),
        programs_(programs),
        name_(c.name()),
        macro_(c.macro()),
        real_(c.real()) {}

  // `no_score` says why a density has no score.
  LEFTINV_SETUP void write(const std::vector<std::string>& weights, const std::string& no_score) {
    CTileSteps steps(c_);
    std::vector<std::vector<std::string>> calls;
    for (const Program& program : programs_) calls.push_back(steps.calls(program));

    write_preamble(weights.size());
    if (steps.has_calls()) write_choice_of_lanes(c_);
    write_scratch_sizes();
    c_.fill("#ifdef @LANES\n__attribute__((aligned(64)))\n#endif");
    c_.array("static const " + real_ + " " + name_ + "_weights[" + macro_ + "_WEIGHTS]", weights);
    if (steps.has_calls()) {
      c_.fill("\n#ifdef @LANES\n");
      steps.write_functions(c_);
      for_each_function(
          [&](const CFunction& f, std::size_t i) { write_tile(f, programs_[i], calls[i]); });
      c_.line("#endif");
    }
    c_.fill(R"(
#ifndef @LANES
#ifdef __CUDACC__
extern "C++" {
#define @PLAIN template <class Scratch> static inline __host__ __device__
#define @SCRATCH_TYPE Scratch
#else
#define @PLAIN static inline
#define @SCRATCH_TYPE %0 *%1_RESTRICT
#endif
)",
            {real_, macro_});
    for_each_function([&](const CFunction& f, std::size_t i) { write_plain(f, programs_[i]); });
    write_kernels();
    c_.line("#endif");
    for_each_function([&](const CFunction& f, std::size_t /*i*/) { write_callers(f); });
    c_.line();
    if (!no_score.empty()) c_.comment("There is no " + name_ + "_score: " + no_score + ".");
    c_.line("#endif");
  }

 private:
  // Users put the scratch on the stack, so a tile has only as many samples as fit this.
  static constexpr std::size_t most_bytes_of_tile = 64 << 10;
  static constexpr std::size_t most_samples_of_tile = 16;

  void for_each_function(const auto& body) {
    for (std::size_t i = 0; i < programs_.size(); ++i) {
      if (!programs_[i].outputs.empty()) body(c_functions[i], i);
    }
  }

  [[nodiscard]] int size_of(const Space& space) const {
    return space.channels * sites_of(space, model_.grid);
  }
  [[nodiscard]] bool has_context() const { return model_.outline.context_size > 0; }
  [[nodiscard]] bool has_score() const { return !programs_.back().outputs.empty(); }
  [[nodiscard]] std::string arrays(const CFunction& f, CArrays form,
                                   bool with_number = true) const {
    return c_arrays(c_, f, has_context(), form, with_number);
  }

  // Of one sample. That of the score is enough for the other functions too.
  [[nodiscard]] std::size_t scratch(bool for_score) const {
    std::size_t most = 0;
    for (const Program& program : programs_.first(programs_.size() - (for_score ? 0 : 1)))
      most = std::max(most, program.scratch);
    return most;
  }
  [[nodiscard]] std::size_t numbers_in_a_line() const { return c_.is_float() ? 16 : 8; }
  // An odd number of cache lines, so that the samples of a tile spread over the cache's sets.
  [[nodiscard]] std::size_t pitch(bool for_score) const {
    return ((scratch(for_score) + numbers_in_a_line() - 1) / numbers_in_a_line() | 1) *
           numbers_in_a_line();
  }
  [[nodiscard]] std::size_t tile(bool for_score) const {
    const std::size_t fitting =
        (most_bytes_of_tile / 64 - 1) * numbers_in_a_line() / pitch(for_score);
    return std::clamp<std::size_t>(fitting, 1, most_samples_of_tile);
  }

  void write_preamble(std::size_t weights) {
    const Outline& outline = model_.outline;
    c_.comment(name_ + ": " + to_string(outline.input) + " -> " + to_string(outline.output) +
               ", generated by leftinv.");
    c_.comment("x has INPUTS numbers, y has OUTPUTS, and a batch holds one sample after another.");
    c_.comment("Each call needs SCRATCH numbers at s, which overlap no other argument.");
    if (has_score()) c_.comment("The score needs SCORE_SCRATCH numbers instead.");
    c_.comment("For less scratch, define " + macro_ + "_TILE as the samples to take at once.");
    c_.line("#ifndef LEFTINV_EMITTED_", name_);
    c_.line("#define LEFTINV_EMITTED_", name_);
    c_.line("\n#include <math.h>\n");
    write_arithmetic_check();
    c_.line("#define ", macro_, "_INPUTS ", size_of(outline.input));
    c_.line("#define ", macro_, "_OUTPUTS ", size_of(outline.output));
    if (has_context()) c_.line("#define ", macro_, "_CONTEXT ", outline.context_size);
    c_.line("#define ", macro_, "_WEIGHTS ", weights, "\n");
    c_.comment("Define this as nothing to export the functions from one file.");
    c_.line("#ifndef ", macro_, "_API\n#define ", macro_, "_API static inline\n#endif");
    c_.line("#ifdef __CUDACC__\n#define ", macro_, "_DEVICE __host__ __device__\n#else\n#define ",
            macro_, "_DEVICE\n#endif");
    c_.line("#ifdef __cplusplus\n#define ", macro_, "_RESTRICT __restrict\n#else\n#define ", macro_,
            "_RESTRICT restrict\n#endif\n");
  }

  // As in formula/arithmetic.hpp.
  void write_arithmetic_check() {
    const std::string advice = name_ + " needs IEEE arithmetic: add -fno-fast-math";
    c_.line("#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \\");
    c_.line("    defined(__RECIPROCAL_MATH__) || defined(_M_FP_FAST) || \\");
    c_.line("    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)");
    c_.line("#error \"", advice, "\"");
    c_.line("#elif defined(__clang__) && !defined(__CUDACC__) && \\");
    c_.line("    (defined(__x86_64__) || defined(__aarch64__)) && __clang_major__ >= 16");
    c_.line("#pragma float_control(except, on, push) /* ", advice, " */");
    c_.line("#pragma float_control(pop)\n#endif\n");
  }

  // The default sizes come first and are plain numbers, since programs in other languages read them
  // from the text. A tile has one line to spare, so that it can start at one.
  void write_scratch_sizes() {
    const auto define = [&](const auto& samples, const auto& numbers) {
      for (const bool for_score : {false, true}) {
        if (for_score && !has_score()) break;
        const char* const which = for_score ? "SCORE_" : "";
        c_.fill("#define @%0TILE %1\n#define %2_%0SCRATCH %3",
                {which, samples(for_score), macro_, numbers(for_score)});
      }
    };
    c_.fill("#if defined(@LANES) && !defined(%0_TILE)", {macro_});
    define(
        [&](bool for_score) { return std::to_string(tile(for_score)); },
        [&](bool for_score) {
          return std::to_string(numbers_in_a_line() + std::max(tile(false) * pitch(false),
                                                               tile(for_score) * pitch(for_score)));
        });
    c_.fill(R"(#elif defined(@LANES)
#if %0_TILE < 1
#error "%0_TILE: expected 1 sample or more"
#endif)",
            {macro_});
    define([&](bool /*for_score*/) { return "(" + macro_ + "_TILE)"; },
           [&](bool for_score) {
             return c_.filled("(@TILE * %0 + %1)", {std::to_string(pitch(for_score)),
                                                    std::to_string(numbers_in_a_line())});
           });
    c_.line("#else");
    define([](bool /*for_score*/) { return "1"; },
           [&](bool for_score) { return std::to_string(scratch(for_score)); });
    c_.line("#endif\n");
  }

  // `sample` is the text of its position in the caller's array.
  void copy(const Operand& operand, const char* array, const char* sample, bool inwards) {
    c_.begin_step();
    const std::string row = c_.loop("i", operand.rows);
    const std::string site = c_.loop("j", operand.sites);
    const auto size = static_cast<std::ptrdiff_t>(operand.size());
    const std::string outer =
        array + ("[" + CText::index({{sample, size}, {row, operand.sites}, {site, 1}}) + "]");
    const std::string inner = CText::entry(operand, row, site);
    c_.line(inwards ? inner : outer, " = ", inwards ? outer : inner, ";");
    c_.close(2);
  }

  void copy_inputs(const CFunction& f, const Program& program, const char* sample) {
    copy(program.inputs[0], f.reads_output ? "y" : "x", sample, true);
    if (has_context()) copy(program.inputs[1], "context", sample, true);
  }

  void copy_outputs(const CFunction& f, const Program& program, const char* sample) {
    if (f.values != nullptr) copy(program.outputs[0], f.values, sample, false);
    if (f.is_score && has_context()) copy(program.outputs[1], "context_gradient", sample, false);
    if (f.number != nullptr) copy(program.outputs.back(), f.number, sample, false);
  }

  [[nodiscard]] std::string title(int layer) const {
    if (layer == nothing) return "the result";
    return "layer " + model_.outline.layers[layer].path + ": " + model_.outline.layers[layer].name;
  }

  void write_step(const Step& step) {
    if (step.primitive->emit == nullptr)
      fail("emit_c, ", title(step.layer),
           ": expected primitives that can be written as C, found one that cannot");
    c_.begin_step();
    step.primitive->emit(step.call, c_);
  }

  // Steps without a call run their plain C for one sample after another.
  void write_tile(const CFunction& f, const Program& program,
                  const std::vector<std::string>& calls) {
    bool is_in_loop = false;
    const auto loop = [&](bool is_needed) {
      if (std::exchange(is_in_loop, is_needed) == is_needed) return;
      if (!is_needed) return c_.close();
      c_.open("for (long sample = 0; sample < count; ++sample)");
      c_.line(real_, " *const s = tile + sample * pitch;");
    };
    c_.open(
        c_.filled("static inline void $%0(const %1 *%2_RESTRICT w, int count,\n    %3%1 "
                  "*%2_RESTRICT scratch)",
                  {f.name, real_, macro_, arrays(f, CArrays::as_parameters)}));
    c_.line("const long pitch = ", pitch(f.is_score), ";");
    c_.line(real_,
            " *const tile = scratch + (0 - (__UINTPTR_TYPE__)scratch) % 64 / sizeof *scratch;");
    c_.line("(void)w;");
    loop(true);
    copy_inputs(f, program, "sample");
    int layer = nothing;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Step& step = program.steps[i];
      loop(calls[i].empty());
      if (std::exchange(layer, step.layer) != step.layer) c_.comment(title(layer));
      calls[i].empty() ? write_step(step) : c_.line(calls[i]);
    }
    loop(true);
    copy_outputs(f, program, "sample");
    c_.close(2);
    c_.line();
  }

  void write_plain(const CFunction& f, const Program& program) {
    c_.open(c_.filled("@PLAIN void $%0(const %1 *%2_RESTRICT w, int count,\n    %3@SCRATCH_TYPE s)",
                      {f.name, real_, macro_, arrays(f, CArrays::as_parameters)}));
    c_.line("(void)w, (void)count;");
    copy_inputs(f, program, "0");
    int layer = nothing;
    for (const Step& step : program.steps) {
      if (std::exchange(layer, step.layer) != step.layer) c_.comment(title(layer));
      write_step(step);
    }
    copy_outputs(f, program, "0");
    c_.close();
    c_.line();
  }

  // As templates, only the kernels that a program launches are compiled.
  void write_kernels() {
    c_.fill(R"(#ifdef __CUDACC__
/* Number i of thread t lies at s[i * threads + t], so a warp reads neighbouring addresses. */
struct $interleaved {
  %0 *first;
  long long thread, threads;
  __host__ __device__ %0 &operator[](long long i) const { return first[i * threads]; }
};

template <class Real>
static inline __device__ $interleaved $scratch_of_thread(Real *s) {
  const long long size = (long long)blockDim.x * blockDim.y * blockDim.z;
  const long long block = blockIdx.x + gridDim.x * (blockIdx.y + (long long)gridDim.y * blockIdx.z);
  const long long thread =
      block * size + threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  return {s + thread, thread, size * gridDim.x * gridDim.y * gridDim.z};
}
)",
            {real_});
    for_each_function([&](const CFunction& f, std::size_t /*i*/) {
      c_.fill(R"(/* s has %5SCRATCH numbers for each thread of the launch. */
template <int = 0>
static __global__ void %0_%1_kernel(const %2 *w, long long rows,
    %3%2 *s) {
  const $interleaved own = $scratch_of_thread(s);
  for (long long row = own.thread; row < rows; row += own.threads)
    $%1(w, 1, %4own);
}
)",
              {name_, f.name, real_, arrays(f, CArrays::as_parameters),
               arrays(f, CArrays::from_row), f.is_score ? "SCORE_" : ""});
    });
    c_.line("}\n#endif");
  }

  void write_callers(const CFunction& f) {
    const std::string function = name_ + "_" + f.name;
    const bool gives = f.number != nullptr;
    const std::string result = gives ? real_ : "void";
    const std::string parameters = arrays(f, CArrays::as_parameters, false);
    const std::string arguments = arrays(f, CArrays::as_arguments, false);
    // With the size in its parameter, a compiler can warn of a score that is given only SCRATCH.
    const std::string s = real_ + (f.is_score ? " s[" + macro_ + "_SCORE_SCRATCH]" : " *s");
    const std::string restricted = real_ + " *" + macro_ + "_RESTRICT ";
    c_.line();
    c_.line(macro_, "_API ", macro_, "_DEVICE ", result, " ", function, "_using(");
    c_.open("    const ", restricted, "w, ", parameters, restricted, "s)");
    if (gives) c_.line(real_, " number = 0;");
    c_.fill("$%0(w, 1, %1%2s);", {f.name, arguments, gives ? "&number, " : ""});
    if (gives) c_.line("return number;");
    c_.close();
    c_.line();
    c_.open(macro_, "_API ", result, " ", function, "(", parameters, s, ")");
    c_.line(gives ? "return " : "", function, "_using(", name_, "_weights, ", arguments, "s);");
    c_.close();
    c_.line();
    c_.open(macro_, "_API void ", function, "_batch(long rows, ", arrays(f, CArrays::as_parameters),
            s, ")");
    const std::string tile = c_.filled(f.is_score ? "@SCORE_TILE" : "@TILE");
    c_.open("for (long row = 0; row < rows; row += ", tile, ")");
    c_.line("const int count = (int)(rows - row < ", tile, " ? rows - row : ", tile, ");");
    c_.fill("$%0(%1_weights, count, %2s);", {f.name, name_, arrays(f, CArrays::from_row)});
    c_.close(2);
  }

  CText& c_;
  const Definition& model_;
  std::span<const Program> programs_;
  std::string name_;
  std::string macro_;
  std::string real_;
};

}  // namespace leftinv::detail
