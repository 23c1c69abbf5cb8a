// A model file that the Python package wrote from a module: its numbers, its type and its probes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/io/safetensors.hpp"
#include "leftinv/runtime/model_file.hpp"

namespace leftinv::detail {

class ImportedFile {
 public:
  explicit ImportedFile(const std::filesystem::path& path) : place_(path.string()) {
    const std::string name = python_literal(place_);
    try {
      file_ = read_safetensors(path);
    } catch (const FoundPickle&) {
      ask_to_convert("a PyTorch pickle", "flow.load_state_dict(torch.load(" + name + "))");
    }
    if (file_.metadata["format"] != "leftinv")
      ask_to_convert("a bare state_dict", "safetensors.torch.load_model(flow, " + name + ")");
    version_of(file_, place_);
    if (file_.metadata["cpp_type"].empty()) refuse_plain_model();
  }

  [[nodiscard]] const std::string& place() const { return place_; }

  // `struct Flow : TYPE {};`, with each outermost layer on a line of its own.
  [[nodiscard]] std::string declaration() const {
    std::string text = "struct Flow : ";
    int depth = 0;
    for (const char letter : file_.metadata.at("cpp_type")) {
      if (letter == '<' || letter == '(') ++depth;
      if (letter == '>' || letter == ')') --depth;
      const bool breaks = depth == 1 && letter == ' ' && text.ends_with(',');
      text += breaks ? "\n    " : std::string(1, letter);
      if (depth == 1 && letter == '<') text += "\n    ";
    }
    return text + " {};\n";
  }

  // The parameters and buffers, for a type with the file's layers in any nesting.
  std::vector<double> take_numbers(const Outline& outline) {
    if (!file_.tensors.contains("probes.log_prob")) refuse_plain_model();
    const std::string& layers = file_.metadata["architecture"];
    const auto without_path = [](std::string_view line) { return line.substr(line.find(' ') + 1); };
    try {
      require_same_lines(architecture_of(outline), layers, place_ + ", architecture",
                         [&](auto a, auto b) { return without_path(a) == without_path(b); });
    } catch (const Error& error) {
      fail(error.what(), ". The file holds\n", declaration());
    }

    TensorFile renamed;
    std::istringstream lines(layers);
    for (const LayerOutline& layer : outline.layers) {
      std::string line;
      std::getline(lines, line);
      for (std::size_t i = 0; i < layer.block_count; ++i) {
        const std::string& ours = outline.blocks[layer.first_block + i].name;
        const std::string theirs = line.substr(0, line.find(' ')) + ours.substr(layer.path.size());
        if (auto found = file_.tensors.extract(theirs))
          renamed.tensors[ours] = std::move(found.mapped());
      }
    }
    return take_blocks<double>(renamed, outline, place_);
  }

  // A row for each probe.
  [[nodiscard]] Batch<double> probes(const std::string& name, int columns) const {
    const auto found = file_.tensors.find("probes." + name);
    if (found == file_.tensors.end())
      fail(place_, ": expected the tensor probes.", name, ", found none");
    const std::vector<double> numbers = found->second.values<double>();
    const std::vector<std::size_t>& first = file_.tensors.at("probes.log_prob").shape;
    const std::size_t rows = first.empty() ? 0 : first[0];
    if (rows == 0 || numbers.size() != rows * static_cast<std::size_t>(columns)) {
      fail(place_, ", tensor probes.", name, ": expected ", columns,
           " numbers for each of at least one probe, found the shape ",
           shape_text(found->second.shape));
    }
    return Eigen::Map<const Batch<double>>(numbers.data(), static_cast<Eigen::Index>(rows),
                                           columns);
  }

 private:
  [[noreturn]] void ask_to_convert(const char* found, const std::string& loading) const {
    fail(place_, ": expected a file from leftinv.from_torch, found ", found,
         ", which does not say what its module computes. In Python, build the module `flow` as for "
         "training, take some rows x of its data and c of its context, or None, and run\n"
         "import leftinv, safetensors.torch, torch\n",
         loading, "\nleftinv.from_torch(flow, x, context=c).save(",
         python_literal(std::filesystem::path(place_).replace_extension("leftinv.safetensors")),
         ")");
  }

  [[noreturn]] void refuse_plain_model() const {
    fail(place_, ": expected a file from leftinv.from_torch, found a model without PyTorch's ",
         "answers, such as one that was fitted since. Open it with load<F> or load_any");
  }

  std::string place_;
  TensorFile file_;
};

}  // namespace leftinv::detail
