// Loads a model without its type, and runs, trains and emits it.
#include <filesystem>
#include <fstream>
#include <leftinv/io/safetensors.hpp>

#include "fuzzing.hpp"
#include "support/altered_models.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using leftinv::testing::use_in_every_way;
  const auto use = size % 2 == 0 ? &use_in_every_way<float> : &use_in_every_way<double>;
  use(leftinv::fuzzing::as_file(bytes, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

// Changes of single bytes rarely get past the lengths in the file, so most changes know its form.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t most, unsigned seed) {
  namespace detail = leftinv::detail;
  static const auto path =
      std::filesystem::temp_directory_path() / ("leftinv-fuzz-" + std::to_string(getpid()));
  const bool altered = seed % 8 != 0 && leftinv::testing::goes_through([&] {
                         detail::TensorFile file =
                             detail::read_safetensors(leftinv::fuzzing::as_file(bytes, size));
                         const auto graph = file.tensors.find(detail::graph_tensor);
                         if (graph == file.tensors.end() || graph->second.bytes.empty())
                           detail::fail("no graph");
                         leftinv::testing::Alterer(leftinv::Seed{seed}).alter(file);
                         detail::write_safetensors(path, file);
                       });
  if (!altered) return LLVMFuzzerMutate(bytes, size, most);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(bytes), static_cast<std::streamsize>(most));
  std::filesystem::remove(path);
  return static_cast<std::size_t>(file.gcount());
}
