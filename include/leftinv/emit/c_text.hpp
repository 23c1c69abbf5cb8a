// Lines of C with their indentation, and the pieces that primitives write them from.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

class CText {
 public:
  explicit CText(bool is_float, std::string name = {})
      : is_float_(is_float), name_(std::move(name)), macro_(name_) {
    for (char& letter : macro_)
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  }

  // The header's functions start with its name, and its macros with that in capitals.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& macro() const { return macro_; }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_float() const { return is_float_; }
  [[nodiscard]] const char* real() const { return is_float_ ? "float" : "double"; }
  // Of constants and of the functions of <math.h>.
  [[nodiscard]] const char* suffix() const { return is_float_ ? "f" : ""; }

  void line(const auto&... parts) { write_line({Part(parts)...}); }

  // Expands a pattern of C. `$` becomes the prefix of the header's private names, `@` that of its
  // private macros, and `%0` to `%9` become the fillings.
  [[nodiscard]] LEFTINV_SETUP std::string filled(
      std::string_view pattern, std::initializer_list<std::string> fillings = {}) const {
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const char next = i + 1 < pattern.size() ? pattern[i + 1] : ' ';
      if (pattern[i] == '$') {
        text += name_ + "_impl_";
      } else if (pattern[i] == '@') {
        text += macro_ + "_IMPL_";
      } else if (pattern[i] == '%' && next >= '0' && next <= '9') {
        text += fillings.begin()[pattern[++i] - '0'];
      } else {
        text += pattern[i];
      }
    }
    return text;
  }
  void fill(std::string_view pattern, std::initializer_list<std::string> fillings = {}) {
    line(filled(pattern, fillings));
  }

  // Only characters that cannot end, nest or continue a comment are kept.
  void comment(std::string_view words) {
    std::string safe;
    for (const char next : words) {
      const char last = safe.empty() ? ' ' : safe.back();
      if ((last == '*' && next == '/') || (last == '/' && next == '*') ||
          (last == '?' && next == '?'))
        safe += ' ';
      safe += next < ' ' || next > '~' || next == '\\' ? '_' : next;
    }
    line("/* ", safe, " */");
  }

  void open(const auto&... parts) {
    line(parts..., sizeof...(parts) > 0 ? " {" : "{");
    braces_.push_back(true);
    ++depth_;
  }

  LEFTINV_SETUP void close(int blocks = 1) {
    for (; blocks > 0; --blocks, braces_.pop_back()) {
      if (!braces_.back()) continue;
      --depth_;
      line("}");
    }
  }

  // Opens a loop and returns the text of its index. For a count of 1 it writes no loop, and the
  // index is "0". Either way `close` ends it.
  LEFTINV_SETUP std::string loop(const std::string& name, int count) {
    if (count != 1) {
      open("for (int ", name, " = 0; ", name, " < ", count, "; ++", name, ")");
    } else if (depth_ > step_depth_) {
      braces_.push_back(false);
    } else {
      open();
    }
    return count == 1 ? "0" : name;
  }

  // The head of a loop whose body follows on the same line.
  LEFTINV_SETUP static std::string each(const std::string& name, int count) {
    return "for (int " + name + " = 0; " + name + " < " + std::to_string(count) + "; ++" + name +
           ") ";
  }

  // The sum of text times coefficient.
  LEFTINV_SETUP static std::string index(
      std::initializer_list<std::pair<std::string, std::ptrdiff_t>> terms) {
    std::string sum;
    for (const auto& [text, coefficient] : terms) {
      if (text == "0" || coefficient == 0) continue;
      const std::ptrdiff_t size = coefficient < 0 ? -coefficient : coefficient;
      if (coefficient < 0 || !sum.empty()) sum += coefficient < 0 ? " - " : " + ";
      if (text == "1" || size != 1) sum += std::to_string(size) + (text == "1" ? "" : " * ");
      if (text != "1")
        sum += coefficient != 1 && text.find(' ') != std::string::npos ? "(" + text + ")" : text;
    }
    return sum.empty() ? "0" : sum;
  }

  // `s` is the scratch array, and `w` holds the weights. Only s[i] may be written, never a pointer
  // into s, since the threads of a GPU interleave their scratch.
  LEFTINV_SETUP static std::string entry(const Operand& x, const std::string& row,
                                         const std::string& site = "0") {
    if (x.absent) return "0";
    return (x.arena == Arena::scratch ? "s[" : "w[") +
           index({{"1", x.offset},
                  {x.rows == 1 ? "0" : row, x.stride},
                  {x.width() == 1 ? "0" : site, 1}}) +
           "]";
  }

  void array(const std::string& declaration, const std::vector<std::string>& items) {
    line(declaration, " = {");
    std::string row;
    for (const std::string& item : items) {
      if (row.size() + item.size() + 2 * depth_ > 95) line(" ", std::exchange(row, {}));
      row += " " + item + ",";
    }
    line(" ", row);
    line("};");
  }

  // A literal that holds the number exactly. It is hexadecimal, unless six decimal places suffice.
  [[nodiscard]] LEFTINV_SETUP std::string number(double value) const {
    if (is_float_) value = static_cast<float>(value);
    if (!is_finite(value)) return value > 0 ? "INFINITY" : (value < 0 ? "-INFINITY" : "NAN");
    const bool is_short = value > -1e6 && value < 1e6 &&
                          value * 64 == static_cast<double>(static_cast<long>(value * 64));
    std::array<char, 40> digits{};
    const auto written =
        std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(value),
                      is_short ? std::chars_format::fixed : std::chars_format::hex);
    std::string text = (std::signbit(value) ? "-" : "") + std::string(is_short ? "" : "0x") +
                       std::string(digits.data(), written.ptr);
    if (is_short && text.find('.') == std::string::npos) text += ".0";
    return text + suffix();
  }

  std::string new_name() { return "t" + std::to_string(names_++); }
  // Restarts the names of variables, which is safe since each step declares them in its own blocks.
  void begin_step() {
    names_ = 0;
    step_depth_ = depth_;
  }

 private:
  // A text or a number.
  struct Part {
    std::string_view text;
    std::int64_t number = 0;
    bool is_number = false;

    explicit Part(std::string_view words) : text(words) {}
    explicit Part(std::integral auto value)
        : number(static_cast<std::int64_t>(value)), is_number(true) {}
  };

  LEFTINV_SETUP void write_line(std::initializer_list<Part> parts) {
    if (parts.size() > 0) text_.append(2 * depth_, ' ');
    for (const Part& part : parts) {
      if (part.is_number) text_ += std::to_string(part.number);
      text_ += part.text;
    }
    text_ += '\n';
  }

  bool is_float_;
  std::string name_;
  std::string macro_;
  std::string text_;
  std::size_t depth_ = 0;
  std::size_t step_depth_ = 0;
  std::vector<bool> braces_;
  int names_ = 0;
};

}  // namespace leftinv::detail
