// Loading and saving a model, and what it holds.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/c_interface/handle.hpp"
#include "leftinv/c_interface/interrupts.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/io/stored_tensor.hpp"
#include "leftinv/leftinv.h"
#include "leftinv/model/emit_c.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/model/half_precision.hpp"
#include "leftinv/runtime/file_names.hpp"
#include "leftinv/runtime/rounding.hpp"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c_interface;

namespace {

template <class Result>
Result property(const leftinv_model* model, Result otherwise, const auto& ask) {
  with(model, [&](const auto& any) { otherwise = ask(any); });
  return otherwise;
}

std::int64_t count_in(const leftinv_model* model, const auto& ask) {
  return property<std::int64_t>(model, -1, [&](const auto& any) {
    return static_cast<std::int64_t>(ask(network_of(any).outline()));
  });
}

const auto& item_at(const auto& items, std::int64_t index) {
  if (index < 0 || index >= std::ssize(items))
    fail("index: expected one from 0 to below ", items.size(), ", found ", index);
  return items[static_cast<std::size_t>(index)];
}

int write_shape(const leftinv_model* model, Space Outline::* space, std::int64_t* shape) {
  return property(model, -1, [&](const auto& any) {
    Extents extents = extents_of(network_of(any).outline().*space, any.grid());
    if (any.grid().is_scattered()) extents.rank = 2;  // channels and nodes
    std::copy_n(extents.size.begin(), extents.rank, present(shape, "shape"));
    return extents.rank;
  });
}

template <class T>
std::unique_ptr<leftinv_model> loaded(const char* path) {
  TensorFile beside;
  const AnyModel<T> any = any_model_of(read_any_model<T>(path, 0, &beside));
  std::vector<StoredProbe> probes;
  for (const auto& [name, tensor] : beside.tensors) {
    if (!name.starts_with(probe_prefix)) continue;
    probes.push_back({name.substr(probe_prefix.size()),
                      {tensor.shape.begin(), tensor.shape.end()},
                      tensor.template values<double>()});
  }
  return std::make_unique<leftinv_model>(
      leftinv_model{any, any.description(), beside.metadata[cpp_type_key], std::move(probes)});
}

StoredProbe copy_of(const leftinv_probe& probe) {
  const std::string name = present(probe.name, "a probe's name");
  if (probe.rank < 0) fail("probe ", name, ": expected a rank from 0, found ", probe.rank);
  if (probe.rank > 0) present(probe.shape, "a probe's shape");
  const std::vector<std::size_t> shape(probe.shape, probe.shape + probe.rank);
  const std::size_t size = element_count(shape, "probe " + name);
  if (size > 0) present(probe.numbers, "a probe's numbers");
  return {name, {shape.begin(), shape.end()}, {probe.numbers, probe.numbers + size}};
}

leftinv_half_report lasting(const HalfReport& found) {
  thread_local HalfReport report;
  thread_local std::vector<const char*> texts;
  report = found;
  texts.clear();
  for (const std::string& name : report.rounded) texts.push_back(name.c_str());
  for (const KeptMatrix& matrix : report.kept) texts.push_back(matrix.name.c_str());
  for (const KeptMatrix& matrix : report.kept) texts.push_back(matrix.reason.c_str());
  const std::int64_t rounded = std::ssize(report.rounded);
  const std::int64_t kept = std::ssize(report.kept);
  return {rounded,
          texts.data(),
          kept,
          texts.data() + rounded,
          texts.data() + rounded + kept,
          report.is_in_nats ? 1 : 0,
          report.mean_error,
          report.largest_error};
}

}  // namespace

const char* leftinv_error() { return last_error.c_str(); }

leftinv_interrupt leftinv_set_interrupt(leftinv_interrupt interrupt) {
  return std::exchange(watch, {interrupt}).interrupt;
}

leftinv_model* leftinv_load(const char* path, int bits) {
  std::unique_ptr<leftinv_model> model;
  guarded([&] {
    if (bits != 32 && bits != 64) fail("bits: expected 32 or 64, found ", bits);
    present(path, "path");
    model = bits == 32 ? loaded<float>(path) : loaded<double>(path);
  });
  return model.release();
}

leftinv_model* leftinv_copy(const leftinv_model* model) {
  std::unique_ptr<leftinv_model> copy;
  guarded([&] { copy = std::make_unique<leftinv_model>(*present(model, "model")); });
  return copy.release();
}

void leftinv_free(leftinv_model* model) { delete model; }

std::int64_t leftinv_inputs(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.inputs(); });
}

std::int64_t leftinv_outputs(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.outputs(); });
}

std::int64_t leftinv_context_size(const leftinv_model* model) {
  return property<std::int64_t>(model, -1, [](const auto& any) { return any.context_size(); });
}

int leftinv_input_shape(const leftinv_model* model, std::int64_t shape[4]) {
  return write_shape(model, &Outline::input, shape);
}

int leftinv_output_shape(const leftinv_model* model, std::int64_t shape[4]) {
  return write_shape(model, &Outline::output, shape);
}

const char* leftinv_description(const leftinv_model* model) {
  return property<const char*>(model, nullptr,
                               [&](const auto& /*any*/) { return model->description.c_str(); });
}

const char* leftinv_injectivity(const leftinv_model* model) {
  return property<const char*>(
      model, nullptr, [](const auto& any) { return to_string(any.injectivity().verdict); });
}

const char* leftinv_surjectivity(const leftinv_model* model) {
  return property<const char*>(
      model, nullptr, [](const auto& any) { return to_string(any.surjectivity().verdict); });
}

const char* leftinv_cpp_type(const leftinv_model* model) {
  return property<const char*>(model, nullptr,
                               [&](const auto& /*any*/) { return model->cpp_type.c_str(); });
}

int leftinv_set_cpp_type(leftinv_model* model, const char* cpp_type) {
  return guarded([&] { present(model, "model")->cpp_type = present(cpp_type, "cpp_type"); });
}

std::int64_t leftinv_number_count(const leftinv_model* model) {
  return count_in(model, [](const Outline& outline) { return outline.numbers; });
}

std::int64_t leftinv_parameter_count(const leftinv_model* model) {
  return count_in(model, [](const Outline& outline) { return outline.parameters; });
}

int leftinv_get_numbers(const leftinv_model* model, double* numbers) {
  return with(model, [&](const auto& any) {
    std::ranges::copy(network_of(any).stored(), present(numbers, "numbers"));
  });
}

int leftinv_set_numbers(leftinv_model* model, const double* numbers) {
  return with(model, [&]<class T>(AnyModel<T>& any) {
    const Outline& outline = network_of(any).outline();
    const auto given =
        checked_for_rounding<T>(outline, std::span(present(numbers, "numbers"), outline.numbers));
    const std::vector<T> rounded(given.begin(), given.end());
    changing(any, [&](Network<T>& network) { network.store(rounded, "numbers"); });
    model->forget_probes_and_spares();
  });
}

int leftinv_round_to_half(leftinv_model* model, std::int64_t rows, const double* points,
                          const double* context, std::int64_t context_rows,
                          leftinv_half_report* report) {
  return with(model, [&]<class T>(AnyModel<T>& any) {
    const Side side = leftinv_has_density(model) == 1 ? Side::output : Side::input;
    const auto table = table_at(points, rows, width_of(any, side), "points");
    const ContextRows contexts(any.context_size(), context, context_rows, rows);
    const Columns<T> columns{column_of<T>(table, rows), {}, column_of<T>(contexts.table(), rows)};
    const auto half =
        rows == 0 ? in_half_precision(any) : in_half_precision(any, Dataset<T>(columns));
    any = half.model;
    model->forget_probes_and_spares();
    if (report != nullptr) *report = lasting(half);
  });
}

int leftinv_has_density(const leftinv_model* model) {
  return property(model, -1, [](const auto& any) {
    return network_of(any).definition().claims.has_density() ? 1 : 0;
  });
}

std::int64_t leftinv_block_count(const leftinv_model* model) {
  return count_in(model, [](const Outline& outline) { return outline.blocks.size(); });
}

int leftinv_get_block(const leftinv_model* model, std::int64_t index, leftinv_block* block) {
  return with(model, [&](const auto& any) {
    const NamedBlock& found = item_at(network_of(any).outline().blocks, index);
    *present(block, "block") = {found.name.c_str(), static_cast<std::int64_t>(found.offset),
                                found.rows, found.columns};
  });
}

std::int64_t leftinv_probe_count(const leftinv_model* model) {
  return property<std::int64_t>(model, -1,
                                [&](const auto& /*any*/) { return std::ssize(model->probes); });
}

int leftinv_get_probe(const leftinv_model* model, std::int64_t index, leftinv_probe* probe) {
  return guarded([&] {
    const StoredProbe& found = item_at(present(model, "model")->probes, index);
    *present(probe, "probe") = {found.name.c_str(), std::ssize(found.shape), found.shape.data(),
                                found.numbers.data()};
  });
}

int leftinv_set_probes(leftinv_model* model, std::int64_t count, const leftinv_probe* probes) {
  return guarded([&] {
    if (count < 0) fail("probes: expected a count from 0, found ", count);
    std::vector<StoredProbe> copies;
    for (std::int64_t i = 0; i < count; ++i) {
      StoredProbe next = copy_of(present(probes, "probes")[i]);
      if (std::ranges::count(copies, next.name, &StoredProbe::name) > 0)
        fail("probes: expected each name once, found '", next.name, "' twice");
      copies.push_back(std::move(next));
    }
    present(model, "model")->probes = std::move(copies);
  });
}

int leftinv_save(const leftinv_model* model, const char* path) {
  return with(model, [&](const auto& any) {
    TensorFile beside;
    if (!model->cpp_type.empty()) beside.metadata[cpp_type_key] = model->cpp_type;
    for (const StoredProbe& probe : model->probes) {
      beside.tensors[std::string(probe_prefix) + probe.name] =
          StoredTensor::of<double>(probe.numbers, {probe.shape.begin(), probe.shape.end()});
    }
    save_network(network_of(any), present(path, "path"), &beside);
  });
}

int leftinv_emit_c(const leftinv_model* model, const char* name, const char* path) {
  return with(model,
              [&](const auto& any) { emit_c(any, present(name, "name"), present(path, "path")); });
}
