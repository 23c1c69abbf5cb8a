// doctest runs files in the order of their names, and this one has to follow the laws.
#include <cstdlib>
#include <fstream>
#include <string>

#include "support/laws.hpp"

#ifdef LEFTINV_NVCC
TEST_CASE("every layer compiles as CUDA device code, without a warning") {
  using namespace leftinv::testing;
  REQUIRE(!emitted_headers.empty());
  const Scratch scratch;
  {
    // Exported, so that each function is compiled for the device.
    std::ofstream source(scratch.path("all.cu"));
    for (std::size_t i = 0; i < emitted_headers.size(); ++i)
      source << "#define NET" << i << "_API\n" << emitted_headers[i];
  }
  const std::string command = "cd '" + scratch.path().string() +
                              "' && " LEFTINV_NVCC " -Werror all-warnings -rdc=true -G -ptx all.cu";
  CHECK(std::system(command.c_str()) == 0);
}
#endif
