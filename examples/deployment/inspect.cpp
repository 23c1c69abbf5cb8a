// Prints the C++ type of a flow that leftinv.from_torch has written.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <leftinv/pytorch.hpp>
#include <string>

#include "support/example.hpp"

int main(int argc, char** argv) {
  examples::Example example("inspect", "Prints the type of a flow that came from PyTorch.");
  std::filesystem::path file =
      std::filesystem::path(__FILE__).parent_path().parent_path().parent_path() /
      "tests/keys/imported/zuko_nsf_f4_c2.safetensors";
  example.option("file", file, "A file from leftinv.from_torch");

  return example.run(argc, argv, [&] {
    const std::string source = "#include <leftinv/pytorch.hpp>\nusing namespace leftinv;\n\n" +
                               leftinv::inspect_pytorch(file);
    std::cout << source << "\nThen load_pytorch<Flow>(path) gives the model.\n";
    std::ofstream(example.output("flow.hpp")) << source;

    int layers = 0;  // each has an indented line
    for (auto at = source.find("\n    "); at != std::string::npos;
         at = source.find("\n    ", at + 1))
      ++layers;
    example.metric("layers", layers);
    example.expect("layers", {4, 4});  // the context and three transforms
  });
}
