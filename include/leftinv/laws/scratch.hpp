// A new temporary directory, removed with its contents at the end of the scope.
#pragma once

#include <unistd.h>  // where macOS declares mkdtemp

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace leftinv::detail::laws {

class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "leftinv-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), pattern);
    }
    directory_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }

  [[nodiscard]] std::filesystem::path path(const std::filesystem::path& name = {}) const {
    return directory_ / name;
  }

 private:
  std::filesystem::path directory_;
};

}  // namespace leftinv::detail::laws
