#include "leftinv/io/nifti.hpp"

#include "fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace leftinv::fuzzing;
  const auto volume = unless_refused([&] { return leftinv::read_nifti(as_file(bytes, size)); });
  if (volume) require(volume->values.size() == product(volume->shape), "the values fill the shape");
  return 0;
}
