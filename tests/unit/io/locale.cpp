// The program's locale reaches neither files nor messages.
#include <locale>

#include "files.hpp"
#include "leftinv/io/table.hpp"
#include "leftinv/io/tensors.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

// Writes 1234.5 as 1.234,5 while it lives.
class GermanNumbers {
 public:
  GermanNumbers() = default;
  GermanNumbers(const GermanNumbers&) = delete;
  GermanNumbers& operator=(const GermanNumbers&) = delete;
  ~GermanNumbers() { std::locale::global(earlier_); }

 private:
  struct Marks : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::locale earlier_ = std::locale::global({std::locale::classic(), new Marks});
};

}  // namespace

TEST_CASE("the global locale changes no file, no value and no message") {
  const Scratch scratch;
  const Table table{{"a"}, Eigen::VectorXd::LinSpaced(1200, 1234.5, 2433.5)};
  const auto written = [&] {
    write_table(scratch.path("t.csv"), table);
    write_table(scratch.path("t.npy"), table);
    detail::TensorFile contents;
    contents.tensors["a"] = {"U8", {1200}, std::string(1200, 'x')};
    detail::write_safetensors(scratch.path("t"), contents);
    return bytes_of(scratch.path("t.csv")) + bytes_of(scratch.path("t.npy")) +
           bytes_of(scratch.path("t"));
  };
  const std::string plain = written();
  const GermanNumbers locale;
  CHECK(written() == plain);
  CHECK((read_table(scratch.path("t.csv")).values == table.values));
  CHECK((read_table(scratch.path("t.npy")).values == table.values));
  CHECK(read_tensors<int>(scratch.path("t")).at("a").values.size() == 1200);
  CHECK_REFUSED(read_npy<int>(scratch.path("t.npy")), "found 1234.5");
  put(scratch.path("t.csv"), bytes_of(scratch.path("t.csv")) + "oops\n");
  CHECK_REFUSED(read_table(scratch.path("t.csv")), "row 1202,");
}
