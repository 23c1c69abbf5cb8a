// Processor time to read a file, and one ten times its size. Linear time gives a ratio near 10.
// Also the peak memory of reading the larger one, over its size.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>
#include <string>

#include "leftinv/io/safetensors.hpp"
#include "leftinv/io/table.hpp"
#include "measure.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using std::filesystem::path;

void write_gaussian_table(const path& file, int rows, int columns) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Table table;
  for (int column = 0; column < columns; ++column) {
    table.names.push_back(std::to_string(column) + "th");
  }
  table.values = Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return normal(random); });
  write_table(file, table);
}

void write_tensors(const path& file, int count) {
  detail::TensorFile contents;
  for (int k = 0; k < count; ++k) contents.tensors[std::to_string(k)] = {"U8", {4}, "abcd"};
  detail::write_safetensors(file, contents);
}

// In a child, so that no earlier peak counts and no freed memory stays with this process.
double peak_bytes_of(const auto& work) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0) detail::fail("a child failed");
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

void print_memory(const char* name, const char* file_name, const auto& write, const auto& read) {
  const testing::Scratch scratch;
  const path file = scratch.path(file_name);
  peak_bytes_of([&] { write(file, 200'000); });
  const double bytes = peak_bytes_of([&] { bench::keep(read(file)); });
  std::printf("%-28s %9.1f\n", name, bytes / static_cast<double>(std::filesystem::file_size(file)));
}

// `write` takes the file and a size.
void compare(const char* name, const char* file_name, const auto& write, const auto& read) {
  const testing::Scratch scratch;
  const path file = scratch.path(file_name);
  const auto seconds_at = [&](int size) {
    write(file, size);
    return bench::seconds_of([&] { bench::keep(read(file)); }, 0.2);
  };
  const double small = seconds_at(20'000);
  const double large = seconds_at(200'000);
  const double megabytes = static_cast<double>(std::filesystem::file_size(file)) / 1e6;
  std::printf("%-28s %9.4f %9.4f %6.1f %6.0f\n", name, small, large, large / small,
              megabytes / large);
}

}  // namespace

int main() {
  const auto tall = [](const path& file, int size) { write_gaussian_table(file, size, 10); };
  const auto wide = [](const path& file, int size) { write_gaussian_table(file, 10, size); };
  const auto table = [](const path& file) { return read_table(file); };
  std::printf("peak memory over the file's size, for N = 200,000\n");
  print_memory("CSV, N rows of 10", "table.csv", tall, table);
  print_memory("CSV, 10 rows of N", "table.csv", wide, table);
  print_memory(".npy, N rows of 10", "table.npy", tall, table);
  std::printf("%-28s %9s %9s %6s %6s\n", "seconds for N =", "20,000", "200,000", "ratio", "MB/s");
  compare("CSV, N rows of 10", "table.csv", tall, table);
  compare("CSV, 10 rows of N", "table.csv", wide, table);
  compare(".npy, N rows of 10", "table.npy", tall, table);
  compare("safetensors, N tensors", "tensors", write_tensors, detail::read_safetensors);
}
