#include "leftinv/io/npy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <span>

#include "files.hpp"

using namespace leftinv;
using namespace leftinv::testing;
using namespace std::string_literals;

namespace {

std::string file_with(const std::string& literal, std::size_t data_size = 0) {
  std::string bytes = "\x93NUMPY\1\0"s;
  detail::append_little_endian(bytes, literal.size(), 2);
  return bytes + literal + std::string(data_size, '\0');
}

std::string doubles_of_shape(const std::string& shape, std::size_t data_size = 0) {
  return file_with("{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + ")}", data_size);
}

NpyArray<double> read_bytes(const std::string& bytes) {
  const Scratch scratch;
  return read_npy<double>(put(scratch.path("a.npy"), bytes));
}

}  // namespace

TEST_CASE("npy: every type, byte order, memory order and version that NumPy writes") {
  const Scratch scratch;
  REQUIRE(python(scratch, R"(
import itertools
types = "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1".split()
for kind, endian, order, version in itertools.product(types, "<>", "CF", (1, 2, 3)):
    values = np.arange(24).reshape(2, 3, 4) - (12 if kind[0] in "fi" else 0)
    with open(f"{kind}{endian}{order}{version}.npy", "wb") as file:
        np.lib.format.write_array(file, values.astype(endian + kind, order=order), (version, 0))
)"));
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(scratch.path())) {
    const std::string name = file.path().filename();
    if (!name.ends_with(".npy")) continue;
    CAPTURE(name);
    std::vector<double> expected(24, 1);
    expected[0] = 0;
    if (name[0] != 'b') std::iota(expected.begin(), expected.end(), name[0] == 'u' ? 0 : -12);
    const NpyArray<double> array = read_npy<double>(file.path());
    CHECK(array.shape == std::vector<std::size_t>{2, 3, 4});
    CHECK(array.values == expected);
    ++files;
  }
  CHECK(files == 144);
}

TEST_CASE("npy: an array of many pieces is whole in either order, and messages count through it") {
  const Scratch scratch;
  REQUIRE(python(scratch, R"(
values = np.arange(70 * 131.0).reshape(70, 131)
np.save("c", values)
np.save("fortran", np.asfortranarray(values))
)"));
  for (const char* name : {"c.npy", "fortran.npy"}) {
    const auto matrix = read_matrix<int>(scratch.path(name));
    REQUIRE(matrix.cols() == 131);
    CHECK(std::ranges::equal(std::span(matrix.data(), matrix.size()), std::views::iota(0, 9170)));
  }
  write_npy(scratch.path("a.npy"), Eigen::VectorXd::Unit(9000, 8999) / 2);
  CHECK_REFUSED(read_vector<int>(scratch.path("a.npy")), "element 8999");
}

TEST_CASE("npy: NumPy reads what we write, and agrees on all 65,536 half floats") {
  const Scratch scratch;
  REQUIRE(python(scratch, "np.save('half', np.arange(65536, dtype='u2').view('f2'))"));
  write_npy(scratch.path("widened.npy"), read_vector<float>(scratch.path("half.npy")));
  const Eigen::Matrix<double, 2, 3> matrix{{1, 2, 3}, {4, 5, 0.1}};
  write_npy(scratch.path("matrix.npy"), 2 * matrix);
  write_npy(scratch.path("cube.npy"), NpyArray<std::int16_t>{{1, 2, 1}, {-300, 7}});
  write_npy(scratch.path("mask.npy"), NpyArray<bool>{{2}, {true, false}});
  write_npy(scratch.path("scalar.npy"), NpyArray<std::uint64_t>{{}, {UINT64_MAX}});
  write_npy(scratch.path("empty.npy"), Eigen::MatrixXf(0, 3));
  CHECK(python(scratch, R"(
expected = dict(
    widened=np.load("half.npy").astype("f4"), matrix=2 * np.array([[1, 2, 3], [4, 5, 0.1]]),
    cube=np.int16([[[-300], [7]]]), mask=np.array([True, False]), scalar=np.array(2**64 - 1, "u8"),
    empty=np.zeros((0, 3), "f4"))
for name, array in expected.items():
    ours = np.load(name + ".npy")
    assert ours.dtype == array.dtype and np.array_equal(ours, array, equal_nan=True), name
assert np.load("matrix.npy", mmap_mode="r").offset % 64 == 0
)"));
  CHECK((read_matrix<double>(scratch.path("matrix.npy")) == 2 * matrix));
  CHECK(read_matrix<double>(scratch.path("empty.npy")).cols() == 3);
  CHECK(read_npy<bool>(scratch.path("mask.npy")).values == std::vector{true, false});
  CHECK_REFUSED(read_matrix<int>(scratch.path("cube.npy")),
                "rank 2, found rank 3 with the shape (1, 2, 1)");
  CHECK_REFUSED(read_vector<double>(scratch.path("matrix.npy")), "rank 1, found rank 2");
  CHECK_REFUSED(write_npy(scratch.path("a.npy"), NpyArray<int>{{2}, {1}}), "expected 2 values");
}

TEST_CASE("npy: an integer type takes only the values that it holds exactly") {
  const Scratch scratch;
  const auto holding = [&]<class T>(T value) {
    write_npy(scratch.path("a.npy"), NpyArray<T>{{1}, {value}});
    return scratch.path("a.npy");
  };
  CHECK(read_vector<std::int64_t>(holding(-0x1p63))[0] == INT64_MIN);
  CHECK(read_vector<std::int64_t>(holding(INT64_MAX))[0] == INT64_MAX);
  CHECK_REFUSED(read_npy<std::int64_t>(holding(0x1p63)), "expected a whole number");
  CHECK_REFUSED(read_npy<std::int64_t>(holding(UINT64_MAX)), "expected a whole number");
  CHECK_REFUSED(read_npy<int>(holding(0.5)), "element 0");
  CHECK_REFUSED(read_npy<int>(holding(NAN)), "found nan");
  CHECK_REFUSED(read_npy<std::uint8_t>(holding(-1)), "from 0 to 255, found -1");
}

TEST_CASE("npy: complex and real files read as complex numbers") {
  const Scratch scratch;
  REQUIRE(python(scratch, R"(
z = np.arange(6000).reshape(2, 3000) * (1 - 2j)
np.save("single", z.astype("<c8"))
np.save("double", np.asfortranarray(z).astype(">c16"))
np.save("real", z.real.astype("i2"))
)"));
  for (const std::string name : {"single", "double", "real"}) {
    const auto z = read_matrix<std::complex<double>>(scratch.path(name + ".npy"));
    CHECK(z(0, 1) == std::complex<double>(1, name == "real" ? 0 : -2));
    CHECK(z(1, 2999) == std::complex<double>(5999, name == "real" ? 0 : -11998));
  }
}

TEST_CASE("npy: arrays that are not plain numbers are refused with the remedy") {
  const Scratch scratch;
  REQUIRE(python(scratch, R"(
np.save("complex", np.ones(2, "c8"))
np.save("objects", np.array([1, None]))
np.save("fields", np.zeros(2, [("a", "f4")]))
np.savez("archive", a=np.ones(2))
)"));
  CHECK_REFUSED(read_npy<float>(scratch.path("complex.npy")), "real numbers, found complex");
  CHECK_REFUSED(read_npy<float>(scratch.path("objects.npy")), "astype(float)");
  CHECK_REFUSED(read_npy<float>(scratch.path("fields.npy")), "structured_to_unstructured");
  CHECK_REFUSED(read_npy<float>(scratch.path("archive.npz")), "unzip it");
  CHECK_REFUSED(read_npy<float>(scratch.path("absent.npy")), "absent.npy: cannot read");
}

TEST_CASE("npy: truncation, bad headers and huge claims are refused") {
  const std::string whole = doubles_of_shape("2L,", 16);
  CHECK(read_bytes(whole).values.size() == 2);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_REFUSED(read_bytes(whole.substr(0, size)), "a.npy: truncated");
  }
  CHECK_REFUSED(read_bytes(whole + "x"), "found 1 more");
  CHECK_REFUSED(read_bytes("1,2\n3,4\n"), "expected a .npy file");
  CHECK_REFUSED(read_bytes("\x93NUMPY\4\0"s), "found 4.0");
  CHECK_REFUSED(read_bytes("\x93NUMPY\2\0\xff\xff\xff\xff"s), "header of at most 65535");
  CHECK_REFUSED(read_bytes(file_with("{'shape': ()}")), "found only some");
  CHECK_REFUSED(read_bytes(file_with("{'shape': (), 'shape': ()}")), "once each");
  CHECK_REFUSED(read_bytes(doubles_of_shape("-1,")), "natural number");
  CHECK_REFUSED(read_bytes(doubles_of_shape("4000000000,")), "truncated");
  CHECK_REFUSED(read_bytes(doubles_of_shape("0, 4294967296, 4294967296")), "at most 4294967296");
}
