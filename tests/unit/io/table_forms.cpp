// Tables as other programs write them, and as spreadsheets leave them.
#include "files.hpp"
#include "leftinv/io/table.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

Table parse(std::string_view text, const TableOptions& options = {}) {
  return detail::csv::parse(text, options, "data.csv");
}

std::string cleaned(std::string_view text, const TableOptions& options = {}) {
  return detail::csv::to_text(parse(text, options), ',');
}

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE("table: spaces separate columns") {
  for (const std::string text : {
           "170 165 180\n172 168 181\n",
           "1.700000e+02 1.650000e+02 1.800000e+02\n1.720000e+02 1.680000e+02 1.810000e+02\n",
           "   170   165   180  \r\n   172   168   181  \r\n",
           "\t170 165 180\t\n\t172 168 181\t\n",
           "  0.170D+03  0.165D+03  0.180D+03\n  0.172D+03  0.168D+03  0.181D+03\n",
           "170\t\t165\t180\n172\t168\t180.999999999999999999\n",
           "170.0 165.0\t180\n172.0 168.0\t181\n",
           "170,0 165,0 180,0\n172 168 181\n",
           "# heights, in cm, of 2 groups\n170 165 180\n# the second\n172 168 181\n# end\n",
           "Heights\n170.0 165 180\n172 168 181\n",
       }) {
    CAPTURE(text);
    CHECK(cleaned(text) == "x1,x2,x3\n170,165,180\n172,168,181\n");
  }
  for (const std::string text : {
           "a b\n170 165\n172 168\n",
           "# by hand\n# a b\n170 165\n172 168\n",
           "#a b\n170 165\n172 168\n",
           "Survey of 12 May, by hand\na   b\n170 165\n172 168\n",
           "Field survey\n\na b\n170 165\n172 168\n",
           "\"a\" \"b\"\n170 165\n172 168\n",
           "who a b\n\"Li, J\" 170 165\nBo 172 168\n",
           "\"who\" \"a\" \"b\"\n\"1\" \"Li\" 170,0 165\n\"2\" \"Bo\" 172,0 168\n",
           "a b\n170,0 165,0\n172,0 168,0\n",
       }) {
    CAPTURE(text);
    CHECK(cleaned(text) == "a,b\n170,165\n172,168\n");
  }
  CHECK(cleaned("170 165 180\n") == "x1,x2,x3\n170,165,180\n");
  CHECK(cleaned(" 1  2\n 3  4\n", {.delimiter = ' '}) == "x1,x2\n1,2\n3,4\n");
}

TEST_CASE("table: spaces within cells are not delimiters") {
  CHECK(cleaned("1, 2, 3\n4, 5, 6\n") == "x1,x2,x3\n1,2,3\n4,5,6\n");
  CHECK(cleaned("x,note\n1.5,seen 3 4 5 times\n2,seen 6 7 8 times\n") == "x\n1.5\n2\n");
  CHECK(cleaned("ok\t1\nwet day\t2\nseen 3 times\t4\n") == "x2\n1\n2\n4\n");
  CHECK(cleaned("Run 1\t1.5\nRun 2\t2.5\n") == "x2\n1.5\n2.5\n");
  CHECK(cleaned("a\tb\n1 234\t5\n2 345\t6\n") == "a,b\n1234,5\n2345,6\n");
  CHECK(cleaned("1 234,5;6\n2 345;7\n") == "x1,x2\n1234.5,6\n2345,7\n");
  CHECK(cleaned("body mass\n1.5\n2\n") == "body mass\n1.5\n2\n");
  CHECK(cleaned("x\n1 234\n2 345\n", {.delimiter = ';'}) == "x\n1234\n2345\n");
}

TEST_CASE("table: numbers with spaces between them are never joined by a guess") {
  for (const std::string text :
       {"people\n1 234 567\n2 345 678\n", "1 005\n2 345\n", "1,5 200,5\n2,5 300,5\n",
        "170 165\t180\n172 168\t181\n", "170 165 180;\n172 168 181;\n", "1\n2\n170 165 180\n",
        "\"170 165 180\"\n"}) {
    CAPTURE(text);
    CHECK_REFUSED(parse(text), "is ambiguous");
  }
  CHECK_REFUSED(parse("170 165 180\n", {.delimiter = ','}), "columns separated by spaces");
  CHECK_REFUSED(parse("170 165 180\n172 168\n"), "row 2: expected 3 cells separated by spaces");
  CHECK_REFUSED(parse("body mass wing\n9.5 4.8\n"), "quote cells that contain spaces");
  CHECK_REFUSED(parse("New York 1.5\nParis 2\nRome 3\n"), "expected 3 cells");
  CHECK_REFUSED(parse("1 2\n#N/A 3\n4 5\n"), "row 2, column 1");
}

TEST_CASE("table: a comment is not data, and data is not a comment") {
  CHECK(cleaned("1 2\n# 3 4\n5 6\n") == "x1,x2\n1,2\n5,6\n");
  CHECK(cleaned("# x\n1\n# 3\n5\n") == "x\n1\n5\n");
  CHECK(cleaned("nest,eggs\n# 1,2\n# 3,4\n") == "eggs\n2\n4\n");
  CHECK_REFUSED(parse("a,b\n1,2\n# 3,4\n5,6\n"), "row 3, column 1");
  CHECK_REFUSED(parse("x\n1\n#NAME?\n5\n"), "row 3, column 1");
  CHECK_REFUSED(parse("x\n# none yet\n"), "found only comments");
}

TEST_CASE("table: a header of numbers is not taken for a sample") {
  const std::string fractions = "0.5,1.5,2.5,7.5\n3.5,0.5,9.5,1.5\n8.5,6.5,0.5,4.5\n";
  const std::string counts = "12,900,37,410\n850,3,620,77\n260,480,5,930\n";
  for (const std::string& text : {
           "400,410,420,430\n" + counts,             // evenly spaced
           "1.0,0.9,0.8,0.7\n" + fractions,          // the same, falling
           "1,2,5,7\n" + fractions,                  // whole numbers above fractions
           "401.3,455.8,620.1,777.7\n" + fractions,  // far from their columns
       }) {
    CAPTURE(text);
    CHECK_REFUSED(parse(text), "row 1 is ambiguous");
    CHECK(parse(text, {.header = true}).values.rows() == 3);
    CHECK(parse(text, {.header = false}).values.rows() == 4);
  }
  for (const std::string& text : {
           "400,410,520,730\n" + counts,
           "1.5,2.5,5.5,7\n" + fractions,
           "0,2,5,7\n" + fractions,         // a trajectory starts at time 0
           "400,90,700,300\n" + fractions,  // an outlier
           std::string("1,2,3,4\n5,6,7,8\n9,10,11,12\n13,14,15,16\n"),
       }) {
    CAPTURE(text);
    CHECK(parse(text).values.rows() == 4);
  }
}

TEST_CASE("table: row labels are left out") {
  for (const std::string text : {
           ",mass,wing\n0,9.5,4.8\n1,18.0,7.3\n",
           ",mass,wing\n17,9.5,4.8\n3,18.0,7.3\n",
           ",mass,wing\n2024-05-01,9.5,4.8\n2024-05-02,18.0,7.3\n",
           "\tmass\twing\nwren\t9.5\t4.8\nrobin\t18\t7.3\n",
           "Unnamed: 0,mass,wing\n0,9.5,4.8\n1,18.0,7.3\n",
           "\"\",\"mass\",\"wing\"\n\"1\",9.5,4.8\n\"2\",18,7.3\n",
           "\"\";\"mass\";\"wing\"\n\"1\";9,5;4,8\n\"2\";18;7,3\n",
           "\"mass\" \"wing\"\n\"7\" 9.5 4.8\n\"2\" 18 7.3\n",
           "\"mass\",\"wing\"\n\"1\",9.5,4.8\n\"2\",18,7.3\n",
           "mass\twing\nwren\t9.5\t4.8\nrobin\t18\t7.3\n",
           "   mass  wing\n0   9.5   4.8\n1  18.0   7.3\n",
       }) {
    CAPTURE(text);
    CHECK(cleaned(text) == "mass,wing\n9.5,4.8\n18,7.3\n");
    CHECK(parse(text).left_out.size() == 1);
  }
  CHECK(cleaned(",,x\na,1,0.5\na,2,0.7\n") == "x\n0.5\n0.7\n");
  CHECK(cleaned(",0,1\n0,1.5,2\n1,3,4\n") == "\"0\",\"1\"\n1.5,2\n3,4\n");
  CHECK(cleaned(",0\n0,15\n1,3\n") == "\"0\"\n15\n3\n");
  CHECK(cleaned("\"x\"\n\"1\" 150\n\"2\" 300\n") == "x\n150\n300\n");
  CHECK(cleaned(",x\n7,0.5\n9,1\n", {.columns = {"1"}}) == "x1\n7\n9\n");

  CHECK_REFUSED(parse("x\n1 0.5\n2 0.7\n"), "beside row numbers, or a title");
  CHECK(cleaned("x\n1 0.5\n2 0.7\n", {.title_lines = 0}) == "x\n0.5\n0.7\n");
  CHECK_REFUSED(parse(",b\n1.5,2\n3.5,4\n"), "expected a name");
  CHECK_REFUSED(parse("name,mass\nwren,9,5\nrobin,18,2\n"), "expected 2 cells");
}

TEST_CASE("table: a column with no number in it is left out, and named") {
  const std::string text =
      "day,mass,unused,wing,remarks,ok\n01.05.2024,9.5,,4.8,checked,NA\n02.05.2024,18,,7.3,,nan\n";
  CHECK(cleaned(text) == "mass,wing\n9.5,4.8\n18,7.3\n");
  CHECK(parse(text).left_out == Names{"day", "unused", "remarks", "ok"});
  CHECK(parse(text, {.columns = {"mass"}}).left_out.empty());
  CHECK(parse("mass,remarks\n9,\n18,\n").left_out == Names{"remarks"});
  CHECK(parse("rose,1.5\niris,2\n").left_out == Names{"x1"});
  CHECK_REFUSED(parse(text, {.columns = {"remarks"}}), "found the text \"checked\"");
  CHECK_REFUSED(parse("a,b\nx,y\nz,w\n"), "row 2, column 1");
  for (const std::string cell : {"5%", "$5", "5 kg", "(5)", "5|6", "1.5 2.5", "inf"}) {
    CAPTURE(cell);
    CHECK_REFUSED(parse("a,b\n1," + cell + "\n2," + cell), "row 2, column 2");
  }

  std::string late = "a,b\n";
  for (int row = 0; row < 5000; ++row) late += "1,\n";
  CHECK_REFUSED(parse(late + "2,3\n"), "row 2, column 2");
}

TEST_CASE("table: a summary row is not taken for a sample") {
  for (const std::string rows : {
           "a,9\nb,11\nAverage,10\nStd,1.4\n",
           "a,9\nb,11\n\nStd. dev.,1.41\n",
           "a,9\nb,11\nSD,1.4\n",
           "a,9\nb,11\nSD,1\nSE,0.5\n",
           "a,9\nb,11\nc,12\nAverage,11\nSkew,2\n",
           "a,9\nb,11\n**Total**,20\n",
           "a,9\nSub-total,9\nb,11\nSub-total,11\nc,4\n",
           "a,9\nb,11\nMin,9\nMax,11\n",
           "a,9\nb,11\nMedian (g):,10\n",
           "a,9\nb,11\nTotal mass,20\n",
           "Total,20\na,9\nb,11\n",
           "Mean,10\na,9\nb,11\n",
           "a,9\nb,11\nTotal,20\nc,1\nd,2\nTotal,3\ne,4\n",
           "a,9\nb,11\nNorth total,20\nc,1\n",
           "a,9\nb,11\nc,1\nd,2\nRazem,23\n",
           "a,9\nb,11\n,20\n",
       }) {
    CAPTURE(rows);
    CHECK_REFUSED(parse("id,mass\n" + rows), "summary row");
    CHECK_REFUSED(parse("id,mass\n" + rows, {.columns = {"mass"}}), "summary row");
  }
  CHECK_REFUSED(parse(",x\n0,1.5\n1,2.5\nmean,2\n"), "summary row");
  for (const std::string rows :
       {"Ann,9\nBo,11\nMax,7\n", "Max,11\nAnn,9\nBo,2\n", "average,9\ngood,11\naverage,7\n",
        "good,9\naverage,5\npoor,7\n", "Up,9\nJaws,11\nTotal Recall,7\n", "a,1\nb,2\nc,3\n"}) {
    CAPTURE(rows);
    CHECK(parse("id,mass\n" + rows).values.rows() == 3);
  }
}

TEST_CASE("table: text that is not UTF-8 is refused as such") {
  const std::string text = "H\xf6he;L\xe4nge\n1,5;2\n3;4,5\n";
  CHECK_REFUSED(parse(text), "row 1: expected text in UTF-8, found the byte \"\\xf6\"");
  CHECK_REFUSED(parse(text, {.columns = {"Höhe"}}), "expected text in UTF-8");
  CHECK_REFUSED(parse("a;b\r\n1;2\r\n3;\x96"
                      "4\r\n",
                      {.columns = {"b"}}),
                "row 3: expected text in UTF-8");
  CHECK_REFUSED(parse("a,b\n1,\xed\xa0\x80\n"), "row 2: expected text in UTF-8");
  CHECK(parse("Höhe,重さ,🐦\n1,2,3\n").names == Names{"Höhe", "重さ", "🐦"});
  const Table table{{"H\xf6he"}, Eigen::Matrix<double, 1, 1>{2}};
  CHECK_REFUSED(detail::csv::to_text(table, ','), "expected text in UTF-8, found \"H\\xf6he\"");
  CHECK(detail::excerpt(std::string(119, 'a') + "öö").ends_with("aö...\""));
}

TEST_CASE("table: a single name with a word that is a number reads back") {
  for (const std::string name : {"day 1", "share NaN %", "! NaN %", "up to inf now", "body mass"}) {
    const Table table{{name}, Eigen::VectorXd::Constant(1, 2)};
    const Table again = parse(detail::csv::to_text(table, ','));
    CHECK(again.names == table.names);
    CHECK(again.values == table.values);
  }
}

TEST_CASE("table: no name becomes a formula, and each reads back") {
  const Scratch scratch;
  const Names names{"=A1+1", "+x", "-1", "@sum", "\t=1", " =1", "'=1", "''-", "'a", "Unnamed: 0"};
  for (const std::string file : {"t.csv", "t.tsv"}) {
    write_table(scratch.path(file), {names, Eigen::MatrixXd::Ones(2, 10)});
    CHECK(read_table(scratch.path(file)).names == names);
  }
  CHECK(python(scratch, R"(
import csv
for name, delimiter in ("t.csv", ","), ("t.tsv", "\t"):
    names = next(csv.reader(open(name), delimiter=delimiter))
    assert len(names) == 10 and all(name[0] == "'" for name in names[:9])
)"));
  CHECK(detail::csv::to_text({{"", "b"}, Eigen::RowVector2d{1, 2}}, ',') == "x1,b\n1,2\n");
}

TEST_CASE("table: what numpy.savetxt writes is read") {
  const Scratch scratch;
  REQUIRE(python(scratch, R"(
x = np.random.default_rng(1).integers(100, 999, (30, 3))
np.save("key.npy", x)
np.savetxt("0.txt", x)
np.savetxt("1.txt", x, fmt="%d")
np.savetxt("2.txt", x, fmt="%10.3f", header="run 7, again\na b c", footer="the end")
np.savetxt("3.txt", x, fmt="%d", delimiter=",", header="one, two, three, four", footer="end")
np.savetxt("4.txt", x, fmt="%-6d", delimiter="\t", header="a b c")
)"));
  const auto key = read_matrix<double>(scratch.path("key.npy"));
  for (const std::string file : {"0.txt", "1.txt", "2.txt", "3.txt", "4.txt"}) {
    CAPTURE(file);
    const Table table = read_table(scratch.path(file));
    REQUIRE(table.values.size() == key.size());
    CHECK((table.values == key));
  }
}
