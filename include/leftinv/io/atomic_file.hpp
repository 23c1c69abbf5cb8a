// Replacing a file in one step: a reader sees the old bytes or the new ones, never a mixture.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/arithmetic.hpp"

namespace leftinv::detail {

// A new file that removes itself unless it takes the target's place. It lies beside the target
// because rename is atomic only within one file system.
class Replacement {
 public:
  explicit Replacement(const std::filesystem::path& path) : name_(path.string()) {
    if (struct stat found{}; ::stat(name_.c_str(), &found) == 0) {
      require_writable(earlier_.emplace(found));
    } else {
      require(errno == ENOENT && !name_.empty());
    }
    target_ = end_of_links(path).string();
    folder_ = target_.substr(0, target_.rfind('/') + 1) + ".";
    for (int attempt = 0; descriptor_ < 0; ++attempt) {
      temporary_ = folder_ + "leftinv-" + std::to_string(::getpid()) + "-" +
                   std::to_string(attempt) + ".tmp";
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                           earlier_ ? 0600U : 0666U);
      if (descriptor_ < 0 && errno == EACCES) {
        fail(name_, ": cannot write: expected a folder in which files may be made, found ", folder_,
             " closed to this user");
      }
      require(descriptor_ >= 0 || errno == EEXIST);
    }
  }

  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!committed_) ::unlink(temporary_.c_str());
  }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      require(written >= 0 || errno == EINTR);
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  // Some file systems cannot sync a folder, so that step may fail.
  void commit() {
    if (earlier_) inherit(*earlier_);
    require(::fsync(descriptor_) == 0);
    require(::close(std::exchange(descriptor_, -1)) == 0);
    require(std::rename(temporary_.c_str(), target_.c_str()) == 0);
    committed_ = true;
    descriptor_ = ::open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ >= 0) ::fsync(descriptor_);
  }

 private:
  // A symbolic link stays a link, whether or not its file exists yet. stat has ruled out a loop.
  static std::filesystem::path end_of_links(std::filesystem::path path) {
    for (std::error_code not_a_link;;) {
      const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) return path;
      path = path.parent_path() / next;
    }
  }

  // rename checks only the folder's permissions, so the file's are checked here. A file with no
  // write bit is refused even for root.
  void require_writable(const struct stat& file) const {
    if (!S_ISREG(file.st_mode)) {
      fail(name_, ": cannot write: expected a regular file, found a folder or a device");
    }
    if ((file.st_mode & 0222U) == 0 || ::faccessat(AT_FDCWD, name_.c_str(), W_OK, AT_EACCESS) != 0)
      fail(name_, ": cannot write: expected a writable file, found a read-only one");
  }

  // Copies the owner, the group and the permissions, as far as this user and file system allow. If
  // the group cannot be kept, the new group gets only the rights that all users had.
  void inherit(const struct stat& file) const {
    const bool same_group = ::fchown(descriptor_, file.st_uid, file.st_gid) == 0 ||
                            ::fchown(descriptor_, ::geteuid(), file.st_gid) == 0;
    const mode_t mode = file.st_mode & 0777U;
    ::fchmod(descriptor_, same_group ? mode : (mode & 0707U) | (mode & 07U) << 3U);
  }

  void require(bool succeeded) const {
    if (!succeeded) fail(name_, ": cannot write: ", std::generic_category().message(errno));
  }

  std::string name_;
  std::string target_;
  std::string folder_;
  std::string temporary_;
  std::optional<struct stat> earlier_;
  int descriptor_ = -1;
  bool committed_ = false;
};

inline void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  Replacement file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace leftinv::detail
