// Prints the C++ type that fits a flow saved from PyTorch, and what the file cannot tell.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <leftinv/pytorch.hpp>
#include <string>

#include "support/example.hpp"

int main(int argc, char** argv) {
  examples::Example example("inspect", "Prints the type for a zuko, nflows or FrEIA state_dict.");
  std::filesystem::path file = std::filesystem::path(__FILE__).parent_path().parent_path() /
                               "tests/keys/pytorch/zuko_nsf_f4_c2/model.safetensors";
  leftinv::PytorchOptions options;
  example.option("file", file, "A state_dict in safetensors format");
  example.option("--prefix", options.prefix, "Where the flow lies in a larger module");

  return example.run(argc, argv, [&] {
    const std::string source = "#include <leftinv/pytorch.hpp>\nusing namespace leftinv;\n\n" +
                               leftinv::inspect_pytorch(file, options);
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
