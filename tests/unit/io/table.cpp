#include "leftinv/io/table.hpp"

#include <cmath>

#include "files.hpp"

using namespace leftinv;
using namespace leftinv::testing;
using namespace std::string_literals;

namespace {

Table parse(std::string_view text, const TableOptions& options = {}) {
  return detail::csv::parse(text, options, "data.csv");
}

// The table as we would write it, which is exact and easy to compare.
std::string cleaned(std::string_view text, const TableOptions& options = {}) {
  return detail::csv::to_text(parse(text, options), ',');
}

}  // namespace

TEST_CASE("table: a clean file gives its names and values") {
  const Table table = parse("a,b\n1.5,-2\n3,4e2\n");
  CHECK(table.names == std::vector{"a"s, "b"s});
  CHECK((table.values == Eigen::Matrix2d{{1.5, -2}, {3, 400}}));
}

TEST_CASE("table: files as people save them give the same table") {
  for (const std::string text : {
           "a,b\n1.5,-2\n3,1234.5",
           "\ufeffa,b\r\n1.5,-2\r\n3,1234.5\r\n",
           "a,b\r1.5,-2\r3,1234.5\r",
           "a;b\n1.5;-2\n3;1234.5\n",
           "a;b\n1,5;-2\n3;1.234,5\n",
           "a\tb\n1,5\t\u22122\n3\t1\u202f234,5\n",
           "a,b\n\"1,5\",-2\n3,\"1234,5\"\n",
           "a,b\n+1.5,-2.\n3E0,\"1,234.5\"\n",
           "\"a\",\"b\"\n\"1.5\",\"-2\"\n\"3\",\"1234.5\"\n",
           " a , \"b\" \n 1.5 , -2\u00a0\n3 ,\t1234.5\n",
           "\n\na,b\n\n1.5,-2\n,\n  \n3,1234.5\n\n",
           "a,b,\n1.5,-2,\n3,1234.5,\n",
           "a,b\n1.5,-2,\n3,1234.5,\n",
           ",,\n,a,b\n,1.5,-2\n,3,1234.5\n",
           "Results\na,b\n1.5,-2\n3,1234.5\n",
           "Results, 2024;;\nBy the lab;;\n;;\na;b;\n1,5;-2;\n3;1234,5;\n",
           "Results, 2024\n\na,b\n1.5,-2\n3,1234.5\n",
           "sep=;\na;b\n1,5;-2\n3;1234,5\n",
           "# made by hand, twice\n# a,b\n1.5,-2\n3,1234.5\n",
       }) {
    CAPTURE(text);
    CHECK(cleaned(text) == "a,b\n1.5,-2\n3,1234.5\n");
  }
}

TEST_CASE("table: without a header no row is lost") {
  CHECK(cleaned("1,2,3\n4,5,6\n") == "x1,x2,x3\n1,2,3\n4,5,6\n");
  CHECK(cleaned("1.5,2\n") == "x1,x2\n1.5,2\n");
  CHECK(cleaned("1,5;2,5\n3,5;4,5\n") == "x1,x2\n1.5,2.5\n3.5,4.5\n");
  CHECK(cleaned("Results\n1.5,2\n3,4\n") == "x1,x2\n1.5,2\n3,4\n");
  CHECK(cleaned("rose,1.5\n\niris,2\nlily,3\n", {.columns = {"2"}}) == "x2\n1.5\n2\n3\n");
  CHECK_REFUSED(parse("NA,1.5\n2,3\n"), "row 1, column 1");
  CHECK_REFUSED(parse("1.5,2\n3,4,5\n6,7,8\n"), "row 2: expected 2 cells");
  CHECK_REFUSED(parse("a,b\n1.5,2,3\n4,5,6\n"), "row 2: expected 2 cells");
}

TEST_CASE("table: one column works") {
  for (const std::string text :
       {"x\n1.05\n2\n", "x\n1,05\n2\n", "x\n\"1,05\"\n2\n", "sep=,\nx\n1.05\n2\n",
        "Results\nBy the lab\n\nx\n1.05\n2\n", "Results\n\"\"\nx\n1.05\n2\n"}) {
    CAPTURE(text);
    CHECK(cleaned(text) == "x\n1.05\n2\n");
  }
  CHECK(cleaned("1.5\n2\n") == "x1\n1.5\n2\n");
  CHECK_REFUSED(parse("x\n1\n\"\"\n2\n"),
                "row 3, column 1 (\"x\"): expected a number, found an empty cell");
  CHECK_REFUSED(parse("x\n\"\"\n2\n"), "row 2, column 1");
  CHECK_REFUSED(parse("Results\nx\n1\n2\n"), "title lines");
  CHECK(cleaned("Results\nx\n1\n2\n", {.title_lines = 1}) == "x\n1\n2\n");
}

TEST_CASE("table: an ambiguous file is refused until an option settles it") {
  CHECK_REFUSED(parse("1,5\n2,7\n"), "one number with a decimal comma, or two columns");
  CHECK(cleaned("1,5\n2,7\n", {.decimal_mark = ','}) == "x1\n1.5\n2.7\n");
  CHECK(cleaned("1,5\n2,7\n", {.delimiter = ','}) == "x1,x2\n1,5\n2,7\n");
  CHECK(cleaned("a,b\n1,5\n2,7\n") == "a,b\n1,5\n2,7\n");

  CHECK_REFUSED(parse("a;b\n1.234;5\n"), "row 2, column 1: \"1.234\" is ambiguous");
  CHECK_REFUSED(parse("a,b\n\"1,234\",5\n"), "\"1,234\" is ambiguous");
  CHECK_REFUSED(parse("a\n1,234\n5\n"), "\"1,234\" is ambiguous");
  CHECK(cleaned("a;b\n1.234;5\n", {.decimal_mark = ','}) == "a,b\n1234,5\n");
  CHECK(cleaned("a;b\n1.234;0.5\n", {.columns = {"a"}}) == "a\n1.234\n");
  CHECK_REFUSED(parse("a;b\n1.5;2,5\n"), "expected one decimal mark");
  CHECK_REFUSED(parse("a;b\n1.5;2\n", {.decimal_mark = ','}), "with the decimal mark \",\"");

  CHECK_REFUSED(parse("0,1\n0.5,0.7\n"), "Set the header option");
  CHECK_REFUSED(parse("land,2019,2020\nPeru,0.5,0.7\n", {.columns = {"2"}}),
                "Set the header option");
  CHECK_REFUSED(parse("id,7\n1,0.5\n"), "both text and numbers");
  CHECK(cleaned("0,1\n0.5,0.7\n", {.header = true}) == "\"0\",\"1\"\n0.5,0.7\n");
  CHECK(cleaned("0,1\n0.5,0.7\n", {.header = false}) == "x1,x2\n0,1\n0.5,0.7\n");
}

TEST_CASE("table: columns are chosen by name or number, and the others do no harm") {
  const std::string text =
      "name,a,A,Mass,note\n\"Li, \"\"J\"\"\nJr\",1,2,3,\nJos\xe9,4,5,6,5\" tall\n";
  CHECK(cleaned(text, {.columns = {"mass", "2", "A"}}) == "Mass,a,A\n3,1,2\n6,4,5\n");
  CHECK_REFUSED(parse(text, {.columns = {"name"}}),
                "row 2, column 1 (\"name\"): expected a number, found the text");
  CHECK_REFUSED(parse(text, {.columns = {"6"}}), "from 1 to 5 or one of the names \"name\", \"a\"");
  CHECK_REFUSED(parse(text, {.columns = {"a", "2"}}), "chosen once");
  CHECK_REFUSED(parse("a,a\n1,2\n", {.columns = {"a"}}), "choose it by number");
  CHECK(cleaned("a,b,c\n1,2,x;y\n3,4,z;w\n", {.columns = {"a", "b"}}) == "a,b\n1,2\n3,4\n");
}

TEST_CASE("table: a fault is named with its row, its column and the remedy") {
  CHECK_REFUSED(parse("a,b\n1,2\n\n3,\n"),
                "data.csv, row 4, column 2 (\"b\"): expected a number, found an empty cell. Put a "
                "number there, delete the row, or choose columns without this one");
  for (const std::string cell : {"nan", "-inf", "1e999", "#DIV/0!", "5%", "--1", "0x10", "-0X1p3",
                                 "1e-999", "1 23", "1.2.3"}) {
    CAPTURE(cell);
    CHECK_REFUSED(parse("a,b\n1,2\n3," + cell), "row 3, column 2 (\"b\"): expected a");
  }
  CHECK_REFUSED(parse("a,b\n1,2\n3\n"), "row 3: expected 2 cells");
  CHECK_REFUSED(parse("a,b\n1,2\n3,4,5\n"), "row 3: expected 2 cells");
  CHECK_REFUSED(parse("a,b\n1,\"x\n2,\"y\"\n", {.columns = {"a"}}),
                "row 2: expected a closing quote");
  CHECK_REFUSED(parse("a,,c\n0,1.5,3\n1,2.5,3\n"), "If the column labels the rows");
  CHECK_REFUSED(parse("who,a\nLi,1\nBo,2\nTotal,3\n", {.columns = {"a"}}), "summary row");
  CHECK_REFUSED(parse("1.5|2.5\n3.5|4.5\n"), "set the delimiter");
  CHECK(cleaned("1.5|2.5\n3.5|4.5\n", {.delimiter = '|'}) == "x1,x2\n1.5,2.5\n3.5,4.5\n");
  CHECK_REFUSED(parse("\xff\xfex\0"s), "CSV UTF-8");
  CHECK_REFUSED(parse(""), "found none");
  CHECK_REFUSED(parse("a,b\n"), "only a header");
  CHECK_REFUSED(parse("1", {.decimal_mark = ';'}), "expected the decimal mark");
}

TEST_CASE("table: constant columns are named") {
  CHECK(constant_columns(parse("a,b,c\n1,2,0\n1,3,0\n")) == std::vector{"a"s, "c"s});
}

TEST_CASE("table: what we write reads back exactly, here and in Python") {
  const Scratch scratch;
  const Table table{{"2024", "mass, \"kg\"", "é;"},
                    Eigen::Matrix<double, 2, 3>{{1.234, -1e300, 5e-324}, {1. / 3, 0, 1000}}};
  for (const std::string name : {"t.csv", "t.TSV", "t.npy"}) {
    write_table(scratch.path(name), table);
    const Table again = read_table(scratch.path(name));
    CHECK((again.values == table.values));
    CHECK(again.names == (name == "t.npy" ? std::vector{"x1"s, "x2"s, "x3"s} : table.names));
  }
  CHECK(python(scratch, R"(
import csv
for name, delimiter in ("t.csv", ","), ("t.TSV", "\t"):
    names, *rows = csv.reader(open(name, encoding="utf-8"), delimiter=delimiter)
    assert names == ["2024", 'mass, "kg"', "é;"]
    assert np.array_equal(np.array(rows, float), np.load("t.npy"))
)"));
  CHECK_REFUSED(write_table(scratch.path("t.xlsx"), table), ".csv, .tsv or .npy");
  CHECK_REFUSED(write_table(scratch.path("t.csv"), {{"a"}, table.values}), "3 columns and 1 names");
}

TEST_CASE("table: a .npy file is a table of rank 1 or 2 with finite values") {
  const Scratch scratch;
  const auto path = scratch.path("t.npy");
  write_npy(path, Eigen::Vector2i{7, 8});
  CHECK(detail::csv::to_text(read_table(path), ',') == "x1\n7\n8\n");
  write_npy(path, Eigen::Matrix2f{{1, 2}, {NAN, 4}});
  CHECK(detail::csv::to_text(read_table(path, {.columns = {"2"}}), ',') == "x2\n2\n4\n");
  CHECK_REFUSED(read_table(path), "row 2, column 1 (\"x1\"): expected a finite number");
  write_npy(path, NpyArray<float>{{1, 1, 1}, {0}});
  CHECK_REFUSED(read_table(path), "rank 1 or 2, found rank 3");
  write_npy(path, Eigen::MatrixXf(0, 2));
  CHECK_REFUSED(read_table(path), "found the shape (0, 2)");
}

TEST_CASE("table: names that the fuzzer found not to read back") {
  CHECK(cleaned("a,\"mass\n(kg)\"\n2,3\n") == "a,\"mass\n(kg)\"\n2,3\n");
  const Table misleading{{"a", "b\t1\t2\tc"}, Eigen::RowVector2d{5, 4}};
  CHECK_REFUSED(detail::csv::to_text(misleading, ','), "would hide the real one");
  const Table numeric{{"1,5"}, Eigen::Matrix<double, 1, 1>{2}};
  CHECK_REFUSED(detail::csv::to_text(numeric, ','), "would be read back as data, found \"1,5\"");
  CHECK(parse("\"a\"x ,b\n1,2\n").names == std::vector{"\"a\"x"s, "b"s});
  const Table marked{{"\ufeffa"}, Eigen::Matrix<double, 1, 1>{2}};
  CHECK(parse(detail::csv::to_text(marked, ',')).names == marked.names);
  CHECK(parse("#  a,b\n1,2\n").names == std::vector{"a"s, "b"s});
}
