// The program that the Python package compiles for a type: it saves a new model of that type.
// It makes no Model, and so needs no library's headers but Hana's.
#pragma once

#include <cstdio>
#include <exception>
#include <fstream>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/layers/on.hpp"
#include "leftinv/model/network_text.hpp"
#include "leftinv/runtime/files.hpp"

namespace leftinv::detail {

// The file holds doubles: for each node its `dim` coordinates, and then its weight.
inline Grid scattered_in(const char* path, int dim) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::vector<double>> points;
  std::vector<double> weights;
  std::vector<double> row(dim + 1);
  while (file.read(reinterpret_cast<char*>(row.data()),
                   std::ssize(row) * std::streamsize{sizeof(double)})) {
    points.emplace_back(row.begin(), row.end() - 1);
    weights.push_back(row.back());
  }
  return Grid::scattered(points, weights);
}

// Usage: PROGRAM SEED PATH, where PATH may hold scattered nodes until the model replaces them.
template <class F, class T>
int save_new_model(Grid (*make_grid)(const char* path), char** arguments) {
  static_assert(rule::Obeyed<decltype(as_model<F>())>);
  // A stand-in keeps a broken rule to one error.
  using Sound = std::conditional_t<rule::Obeyed<decltype(as_model<F>())>, F, On<Vec<1>>>;
  try {
    const auto definition = definition_of<Sound, T>(make_grid(arguments[2]));
    const std::vector<double> numbers =
        first_numbers<Sound>(definition->outline, Seed{std::stoull(arguments[1])});
    const Network<T> network(definition, std::span(numbers));
    network.require_factors();
    save_network(network, arguments[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}

}  // namespace leftinv::detail
