// Reading a file from front to back, so that a length which it claims allocates only what it holds.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/arithmetic.hpp"
#include "leftinv/io/utf8.hpp"

namespace leftinv::detail {

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : name_(path.string()) {
    std::error_code error;
    remaining_ = std::filesystem::file_size(path, error);
    if (error) fail(name_, ": cannot read: ", error.message());
    stream_ = std::fopen(name_.c_str(), "rb");
    if (stream_ == nullptr) fail(name_, ": cannot read: ", std::generic_category().message(errno));
  }

  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { std::fclose(stream_); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t remaining() const { return remaining_; }

  std::string read_up_to(std::uint64_t count) {
    std::string bytes(std::min(count, remaining_), '\0');
    if (std::fread(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) {
      fail(name_, ": cannot read: the file shrank or its device failed");
    }
    remaining_ -= bytes.size();
    return bytes;
  }

  std::string read(std::uint64_t count, std::string_view part) {
    require_at_least(count, part);
    return read_up_to(count);
  }

  void require_exactly(std::uint64_t count, std::string_view part) const {
    require_at_least(count, part);
    if (count < remaining_) {
      fail(name_, ": expected the file to end after ", count, " bytes of ", part, ", found ",
           remaining_ - count, " more");
    }
  }

 private:
  void require_at_least(std::uint64_t count, std::string_view part) const {
    if (count > remaining_) {
      fail(name_, ": truncated: expected ", count, " bytes of ", part, ", found ", remaining_);
    }
  }

  std::string name_;
  std::uint64_t remaining_ = 0;
  std::FILE* stream_ = nullptr;
};

// Text from a file, made fit for a message: short, on one line, and with the bytes spelled out that
// are controls or not UTF-8.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 120;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string shown = "\"";
  std::size_t at = 0;
  for (std::size_t valid_end = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (at >= longest && (at >= valid_end || byte / 64 != 2)) break;  // between two letters
    if (at >= valid_end) valid_end = at + utf8_length(text.substr(at, longest + 4));
    if (at < valid_end && byte >= 0x20 && byte != 0x7f) {
      shown += text[at];
    } else {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    }
  }
  return shown + (at < text.size() ? "...\"" : "\"");
}

}  // namespace leftinv::detail
