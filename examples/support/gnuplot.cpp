#include "support/gnuplot.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <cmath>
#include <fstream>
#include <iostream>

extern "C" char** environ;

namespace examples::gnuplot {
namespace {

// No shell sees the paths. Nor does gnuplot's language, where "|name" and "<name" are commands.
bool run(const std::filesystem::path& script, const std::filesystem::path& picture) {
  // In an ASCII locale, gnuplot warns about the script's UTF-8.
  std::array<std::string, 5> words{"env", "LC_ALL=C.UTF-8", "gnuplot", "--default-settings",
                                   absolute(script)};
  std::array<char*, 6> arguments{};  // the last stays null
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 1, picture.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "env", &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  int status = 0;
  return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::string literal(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    switch (c) {
      case '"': result += "\\\""; break;
      case '\\': result += "\\\\"; break;
      case '\n': result += "\\n"; break;
      case '`': result += "\\140"; break;  // It would start a shell.
      case '@': result += "\\100"; break;  // It could expand a macro.
      default: result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result + '"';
}

std::string data_block(const std::string& name, const std::vector<Values>& rows) {
  std::string block = name + " << END\n";
  std::array<char, 32> digits{};
  for (const Values& row : rows) {
    for (const double value : row) {
      char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
      block += (std::isfinite(value) ? std::string(digits.data(), end) : "NaN") + ' ';
    }
    block += '\n';
  }
  return block + "END\n";
}

std::string palette(Ramp ramp) {
  constexpr std::array stops{"0 '#190f46', 1 '#325091', 2 '#1e9691', 3 '#78cd5a', 4 '#faeb50'",
                             "0 '#194696', 1 '#7daad7', 2 '#f5f5f5', 3 '#eb9173', 4 '#a51928'",
                             "0 'black', 1 'white'"};
  return join("set palette defined (", stops.at(static_cast<std::size_t>(ramp)), ")\n");
}

void draw(const std::filesystem::path& picture, int width, int height, const std::string& script) {
  const auto path = std::filesystem::path(picture).replace_extension(".gp");
  std::ofstream file(path);
  file << "# To draw it again: gnuplot NAME.gp > NAME.png\nset encoding utf8\n"
       << "set terminal pngcairo noenhanced font 'DejaVu Sans,10' size " << width << ',' << height
       << '\n'
       << script << std::flush;
  if (file && run(path, picture)) return;
  std::error_code ignored;
  std::filesystem::remove(picture, ignored);
  std::cerr << picture.string()
            << " is not drawn: " << (file ? "gnuplot is missing, or failed on " : "cannot write ")
            << path.string()
            << ". Pictures need gnuplot with its pngcairo terminal; on Debian and Ubuntu, install "
               "gnuplot-nox and fonts-dejavu-core.\n";
}

}  // namespace examples::gnuplot
