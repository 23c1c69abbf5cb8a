#include "leftinv/io/png.hpp"

#include <doctest/doctest.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/scratch.hpp"

namespace {

using leftinv::Picture;
using leftinv::read_png;
using leftinv::write_png;
using leftinv::testing::Scratch;
using namespace std::string_literals;

Picture pattern(int width, int height, int channels) {
  Picture picture{width, height, channels, {}};
  for (int i = 0; i < width * height * channels; ++i) {
    picture.pixels.push_back(static_cast<std::uint8_t>(i * i + 37 * i));
  }
  return picture;
}

std::string big_endian(std::uint64_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

const Bytef* bytes(const std::string& text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32_z(0, bytes(body), body.size()));
}

struct Header {
  unsigned width;
  unsigned height;
  char depth;
  char colour_type = PNG_COLOR_TYPE_GRAY;
  char interlace = PNG_INTERLACE_NONE;
};

// The kinds of file that write_png never makes. Each row starts with its filter byte.
void assemble(const std::filesystem::path& path, const Header& header, const std::string& rows,
              const std::string& chunks = "") {
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes(rows), rows.size());
  packed.resize(size);
  std::ofstream(path, std::ios::binary)
      << "\x89PNG\r\n\x1a\n"
      << chunk("IHDR", big_endian(header.width) + big_endian(header.height) + header.depth +
                           header.colour_type + "\0\0"s + header.interlace)
      << chunks << chunk("IDAT", packed) << chunk("IEND", "");
}

TEST_CASE("a picture survives a round trip with any number of channels") {
  const Scratch scratch;
  for (int channels = 1; channels <= 4; ++channels) {
    CAPTURE(channels);
    const Picture picture = pattern(7, 5, channels);
    write_png(scratch.path("a.png"), picture);
    CHECK(read_png(scratch.path("a.png")) == picture);
  }
}

TEST_CASE("a picture survives a round trip at any depth") {
  const Scratch scratch;
  for (const int depth : {1, 2, 4, 16}) {
    CAPTURE(depth);
    Picture picture = pattern(7, 5, depth == 16 ? 4 : 1);
    picture.depth = depth;
    for (std::uint16_t& value : picture.pixels) value = (value * 251 / 2) & picture.largest();
    write_png(scratch.path("a.png"), picture);
    CHECK(read_png(scratch.path("a.png")) == picture);
  }
}

TEST_CASE("values are read as they are stored, at their depth") {
  const Scratch scratch;
  const auto path = scratch.path("a.png");
  assemble(path, {2, 1, 8}, "\0\x40\x80"s, chunk("gAMA", big_endian(100'000)));
  CHECK(read_png(path) == Picture{2, 1, 1, {64, 128}});
  assemble(path, {3, 1, 16}, "\0\0\1\0\2\x0f\xff"s, chunk("sBIT", "\x0c"));
  CHECK(read_png(path) == Picture{3, 1, 1, {1, 2, 4095}, 16});
  assemble(path, {1, 1, 16, PNG_COLOR_TYPE_GA}, "\0\x12\x34\0\0"s);
  CHECK(read_png(path) == Picture{1, 1, 2, {0x1234, 0}, 16});
  assemble(path, {2, 1, 1}, "\0\x80"s);
  CHECK(read_png(path) == Picture{2, 1, 1, {1, 0}, 1});
  assemble(path, {3, 1, 4}, "\0\x5a\xf0"s);
  CHECK(read_png(path) == Picture{3, 1, 1, {5, 10, 15}, 4});

  // Of 2 x 3 pixels, Adam7's passes 1, 5, 6 and 7 hold the first, the fifth, the second and sixth,
  // and the middle row.
  assemble(path, {2, 3, 16, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_ADAM7},
           "\0\1\1\0\1\5\0\1\2\0\1\6\0\1\3\1\4"s);
  CHECK(read_png(path) == Picture{2, 3, 1, {257, 258, 259, 260, 261, 262}, 16});
}

TEST_CASE("a palette gives its colours, and a transparent colour an alpha channel") {
  const Scratch scratch;
  const auto path = scratch.path("a.png");
  const std::string palette = chunk("gAMA", big_endian(100'000)) + chunk("PLTE", "\1\2\3\4\5\6");
  assemble(path, {2, 1, 8, PNG_COLOR_TYPE_PALETTE}, "\0\1\0"s, palette);
  CHECK(read_png(path) == Picture{2, 1, 3, {4, 5, 6, 1, 2, 3}});
  assemble(path, {2, 1, 1, PNG_COLOR_TYPE_PALETTE}, "\0\x80"s, palette + chunk("tRNS", "\7"));
  CHECK(read_png(path) == Picture{2, 1, 4, {4, 5, 6, 255, 1, 2, 3, 7}});
  assemble(path, {2, 1, 16}, "\0\1\2\3\4"s, chunk("tRNS", "\3\4"));
  CHECK(read_png(path) == Picture{2, 1, 2, {0x102, 0xffff, 0x304, 0}, 16});
}

TEST_CASE("an inconsistent picture is refused before a file is made") {
  const Scratch scratch;
  const auto path = scratch.path("a.png");
  CHECK_THROWS_WITH(write_png(path, pattern(0, 3, 1)), doctest::Contains("found 0 x 3"));
  CHECK_THROWS_WITH(write_png(path, pattern(2, 2, 5)), doctest::Contains("channels, found 5"));
  CHECK_THROWS_WITH(write_png(path, Picture{2, 2, 1, {1, 2, 3}}),
                    doctest::Contains("expected 2 x 2 x 1 pixel values, found 3"));
  CHECK_THROWS_WITH(write_png(path, Picture{1, 1, 1, {256}}), doctest::Contains("found 256"));
  CHECK_THROWS_WITH(write_png(path, Picture{1, 1, 1, {1}, 12}), doctest::Contains("found 12"));
  CHECK_FALSE(std::filesystem::exists(path));
  CHECK_THROWS_WITH(write_png(scratch.path("absent/a.png"), pattern(1, 1, 1)),
                    doctest::Contains("absent/a.png: cannot write"));
}

TEST_CASE("a missing, foreign, truncated or enormous file is refused by name") {
  const Scratch scratch;
  const auto path = scratch.path("a.png");
  CHECK_THROWS_AS(read_png(path), leftinv::Error);
  std::ofstream(path) << "this is a text file";
  CHECK_THROWS_WITH(read_png(path), doctest::Contains("a.png: cannot read it as a PNG file"));
  write_png(path, pattern(64, 64, 3));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  CHECK_THROWS_WITH(read_png(path), doctest::Contains("a.png: the PNG file is damaged"));
  assemble(path, {30'000, 30'000, 16}, "\0"s);
  CHECK_THROWS_WITH(read_png(path), doctest::Contains("too short for its width and height"));
  assemble(path, {900'000, 900'000, 8}, "\0"s);
  CHECK_THROWS_WITH(read_png(path), doctest::Contains("found 900000 x 900000 x 1"));
}

}  // namespace
