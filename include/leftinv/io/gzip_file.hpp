// A file that may be gzipped, read from its start. Link with zlib.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

// zlib passes a file that is not compressed through unchanged.
class GzipFile {
 public:
  explicit GzipFile(const std::filesystem::path& path)
      : name_(path.string()), stream_(gzopen(name_.c_str(), "rb")) {
    if (stream_ == nullptr) fail(name_, ": cannot read: ", std::generic_category().message(errno));
  }

  GzipFile(const GzipFile&) = delete;
  GzipFile& operator=(const GzipFile&) = delete;
  ~GzipFile() { gzclose(stream_); }

  // The unpacked length is not known beforehand, so memory grows only with what arrives.
  template <class Bytes = std::string>
  Bytes read(std::size_t count, std::string_view part) {
    constexpr std::size_t chunk = std::size_t{1} << 20U;
    Bytes bytes;
    while (bytes.size() < count) {
      const std::size_t filled = bytes.size();
      bytes.resize(std::min(count, filled + chunk));
      const std::size_t found = filled + fill(bytes.data() + filled, bytes.size() - filled);
      if (found < bytes.size()) {
        fail(name_, ": truncated: expected ", count, " bytes of ", part, ", found ", found);
      }
    }
    return bytes;
  }

  // Reading past the data is also what makes zlib verify the checksum.
  void require_end() {
    char extra = 0;
    if (fill(&extra, 1) != 0) fail(name_, ": expected the file to end after its data, found more");
    int status = Z_OK;
    gzerror(stream_, &status);
    if (status != Z_OK) fail(name_, ": truncated: expected a gzip checksum, found the file's end");
  }

 private:
  std::size_t fill(void* destination, std::size_t count) {
    const int found = gzread(stream_, destination, static_cast<unsigned>(count));
    int status = Z_OK;
    if (found < 0) fail(gzerror(stream_, &status), ": the file is damaged or cannot be read");
    return static_cast<std::size_t>(found);
  }

  std::string name_;
  gzFile stream_;
};

}  // namespace leftinv::detail
