#include "leftinv/io/atomic_file.hpp"

#include <sys/resource.h>

#include <csignal>

#include "files.hpp"

using namespace leftinv::testing;
using leftinv::detail::write_atomically;
namespace fs = std::filesystem;

namespace {

// Writes beyond the limit fail partway, as they do on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit earlier_{};
};

void write_to_full_disk(const fs::path& path) {
  const FileSizeLimit limit(100);
  write_atomically(path, std::string(1000, 'x'));
}

auto file_count(const Scratch& scratch) {
  return std::distance(fs::directory_iterator(scratch.path()), fs::directory_iterator());
}

}  // namespace

TEST_CASE("an atomic write replaces the bytes and keeps links and permissions") {
  const Scratch scratch;
  const fs::path file = scratch.path("file");
  const auto shared = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  write_atomically(file, "the earlier bytes");
  fs::permissions(file, shared);
  fs::create_symlink(file, scratch.path("link"));
  write_atomically(scratch.path("link"), "new");
  CHECK(bytes_of(file) == "new");
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(fs::status(file).permissions() == shared);
  CHECK(file_count(scratch) == 2);
}

TEST_CASE("a failed write leaves the earlier file whole and nothing else") {
  const Scratch scratch;
  const fs::path file = put(scratch.path("file"), "earlier");
  CHECK_REFUSED(write_to_full_disk(file), "file: cannot write");
  CHECK_REFUSED(write_atomically(scratch.path("absent/file"), ""), "absent/file: cannot write");
  CHECK_REFUSED(write_atomically(scratch.path(), ""), "expected a regular file");
  CHECK(bytes_of(file) == "earlier");
  CHECK(file_count(scratch) == 1);
}

TEST_CASE("a read-only file is not replaced, even by root or through a link") {
  const Scratch scratch;
  const fs::path file = put(scratch.path("file"), "earlier");
  fs::create_symlink("file", scratch.path("link"));
  for (const fs::perms mode : {fs::perms::none, fs::perms::owner_read | fs::perms::group_read}) {
    fs::permissions(file, mode);
    CHECK_REFUSED(write_atomically(file, "new"), "found a read-only one");
    CHECK_REFUSED(write_atomically(scratch.path("link"), "new"), "found a read-only one");
  }
  CHECK(bytes_of(file) == "earlier");
  CHECK(file_count(scratch) == 2);
}

TEST_CASE("a write goes through links to a file that does not exist yet") {
  const Scratch scratch;
  fs::create_directory(scratch.path("runs"));
  fs::create_symlink("runs/latest", scratch.path("link"));
  fs::create_symlink("seventh", scratch.path("runs/latest"));
  write_atomically(scratch.path("link"), "new");
  CHECK(bytes_of(scratch.path("runs/seventh")) == "new");
  CHECK(fs::is_symlink(scratch.path("link")));
  CHECK(fs::is_symlink(scratch.path("runs/latest")));

  fs::create_symlink("loop", scratch.path("loop"));
  fs::create_symlink("absent/file", scratch.path("astray"));
  for (const char* name : {"loop", "astray"}) {
    CHECK_REFUSED(write_atomically(scratch.path(name), "new"), "cannot write");
    CHECK(fs::is_symlink(scratch.path(name)));
  }
}

// Only root can give a file away.
TEST_CASE("a replaced file keeps its owner and its group" * doctest::skip(geteuid() != 0)) {
  const Scratch scratch;
  const fs::path file = put(scratch.path("file"), "earlier");
  REQUIRE(chown(file.c_str(), 1234, 5678) == 0);
  write_atomically(file, "new");
  struct stat now{};
  REQUIRE(stat(file.c_str(), &now) == 0);
  CHECK(now.st_uid == 1234);
  CHECK(now.st_gid == 5678);
}
