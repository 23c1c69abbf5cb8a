// The safetensors format: a little-endian 64-bit length, a JSON header of that length, and then
// the tensors' bytes, which cover the rest of the file with no gap and no overlap.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include "leftinv/base/error.hpp"
#include "leftinv/base/linkage.hpp"
#include "leftinv/io/atomic_file.hpp"
#include "leftinv/io/elements.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/io/safetensors_header.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

// The format's own limit.
inline constexpr std::uint64_t max_safetensors_header = 100'000'000;

// torch.save writes a zip archive, or before PyTorch 1.6 a bare pickle, which opens with 0x80 and
// its protocol. A header's length can begin with the same bytes, but a brace follows it.
inline void refuse_pickle(const std::string& file, std::string_view start) {
  const bool is_pickle = start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  if (!is_pickle && !start.starts_with("PK\3\4")) return;
  const std::string literal = python_literal(file);
  throw FoundPickle(
      file + ": expected a safetensors file, found a PyTorch pickle. Convert it in Python:\n" +
      "import torch, safetensors.torch; safetensors.torch.save_file({k: v.contiguous().clone() " +
      "for k, v in torch.load(" + literal +
      ", map_location=\"cpu\", weights_only=True).items()}, " +
      python_literal(file + ".safetensors") + ")");
}

inline std::string read_safetensors_header(InputFile& file) {
  const std::string start = file.read(8, "header length");
  const std::string brace = file.read_up_to(1);
  const std::uint64_t length = unsigned_from(start, std::endian::little);
  if (brace != "{" || length > max_safetensors_header) refuse_pickle(file.name(), start);
  if (length < 2 || length > max_safetensors_header) {
    fail(file.name(), ": not a safetensors file: expected a header length from 2 to ",
         max_safetensors_header, ", found ", length, " in the bytes ", excerpt(start));
  }
  if (brace.size() + file.remaining() < length) {
    fail(file.name(), ": truncated: expected ", length, " bytes of header, found ",
         brace.size() + file.remaining());
  }
  if (brace != "{") {
    fail(file.name(), ": not a safetensors file: expected \"{\" at byte 8, found ", excerpt(brace));
  }
  std::string header = brace + file.read_up_to(length - 1);
  // The JSON parser would take a zero byte for the end and ignore what follows.
  if (const std::size_t zero = header.find('\0'); zero != std::string::npos) {
    fail(file.name(), ", byte ", zero + 1, " of the header: expected JSON, found a zero byte");
  }
  return header;
}

LEFTINV_BODY TensorFile read_safetensors(const std::filesystem::path& path) {
  InputFile file(path);
  const std::string text = read_safetensors_header(file);
  SafetensorsHeader header(file.name());
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &header);

  std::uint64_t covered = 0;
  for (const auto& [offsets, name] : header.layout) {
    const std::string place = tensor_place(file.name(), name);
    header.contents.tensors[name].require_size(offsets.second - offsets.first, place);
    if (offsets.first != covered) {
      fail(place, ": expected its data at offset ", covered, ", found ", offsets.first,
           offsets.first < covered ? ", which overlaps another tensor" : ", which leaves a gap");
    }
    covered = offsets.second;
  }
  file.require_exactly(covered, "tensor data");
  for (const auto& [offsets, name] : header.layout) {
    header.contents.tensors[name].bytes = file.read_up_to(offsets.second - offsets.first);
  }
  return std::move(header.contents);
}

LEFTINV_BODY void write_safetensors(const std::filesystem::path& path, const TensorFile& contents) {
  const std::string file = path.string();
  const auto quoted = [&](const std::string& text) {
    try {
      return nlohmann::json(text).dump();
    } catch (const nlohmann::json::exception&) {
      fail(file, ": expected names and metadata in UTF-8, found ", excerpt(text));
    }
  };
  const auto add_member = [&](std::string& object, const std::string& key,
                              const std::string& value) {
    if (!object.empty()) object += ',';
    object += quoted(key) + ':' + value;
  };

  std::string members;
  std::string metadata;
  for (const auto& [key, text] : contents.metadata) add_member(metadata, key, quoted(text));
  if (!metadata.empty()) add_member(members, std::string(metadata_key), '{' + metadata + '}');

  // Widest elements first, after a header padded to 8 bytes: every tensor is then aligned.
  std::string data;
  for (const std::size_t size : {8U, 4U, 2U, 1U}) {
    for (const auto& [name, tensor] : contents.tensors) {
      const std::string place = tensor_place(file, name);
      if (element_type_of_dtype(tensor.dtype, place).size != size) continue;
      if (name == metadata_key) fail(place, ": the format reserves this name");
      tensor.require_size(tensor.bytes.size(), place);
      std::string entry = R"({"dtype":")" + tensor.dtype + R"(","shape":[)";
      for (const std::size_t extent : tensor.shape) {
        if (entry.back() != '[') entry += ',';
        entry += std::to_string(extent);
      }
      entry += R"(],"data_offsets":[)" + std::to_string(data.size()) + ",";
      data += tensor.bytes;
      add_member(members, name, entry + std::to_string(data.size()) + "]}");
    }
  }
  std::string header = '{' + members + '}';
  header.resize((header.size() + 7) / 8 * 8, ' ');
  if (header.size() > max_safetensors_header) {
    fail(file, ": expected a header of at most ", max_safetensors_header, " bytes, found ",
         header.size());
  }
  std::string start;
  append_little_endian(start, header.size(), 8);
  write_atomically(path, data.insert(0, start + header));
}

}  // namespace leftinv::detail
