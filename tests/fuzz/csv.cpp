// The first byte chooses the options, and the rest is the file.
#include "leftinv/io/csv.hpp"

#include "fuzzing.hpp"
#include "leftinv/io/csv_writing.hpp"

namespace {

leftinv::TableOptions options_from(unsigned bits) {
  leftinv::TableOptions options;
  if (bits % 4 > 0) options.delimiter = bits / 4 % 4 == 1 ? ' ' : ",;\t"[bits % 4 - 1];
  if (bits / 4 % 4 > 1) options.header = bits / 4 % 2 == 0;
  if (bits / 16 % 4 > 1) options.decimal_mark = ".,"[bits / 16 % 2];
  if (bits / 64 == 2) options.title_lines = 1;
  if (bits / 64 == 3) options.columns = {"2", "a"};
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace leftinv::fuzzing;
  using leftinv::detail::csv::parse;
  if (size == 0) return 0;
  const auto table = unless_refused(
      [&] { return parse(std::string(bytes + 1, bytes + size), options_from(bytes[0]), "input"); });
  if (!table) return 0;
  require(table->values.size() > 0 && table->values.allFinite(), "a table has finite numbers");
  require(std::ssize(table->names) == table->values.cols(), "each column has a name");

  for (const char delimiter : {',', '\t'}) {
    const auto text =
        unless_refused([&] { return leftinv::detail::csv::to_text(*table, delimiter); });
    if (!text) continue;
    const leftinv::Table again = parse(*text, {}, "copy");
    require(again.names == table->names, "the names that we write read back");
    require(again.values.rows() == table->values.rows() && again.values == table->values,
            "the numbers that we write read back");
  }
  return 0;
}
