#include "leftinv/io/nifti.hpp"

#include "files.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

// write(name, ...) stores the numbers 0 to 23 in a volume of 4 x 3 x 2.
constexpr const char* nifti_writer = R"(
import gzip, struct
def write(name, order="<", dtype="i2", code=4, offset=352, slope=0, intercept=0, dim=(3, 4, 3, 2),
          magic=b"n+1"):
    header = bytearray(max(offset, 352))
    struct.pack_into(order + "i", header, 0, 348)
    struct.pack_into(order + "4h", header, 40, *dim)
    struct.pack_into(order + "h", header, 70, code)
    struct.pack_into(order + "3f", header, 80, 0.5, 1, 3)
    struct.pack_into(order + "3f", header, 108, offset, slope, intercept)
    header[344:347] = magic
    data = bytes(header) + np.arange(24).astype(order + dtype).tobytes()
    open(name, "wb").write(gzip.compress(data) if name.endswith("gz") else data)
)";

}  // namespace

TEST_CASE("nifti: types, byte orders, extensions and scaling give the same volume") {
  const Scratch scratch;
  REQUIRE(python(scratch, std::string(nifti_writer) + R"(
write("a.nii")
write("b.nii.gz", ">", "f8", 64, offset=400, slope=float("nan"))
write("c.nii", "<", "u1", 2, offset=0)
write("d.nii", ">", "u2", 512, slope=2, intercept=-1000)
)"));
  for (const std::string name : {"a.nii", "b.nii.gz", "c.nii", "d.nii"}) {
    const NiftiVolume<double> volume = read_nifti<double>(scratch.path(name));
    CHECK(volume.shape == std::vector<std::size_t>{2, 3, 4});
    CHECK(volume.spacing == std::vector<double>{3, 1, 0.5});
    for (int i = 0; i < 24; ++i) CHECK(volume.values.at(i) == (name == "d.nii" ? 2 * i - 1000 : i));
  }
}

TEST_CASE("nifti: other files, short ones and huge claims are refused") {
  const Scratch scratch;
  REQUIRE(python(scratch, std::string(nifti_writer) + R"(
write("pair.hdr", magic=b"ni1")
write("colour.nii", code=128)
write("short.nii", dim=(3, 1000, 1000, 1000))
write("long.nii", dim=(3, 4, 3, 1))
write("empty.nii", dim=(3, 4, -3, 2))
write("rank.nii", dim=(9, 4, 3, 2))
)"));
  CHECK_REFUSED(read_nifti(scratch.path("pair.hdr")), "NIfTI-1 volume in one file");
  CHECK_REFUSED(read_nifti(scratch.path("colour.nii")), "integers or of reals, found 128");
  CHECK_REFUSED(read_nifti(scratch.path("short.nii")), "truncated");
  CHECK_REFUSED(read_nifti(scratch.path("long.nii")), "found more");
  CHECK_REFUSED(read_nifti(scratch.path("empty.nii")), "dim 2: expected a positive extent");
  CHECK_REFUSED(read_nifti(scratch.path("rank.nii")), "1 to 7 axes, found 9");
}
