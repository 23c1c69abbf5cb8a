// A definition as bytes. docs/model-files.md describes them. One function lists the fields for both
// the writer and the reader, which trusts nothing that it reads.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/graph/definition.hpp"
#include "leftinv/graph/tape_function.hpp"
#include "leftinv/graph/validation.hpp"

namespace leftinv::detail {

// Files store a scalar operation by this name, so that the enum may change.
inline std::string_view stored_name(Op op) {
  switch (op) {
    case Op::input: return "input";
    case Op::constant: return "constant";
    case Op::negate: return "negate";
    case Op::add: return "add";
    case Op::subtract: return "subtract";
    case Op::multiply: return "multiply";
    case Op::divide: return "divide";
    case Op::amend: return "amend";
    default: return name_of(op);
  }
}

// `io` is a GraphWriter or a GraphReader. io.choice(x, last) is for an enum or a small count, whose
// greatest valid value is `last`.
template <class Archive>
struct StoredFields {
  Archive& io;

  void interval(auto& x) const { io(x.low, x.high, x.low_open, x.high_open); }

  void space(auto& x) const {
    io.choice(x.kind, Space::Kind::field);
    io(x.channels, x.dim, x.height, x.width);
    interval(x.domain);
    io.choice(x.runs.count, Runs::capacity);
    for (int i = 0; i < x.runs.count; ++i) {
      interval(x.runs.run[i].domain);
      io(x.runs.run[i].end);
    }
  }

  void fact(auto& x) const {
    io.choice(x.verdict, Verdict::refuted);
    io(x.reason);
  }

  void layer(auto& x) const {
    io(x.path, x.name);
    space(x.input);
    space(x.output);
    io.choice(x.injective.verdict, Verdict::refuted);
    io.choice(x.start, Start::at_principal_components);
    io(x.wide_factor, x.block_count);
  }

  void block(auto& x) const {
    io(x.name, x.rows, x.columns, x.trainable);
    io.choice(x.holds, Holds::lows_then_highs);
    io(x.limit);
  }

  void function(auto& x) const {
    io(x.inputs);
    io.list(x.nodes, Tape::capacity, "operations of a function", [&](auto& node) {
      io(node.op);
      if (arity(node.op) == 0) io(node.value);
      for (int slot = 0; slot < arity(node.op); ++slot) io(node.operand[slot]);
    });
    io.list(x.results, most_operands, "results of a function", io);
    for (auto* end : {&x.course.low, &x.course.high})
      io(end->x, end->open, end->has_limit, end->limit);
    io(x.course.increasing, x.course.may_overflow);
  }

  void script(auto& x) const {
    io.list(x.statements, most_statements, "statements", [&](auto& statement) {
      io(statement.name);
      io.list(statement.inputs, most_operands, "inputs of a statement", io);
      io.list(statement.integers, largest_value, "integers", io);
      io(statement.table, statement.function, statement.label);
    });
    io(x.result);
  }

  void definition(auto& x) const {
    space(x.outline.input);
    space(x.outline.output);
    io(x.outline.context_size, x.noise.normal, x.noise.uniform);
    io.list(x.outline.layers, most_layers, "layers", [&](auto& each) { layer(each); });
    io.list(x.outline.top, most_layers, "layers", io);
    io.list(x.outline.blocks, most_blocks, "blocks", [&](auto& each) { block(each); });
    fact(x.claims.injective);
    fact(x.claims.surjective);
    io(x.claims.fills, x.claims.has_log_det, x.claims.has_thin_base);
    io(x.claims.no_inverse, x.claims.no_bijection, x.claims.no_base, x.description);
    for (auto* scripts : {&x.forward, &x.inverse})
      io.list(*scripts, most_layers, "scripts", [&](auto& each) { script(each); });
    for (auto* declared : {&x.features, &x.log_density, &x.from_noise})
      io.optional(*declared, [&](auto& each) { script(each); });
  }
};

class GraphWriter {
 public:
  std::string bytes;

  void operator()(const auto&... fields) { (put(fields), ...); }
  template <class Choice>
  void choice(Choice value, Choice /*last*/) {
    put(static_cast<int>(value));
  }

  void list(const auto& items, std::int64_t /*most*/, const char* /*what*/, auto&& each) {
    put(items.size());
    for (const auto& item : items) each(item);
  }

  void optional(const auto& item, const auto& each) {
    put(item.has_value());
    if (item) each(*item);
  }

 private:
  void put_bits(std::uint64_t bits, int count) {
    for (int i = 0; i < count; ++i) bytes += static_cast<char>(bits >> (8 * i));
  }
  void put(int number) { put_bits(static_cast<std::uint32_t>(number), 4); }
  void put(std::size_t number) { put(static_cast<int>(number)); }
  void put(bool flag) { put_bits(flag ? 1 : 0, 1); }
  void put(double number) { put_bits(std::bit_cast<std::uint64_t>(number), 8); }
  void put(Op op) { put(stored_name(op)); }
  void put(const char* text) { put(std::string_view(text)); }
  void put(std::string_view text) {
    put(text.size());
    bytes += text;
  }

  // Writes the number of a shared table or function. Returns true at its first appearance, when its
  // content must follow.
  bool introduces(std::map<const void*, int>& known, const void* thing) {
    if (thing == nullptr) {
      put(-1);
      return false;
    }
    const auto [place, is_new] = known.try_emplace(thing, static_cast<int>(known.size()));
    put(place->second);
    return is_new;
  }

  // A table of zeros and ones takes a byte for each entry.
  void put(const SharedTable& table) {
    if (!introduces(tables_, table.get())) return;
    const bool is_mask = std::ranges::all_of(
        *table, [](double entry) { return entry == 1 || (entry == 0 && !std::signbit(entry)); });
    put(is_mask);
    list(*table, 0, "", [&](double entry) { is_mask ? put(entry == 1) : put(entry); });
  }

  void put(const SharedFunction& function) {
    if (!introduces(functions_, function.get())) return;
    const Trace& trace = function->trace();
    const UncheckedFunction fields{trace.inputs,
                                   {trace.nodes, trace.nodes + trace.size},
                                   {trace.results, trace.results + trace.outputs},
                                   trace.course};
    StoredFields<GraphWriter>{*this}.function(fields);
  }

  std::map<const void*, int> tables_;
  std::map<const void*, int> functions_;
};

class GraphReader {
 public:
  explicit GraphReader(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t position() const { return position_; }

  void operator()(auto&... fields) { (get(fields), ...); }
  template <class Choice>
  void choice(Choice& value, Choice last) {
    value = static_cast<Choice>(count(static_cast<int>(last), "as a choice"));
  }

  // The list grows as its items are read, so a false count allocates nothing.
  void list(auto& items, std::int64_t most, const char* what, auto&& each) {
    for (int left = count(most, what); left > 0; --left) each(items.emplace_back());
  }

  void optional(auto& item, const auto& each) {
    if (next<bool>()) each(item.emplace());
  }

 private:
  template <class Field>
  Field next() {
    Field field{};
    get(field);
    return field;
  }

  int count(std::int64_t most, const char* what) {
    const int number = next<int>();
    if (number < 0 || number > most) fail("expected 0 to ", most, " ", what, ", found ", number);
    return number;
  }

  std::string_view take(std::size_t size) {
    if (size > bytes_.size() - position_)
      fail("expected ", size, " more bytes, found ", bytes_.size() - position_);
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }

  std::uint64_t bits(std::size_t size) {
    const std::string_view taken = take(size);
    std::uint64_t all = 0;
    for (std::size_t i = size; i-- > 0;) all = all << 8U | static_cast<unsigned char>(taken[i]);
    return all;
  }

  void get(int& number) { number = static_cast<int>(static_cast<std::uint32_t>(bits(4))); }
  void get(std::size_t& number) { number = count(largest_value, "as a count"); }
  void get(double& number) { number = std::bit_cast<double>(bits(8)); }
  void get(std::string& text) { text = take(count(largest_value, "bytes of text")); }

  void get(bool& flag) {
    const std::uint64_t byte = bits(1);
    if (byte > 1) fail("expected 0 or 1 as a flag, found ", byte);
    flag = byte == 1;
  }

  void get(Op& op) {
    const std::string_view name = take(count(32, "bytes of an operation's name"));
    for (int i = 0; i <= static_cast<int>(Op::select); ++i) {
      op = static_cast<Op>(i);
      if (stored_name(op) == name) return;
    }
    fail("expected a known operation, found another; a newer file needs a newer leftinv");
  }

  // A Fact holds a plain pointer and may outlive its model, so each distinct reason is kept until
  // the program ends.
  void get(const char*& reason) {
    static std::mutex mutex;
    static std::set<std::string> reasons;
    const std::string_view text = take(count(1024, "bytes of a reason"));
    const std::scoped_lock lock(mutex);
    reason = reasons.emplace(text).first->c_str();
  }

  template <class Thing>
  void shared(Thing& thing, std::vector<Thing>& known, const auto& read) {
    const int number = next<int>();
    if (number < -1 || number > std::ssize(known))
      fail("expected a number from -1 to ", known.size(), ", found ", number);
    if (number == std::ssize(known)) known.push_back(read());
    if (number >= 0) thing = known[number];
  }

  void get(SharedTable& table) {
    shared(table, tables_, [&] {
      const bool is_mask = next<bool>();
      std::vector<double> entries;
      list(entries, largest_value, "entries",
           [&](double& entry) { entry = is_mask ? (next<bool>() ? 1 : 0) : next<double>(); });
      return std::make_shared<const std::vector<double>>(std::move(entries));
    });
  }

  void get(SharedFunction& function) {
    shared(function, functions_, [&] {
      if (std::ssize(functions_) == most_functions)
        fail("expected at most ", most_functions, " scalar functions, found more");
      UncheckedFunction fields;
      StoredFields<GraphReader>{*this}.function(fields);
      return checked(fields);
    });
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
  std::vector<SharedTable> tables_;
  std::vector<SharedFunction> functions_;
};

LEFTINV_SETUP inline std::string graph_bytes(const Definition& definition) {
  GraphWriter writer;
  StoredFields<GraphWriter>{writer}.definition(definition);
  return std::move(writer.bytes);
}

// The caller must still add the grid, and call `validate`.
LEFTINV_SETUP inline Definition read_graph(std::string_view bytes) {
  Definition definition;
  GraphReader reader(bytes);
  try {
    StoredFields<GraphReader>{reader}.definition(definition);
    if (reader.position() < bytes.size()) fail("expected the end, found more");
  } catch (const Error& error) {
    fail("graph, byte ", reader.position(), ": ", error.what());
  }
  return definition;
}

}  // namespace leftinv::detail
