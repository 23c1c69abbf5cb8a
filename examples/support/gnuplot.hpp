// Writes scripts for gnuplot, and runs it.
#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "support/values.hpp"

namespace examples::gnuplot {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  text.precision(15);
  (text << ... << parts);
  return text.str();
}

// A string literal in which no character has a meaning for gnuplot.
std::string literal(const std::string& text);
// A named block of data, with a line for each row. What is not finite becomes NaN.
std::string data_block(const std::string& name, const std::vector<Values>& rows);
std::string palette(Ramp ramp);

// Writes NAME.gp beside NAME.png, and does `gnuplot NAME.gp > NAME.png`. If that fails, it prints
// the reason and returns, so that the example goes on to write its other results.
void draw(const std::filesystem::path& picture, int width, int height, const std::string& script);

}  // namespace examples::gnuplot
