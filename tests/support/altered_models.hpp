// Model files whose graphs are altered at random, and a use of all that such a model offers.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <leftinv/any_model.hpp>
#include <leftinv/runtime/model_file.hpp>
#include <limits>
#include <memory>
#include <vector>

namespace leftinv::testing {

class Alterer {
 public:
  explicit Alterer(Seed seed) : random_(seed) {}

  // One small change, so that most of the checks still pass and the rest of the model is reached.
  void alter(detail::TensorFile& file) {
    detail::StoredTensor& graph = file.tensors.at(detail::graph_tensor);
    if (one_in(8)) {
      graph.bytes[random_.below(graph.bytes.size())] = static_cast<char>(near(0));
      return;
    }
    detail::Definition definition = detail::read_graph(graph.bytes);
    one_in(6) ? alter(definition) : alter(script_in(definition));
    graph.bytes = detail::graph_bytes(definition);
    graph.shape = {graph.bytes.size()};
    file.metadata["architecture"] = detail::architecture_of(definition.outline);
  }

 private:
  bool one_in(std::size_t count) { return random_.below(count) == 0; }
  auto& one_of(auto& items) { return items[random_.below(items.size())]; }

  int near(int number) {
    static constexpr std::array extremes{0,
                                         1,
                                         -1,
                                         2,
                                         3,
                                         64,
                                         4096,
                                         46341,
                                         1 << 20,
                                         1 << 30,
                                         std::numeric_limits<int>::max(),
                                         std::numeric_limits<int>::min()};
    return one_in(3) ? one_of(extremes) : static_cast<int>(number + random_.below(7) - 3);
  }

  void change(int& number) { number = near(number); }

  detail::Script& script_in(detail::Definition& definition) {
    std::vector<detail::Script*> all;
    for (auto* list : {&definition.forward, &definition.inverse}) {
      for (detail::Script& each : *list) all.push_back(&each);
    }
    for (auto* each : {&definition.features, &definition.log_density, &definition.from_noise}) {
      if (*each) all.push_back(&**each);
    }
    return all.empty() ? definition.forward.emplace_back() : *one_of(all);
  }

  void alter(detail::Definition& definition) {
    detail::Outline& outline = definition.outline;
    std::vector<int*> numbers{&outline.context_size, &definition.noise.normal,
                              &definition.noise.uniform};
    std::vector<Space*> spaces{&outline.input, &outline.output};
    if (!outline.layers.empty()) {
      detail::LayerOutline& layer = one_of(outline.layers);
      spaces.insert(spaces.end(), {&layer.input, &layer.output});
      if (one_in(4)) layer.start = Start::standardising;
    }
    for (Space* space : spaces)
      numbers.insert(numbers.end(), {&space->channels, &space->height, &space->width, &space->dim});
    if (!outline.blocks.empty()) {
      detail::NamedBlock& block = one_of(outline.blocks);
      numbers.insert(numbers.end(), {&block.rows, &block.columns, &block.limit});
      if (one_in(2)) {
        block.trainable = !block.trainable;
        block.holds = Holds::anything;
        return;
      }
    }
    change(*one_of(numbers));
  }

  void alter(detail::Script& script) {
    if (script.statements.empty() || one_in(16)) return change(script.result);
    const std::size_t position = random_.below(script.statements.size());
    detail::Statement& statement = script.statements[position];
    const auto earlier = static_cast<int>(random_.below(position + 1));
    switch (random_.below(8)) {
      case 0: statement = detail::Statement(one_of(script.statements)); break;
      case 1: statement.name = one_of(script.statements).name; break;
      case 2: statement.inputs.resize(random_.below(statement.inputs.size() + 2), earlier); break;
      case 3:
        if (statement.function != nullptr) alter(statement.function);
        break;
      case 4:
      case 5:
        if (!statement.integers.empty()) return change(one_of(statement.integers));
        [[fallthrough]];
      default:
        if (!statement.inputs.empty())
          one_of(statement.inputs) = one_in(8) ? near(earlier) : earlier;
    }
  }

  void alter(detail::SharedFunction& function) {
    static constexpr std::array numbers{
        0.0, -1.0, 0.5, 3.0, 1e9, -1e300, 5e-324, Interval::infinity, detail::not_a_number};
    const detail::Trace& trace = function->trace();
    detail::UncheckedFunction changed{trace.inputs,
                                      {trace.nodes, trace.nodes + trace.size},
                                      {trace.results, trace.results + trace.outputs},
                                      trace.course};
    detail::Node& node = one_of(changed.nodes);
    node.value = one_of(numbers);
    if (node.op != detail::Op::constant)
      node.op = static_cast<detail::Op>(1 + random_.below(static_cast<int>(detail::Op::select)));
    if (one_in(4))
      (one_in(2) ? changed.course.low : changed.course.high) = {one_of(numbers), one_in(2),
                                                                one_in(2), one_of(numbers)};
    function = detail::checked(changed);
  }

  Random random_;
};

// Returns whether it did not throw an Error. Any other exception is a finding.
inline bool goes_through(const auto& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Returns whether the file loads.
template <class T>
bool use_in_every_way(const std::filesystem::path& path) {
  return goes_through([&] {
    AnyModel<T> loaded = load_any<T>(path, {.memory = 16 << 20});
    const Batch<T> context = Batch<T>::Constant(11, loaded.context_size(), 0.5);
    const AnyModel<T> model = context.cols() > 0 ? loaded.given(context.topRows(1)) : loaded;
    const Batch<T> x = Batch<T>::Constant(context.rows(), model.inputs(), 0.25);
    const Batch<T> y = model(x);
    const auto ask = [](const auto& question) {
      goes_through([&] { static_cast<void>(question()); });
    };
    ask([&] { return model.checked_inverse(y.topRows(1)); });
    ask([&] { return model.log_prob(y); });
    ask([&] { return model.sample(1, Seed{1}); });
    ask([&] { return score(model)(y.topRows(1)); });
    ask([&] { return emit_c(model, "net"); });
    ask([&] {
      return fit(loaded, Dataset<T>(x, y).given(context), SquaredError{},
                 {.steps = 1, .threads = 1, .progress = false});
    });
  });
}

}  // namespace leftinv::testing
