// What files survive: a killed writer, a full disk, and a reader that is short of memory.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "files.hpp"
#include "leftinv/io/idx.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/io/table.hpp"
#include "leftinv/leftinv.hpp"
#include "leftinv/runtime/model_file.hpp"

using namespace leftinv;
using namespace leftinv::testing;
using namespace std::string_literals;

namespace {

// Sanitizers reserve terabytes of addresses, so no cap on memory can be set under them.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#elif defined(__has_feature)
constexpr bool sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool sanitized = false;
#endif

enum class End : std::uint8_t { returned, refused, out_of_memory, killed, otherwise };

// How `work` ends in a child process that has the limit.
End end_of(int resource, rlim_t most, const std::function<void()>& work) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const auto leave = [](End end) { _exit(static_cast<int>(end)); };
    const rlimit limit{most, most};
    if (setrlimit(resource, &limit) != 0) leave(End::otherwise);
    try {
      work();
      leave(End::returned);
    } catch (const std::bad_alloc&) {
      leave(End::out_of_memory);
    } catch (const Error&) {
      leave(End::refused);
    } catch (...) {
      leave(End::otherwise);
    }
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  if (WIFEXITED(status)) return static_cast<End>(WEXITSTATUS(status));
  return WTERMSIG(status) == SIGKILL ? End::killed : End::otherwise;
}

}  // namespace

// A write past RLIMIT_FSIZE raises SIGXFSZ and then fails, so the save stops at a chosen byte.
TEST_CASE("a save that is killed, or finds no room, leaves the earlier model whole") {
  using Net = Chain<Linear<30, 30>>;
  const Scratch scratch;
  const auto path = scratch.path("model.safetensors");
  save(Model<Net>{Seed{1}}, path);
  const std::string earlier = bytes_of(path);
  const Model<Net> later{Seed{2}};
  const auto save_within = [&](std::size_t room, void (*when_full)(int)) {
    return end_of(RLIMIT_FSIZE, room, [&] {
      std::signal(SIGXFSZ, when_full);
      save(later, path);
    });
  };
  for (const std::size_t room : {std::size_t{0}, earlier.size() / 2, earlier.size() - 1}) {
    CHECK(save_within(room, [](int /*signal*/) { std::raise(SIGKILL); }) == End::killed);
    CHECK(save_within(room, SIG_IGN) == End::refused);
    CHECK(bytes_of(path) == earlier);
  }
  CHECK(save_within(earlier.size(), SIG_IGN) == End::returned);
  CHECK(std::ranges::equal(load<Net>(path).parameters(), later.parameters()));
}

TEST_CASE("a claim of gigabytes is refused within 1 GB of memory" * doctest::skip(sanitized)) {
  const Scratch scratch;
  const auto path = scratch.path("claim.npy");
  const auto reading = [&](const std::string& bytes, const auto& read) {
    put(path, bytes + std::string(4096, '\0'));
    return end_of(RLIMIT_AS, 1'000'000'000, [&] { static_cast<void>(read(path)); });
  };
  const auto with_length = [](std::string start, const std::string& header, std::size_t size) {
    detail::append_little_endian(start, header.size(), size);
    return start + header;
  };
  const std::string npy = with_length(
      "\x93NUMPY\1\0"s, "{'descr': '<f8', 'fortran_order': False, 'shape': (60000, 60000)}", 2);
  const std::string tensors = with_length(
      "", R"({"a":{"dtype":"F64","shape":[60000,60000],"data_offsets":[0,28800000000]}})", 8);

  CHECK(reading(npy, read_npy<double>) == End::refused);
  CHECK(reading(npy, [](const auto& file) { return read_table(file); }) == End::refused);
  CHECK(reading("\x93NUMPY\2\0\xff\xff\xff\xff"s, read_npy<double>) == End::refused);
  CHECK(reading(tensors, detail::read_safetensors) == End::refused);
  CHECK(reading("\xff\xff\xff\xff\0\0\0\0{"s, detail::read_safetensors) == End::refused);
  CHECK(reading("\0\0\x08\1\xff\xff\xff\xff"s, read_idx) == End::refused);

  const auto believe = [&](const auto& /*file*/) {
    return put(path, std::string(2'000'000'000, 'x'));
  };
  CHECK(reading("", believe) == End::out_of_memory);
}

TEST_CASE("a small file whose graph asks for gigabytes is refused by the limit, within 1 GB" *
          doctest::skip(sanitized)) {
  const Scratch scratch;
  const Model<Chain<Linear<2, 2>>> model;
  const auto loading = [&](const std::vector<detail::Statement>& statements, int repeats = 1) {
    detail::Definition definition = detail::network_of(model).definition();
    detail::Script& script = definition.forward[0] = {};
    for (; repeats > 0; --repeats)
      script.statements.insert(script.statements.end(), statements.begin(), statements.end());
    script.result = static_cast<int>(script.statements.size());
    detail::write_safetensors(scratch.path("model"),
                              detail::model_file(definition, model.parameters().data()));
    return end_of(RLIMIT_AS, rlim_t{1} << 30U, [&] {
      try {
        load_any<double>(scratch.path("model"));
      } catch (const Error& error) {
        if (std::string(error.what()).find("expected at most") != std::string::npos ||
            std::string(error.what()).find("needs at most") != std::string::npos)
          throw;
      }
    });
  };
  const auto copies = [](int of, int count) {
    return detail::Statement{"stride", {of}, {0, 0, count, 0}};
  };
  const detail::Statement square{
      "map", {1, 2}, {}, {}, detail::tape_function<detail::Operation<detail::Op::add>>()};
  CHECK(loading({copies(0, 2)}) == End::returned);
  CHECK(loading({copies(0, 1 << 30)}) == End::refused);
  CHECK(loading({copies(0, 1 << 21)}, 1000) == End::refused);
  CHECK(loading({copies(0, 1 << 12), {"transpose", {1}}, square, {"sum", {3}}, copies(4, 2)}) ==
        End::refused);
  CHECK(loading({copies(0, 1 << 16), {"transpose", {1}}, square}) == End::refused);
  CHECK(loading({copies(0, 65521), {"transpose", {1}}, {"harmonics", {2}, {65521, 4000, 1, 0}}}) ==
        End::refused);
}
