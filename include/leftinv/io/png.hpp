// The values that PNG files store, with no correction of gamma or colour. Needs libpng: the CMake
// target is leftinv::png.
#pragma once

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/atomic_file.hpp"
#include "leftinv/io/input_file.hpp"

namespace leftinv {

// Rows run from the top, and the channels of a pixel are adjacent: grey, grey and alpha, RGB or
// RGBA for 1, 2, 3 or 4 channels.
struct Picture {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint16_t> pixels;
  int depth = 8;  // bits in a value: 8 or 16, and for grey alone also 1, 2 or 4

  // The value that stands for white, or for opaque.
  [[nodiscard]] int largest() const { return (1 << depth) - 1; }

  friend bool operator==(const Picture&, const Picture&) = default;
};

namespace detail::png {

// A header of a few bytes can claim any size.
inline constexpr std::uint64_t max_values = std::uint64_t{1} << 30U;
inline constexpr std::uint64_t best_compression = 1032;  // of the deflate format

inline std::uint64_t value_count(const Picture& picture) {
  return static_cast<std::uint64_t>(picture.width) * static_cast<std::uint64_t>(picture.height) *
         static_cast<std::uint64_t>(picture.channels);
}

// libpng's state while it reads or writes one file.
class Codec {
 public:
  enum class Job : std::uint8_t { read, write };

  Codec(Job job, std::string file) : job_(job), file_(std::move(file)) {
    const auto create = job == Job::read ? png_create_read_struct : png_create_write_struct;
    png_ = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    if (png_ == nullptr) fail(file_, ": cannot start libpng " PNG_LIBPNG_VER_STRING);
    info_ = png_create_info_struct(png_);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    if (job_ == Job::read) {
      png_destroy_read_struct(&png_, &info_, nullptr);
    } else {
      png_destroy_write_struct(&png_, &info_);
    }
  }

  // libpng leaves `calls` by longjmp on an error, so they must own nothing.
  void run(std::string_view failure, const auto& calls) {
    if (info_ == nullptr) throw std::bad_alloc();
    // NOLINTNEXTLINE(cert-err52-cpp)
    if (setjmp(png_jmpbuf(png_)) != 0) fail(file_, ": ", failure, ": ", reason_.data());
    calls(png_, info_);
  }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    auto& reason = static_cast<Codec*>(png_get_error_ptr(png))->reason_;
    std::string_view(message).copy(reason.data(), reason.size() - 1);
    png_longjmp(png, 1);
  }

  Job job_;
  std::string file_;
  std::array<char, 200> reason_{};
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

inline void take_bytes(png_structp png, png_bytep to, std::size_t count) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it ends too early");
  std::copy_n(rest.data(), count, to);
  rest.remove_prefix(count);
}

// No exception may pass through libpng.
inline void append_bytes(png_structp png, png_bytep from, std::size_t count) {
  bool appended = true;
  try {
    static_cast<std::string*>(png_get_io_ptr(png))->append(from, from + count);
  } catch (const std::bad_alloc&) {
    appended = false;
  }
  if (!appended) png_error(png, "out of memory");
}

inline void require_consistent(const Picture& picture, const std::string& file) {
  if (picture.width < 1 || picture.height < 1) {
    fail(file, ": expected a picture of at least 1 x 1 pixels, found ", picture.width, " x ",
         picture.height);
  }
  if (picture.channels < 1 || picture.channels > 4) {
    fail(file, ": expected 1 to 4 channels, found ", picture.channels);
  }
  if (picture.pixels.size() != value_count(picture)) {
    fail(file, ": expected ", picture.width, " x ", picture.height, " x ", picture.channels,
         " pixel values, found ", picture.pixels.size());
  }
  const int depth = picture.depth;
  const bool shallow = picture.channels == 1 && (depth == 1 || depth == 2 || depth == 4);
  if (depth != 8 && depth != 16 && !shallow) {
    fail(file, ": expected a depth of 8 or 16, or with one channel 1, 2 or 4, found ", depth);
  }
  if (const int most = std::ranges::max(picture.pixels); most > picture.largest()) {
    fail(file, ": expected values up to ", picture.largest(), " at a depth of ", depth, ", found ",
         most);
  }
}

}  // namespace detail::png

inline void write_png(const std::filesystem::path& path, const Picture& picture) {
  using detail::png::Codec;
  detail::png::require_consistent(picture, path.string());
  constexpr std::array<int, 4> colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA,
                                            PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  const std::size_t row_values = picture.pixels.size() / static_cast<std::size_t>(picture.height);
  std::vector<png_byte> row(2 * row_values);
  std::string bytes;
  Codec codec(Codec::Job::write, path.string());
  codec.run("cannot write the PNG file", [&](png_structp png, png_infop info) {
    png_set_write_fn(png, &bytes, detail::png::append_bytes, [](png_structp) {});
    png_set_IHDR(png, info, static_cast<png_uint_32>(picture.width),
                 static_cast<png_uint_32>(picture.height), picture.depth,
                 colour_types[static_cast<std::size_t>(picture.channels - 1)], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_packing(png);
    for (std::size_t first = 0; first < picture.pixels.size(); first += row_values) {
      png_byte* next = row.data();
      for (std::size_t i = first; i < first + row_values; ++i) {
        if (picture.depth == 16) *next++ = static_cast<png_byte>(picture.pixels[i] >> 8U);
        *next++ = static_cast<png_byte>(picture.pixels[i]);
      }
      png_write_row(png, row.data());
    }
    png_write_end(png, nullptr);
  });
  detail::write_atomically(path, bytes);
}

// Keeps the file's channels and depth. A palette gives its colours, and a colour that is marked as
// transparent gives an alpha channel, both at a depth of at least 8.
inline Picture read_png(const std::filesystem::path& path) {
  using detail::png::Codec;
  detail::InputFile file(path);
  const std::string bytes = file.read_up_to(file.remaining());
  std::string_view rest = bytes;
  Picture picture;
  Codec codec(Codec::Job::read, file.name());
  codec.run("cannot read it as a PNG file", [&](png_structp png, png_infop info) {
    png_set_read_fn(png, &rest, detail::png::take_bytes);
    png_read_info(png, info);
    const bool palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    const bool keyed = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    picture.width = static_cast<int>(png_get_image_width(png, info));
    picture.height = static_cast<int>(png_get_image_height(png, info));
    picture.channels = (palette ? 3 : png_get_channels(png, info)) + (keyed ? 1 : 0);
    picture.depth = std::max<int>(png_get_bit_depth(png, info), palette || keyed ? 8 : 1);
    if (palette || keyed) png_set_expand(png);
  });
  if (detail::png::value_count(picture) > detail::png::max_values) {
    detail::fail(file.name(), ": expected at most ", detail::png::max_values,
                 " pixel values, found ", picture.width, " x ", picture.height, " x ",
                 picture.channels);
  }

  const auto height = static_cast<std::size_t>(picture.height);
  const std::size_t value_bytes = picture.depth == 16 ? 2 : 1;
  std::vector<png_byte> stored;
  codec.run("the PNG file is damaged", [&](png_structp png, png_infop info) {
    if (png_get_rowbytes(png, info) * height > rest.size() * detail::png::best_compression)
      png_error(png, "it is too short for its width and height");
    png_set_packing(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const std::size_t row_bytes = png_get_rowbytes(png, info);
    stored.resize(row_bytes * height);
    if (stored.size() != detail::png::value_count(picture) * value_bytes)
      png_error(png, "its chunks disagree about its channels");
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < height; ++y) png_read_row(png, &stored[y * row_bytes], nullptr);
    }
    png_read_end(png, nullptr);
  });
  picture.pixels.resize(stored.size() / value_bytes);
  const png_byte* next = stored.data();
  for (std::uint16_t& value : picture.pixels) {
    value = value_bytes == 2 ? png_get_uint_16(next) : *next;
    next += value_bytes;
  }
  return picture;
}

}  // namespace leftinv
