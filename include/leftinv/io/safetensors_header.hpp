// The grammar of a safetensors header:
//   {"__metadata__": {KEY: TEXT, ...},
//    NAME: {"dtype": TEXT, "shape": [N, ...], "data_offsets": [BEGIN, END]}, ...}
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/io/input_file.hpp"
#include "leftinv/io/shape.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

inline constexpr std::string_view metadata_key = "__metadata__";

// Receives nlohmann-json's SAX events. A document tree would hide repeated keys, and would be
// built to any depth before it could be checked.
class SafetensorsHeader {
 public:
  using Offsets = std::pair<std::uint64_t, std::uint64_t>;

  explicit SafetensorsHeader(std::string file) : file_(std::move(file)) {}

  TensorFile contents;  // without the tensors' bytes
  std::multimap<Offsets, std::string> layout;

  bool start_object(std::size_t /*size*/) {
    switch (next_) {
      case Next::header: return expect(Next::entry);
      case Next::metadata: return expect(Next::metadata_text);
      case Next::tensor: fields_seen_ = 0; return expect(Next::field);
      default: refuse("an object");
    }
  }

  bool key(const std::string& name) {
    if (next_ == Next::entry) return begin_entry(name);
    key_ = name;
    if (next_ == Next::metadata_text) return true;
    if (name == "dtype") return begin_field(Next::dtype, 1);
    if (name == "shape") return begin_field(Next::shape, 2);
    if (name == "data_offsets") return begin_field(Next::offsets, 4);
    refuse(excerpt(name));
  }

  bool end_object() {
    if (next_ == Next::field && fields_seen_ != 7) refuse("only some of them");
    return expect(Next::entry);
  }

  bool start_array(std::size_t /*size*/) {
    if (next_ != Next::shape && next_ != Next::offsets) refuse("a list");
    numbers_.clear();
    return expect(next_ == Next::shape ? Next::extent : Next::offset);
  }

  bool end_array() {
    if (next_ == Next::extent) {
      contents.tensors[entry_].shape = numbers_;
    } else if (numbers_.size() == 2 && numbers_[0] <= numbers_[1]) {
      layout.emplace(Offsets{numbers_[0], numbers_[1]}, entry_);
    } else {
      refuse(shape_text(numbers_));
    }
    return expect(Next::field);
  }

  bool string(const std::string& text) {
    if (next_ == Next::metadata_text) {
      if (!contents.metadata.emplace(key_, text).second) refuse_repeated(key_);
      return true;
    }
    if (next_ != Next::dtype) refuse(excerpt(text));
    contents.tensors[entry_].dtype = text;
    return expect(Next::field);
  }

  bool number_unsigned(std::uint64_t number) {
    if (next_ != Next::extent && next_ != Next::offset) refuse(std::to_string(number));
    if (numbers_.size() == max_stored_rank) refuse("a longer list");
    numbers_.push_back(number);
    return true;
  }

  // The reference implementation reads a null in place of the metadata.
  bool null() {
    if (next_ != Next::metadata) refuse("null");
    return expect(Next::entry);
  }

  bool number_integer(std::int64_t number) const { refuse(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) const { refuse(excerpt(text)); }
  bool boolean(bool truth) const { refuse(truth ? "true" : "false"); }
  bool binary(const std::vector<std::uint8_t>& /*bytes*/) const { refuse("binary data"); }

  bool parse_error(std::size_t position, const std::string& token,
                   const std::exception& /*error*/) const {
    fail(file_, ", byte ", position, " of the header: expected JSON in UTF-8, found ",
         token.empty() ? "its end" : excerpt(token));
  }

 private:
  enum class Next : std::uint8_t {
    header,
    entry,
    metadata,
    metadata_text,
    tensor,
    field,
    dtype,
    shape,
    extent,
    offsets,
    offset
  };

  bool expect(Next next) {
    next_ = next;
    return true;
  }

  bool begin_entry(const std::string& name) {
    const bool is_metadata = name == metadata_key;
    const bool repeated = is_metadata ? std::exchange(metadata_seen_, true)
                                      : !contents.tensors.try_emplace(name).second;
    if (repeated) refuse_repeated(name);
    entry_ = name;
    return expect(is_metadata ? Next::metadata : Next::tensor);
  }

  bool begin_field(Next field, unsigned bit) {
    if ((fields_seen_ & bit) != 0) refuse_repeated(key_);
    fields_seen_ |= bit;
    return expect(field);
  }

  [[nodiscard]] std::string place() const {
    if (next_ == Next::header || next_ == Next::entry) return file_ + ", header";
    return entry_ == metadata_key ? file_ + ", metadata" : tensor_place(file_, entry_);
  }

  [[nodiscard]] std::string expected() const {
    switch (next_) {
      case Next::metadata_text: return "a string for " + excerpt(key_);
      case Next::field: return "the fields dtype, shape and data_offsets";
      case Next::dtype: return "a string for dtype";
      case Next::shape:
      case Next::extent:
        return "a shape of at most " + std::to_string(max_stored_rank) + " natural numbers";
      case Next::offsets:
      case Next::offset: return "data_offsets of two natural numbers in rising order";
      default: return "an object";
    }
  }

  [[noreturn]] void refuse(std::string_view found) const {
    fail(place(), ": expected ", expected(), ", found ", found);
  }

  [[noreturn]] void refuse_repeated(const std::string& name) const {
    fail(place(), ": expected each key once, found ", excerpt(name), " twice");
  }

  std::string file_;
  std::string entry_;
  std::string key_;
  std::vector<std::size_t> numbers_;
  Next next_ = Next::header;
  unsigned fields_seen_ = 0;
  bool metadata_seen_ = false;
};

}  // namespace leftinv::detail
