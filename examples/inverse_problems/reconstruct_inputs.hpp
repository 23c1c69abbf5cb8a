// The files of a user's own problem, read and checked against each other.
#pragma once

#include <complex>
#include <cstdlib>
#include <filesystem>
#include <leftinv/inverse_problems/likelihood.hpp>
#include <leftinv/io/npy.hpp>
#include <regex>
#include <string>
#include <vector>

namespace examples {

struct ProblemFiles {
  std::filesystem::path train;
  std::string shape;
  std::filesystem::path matrix;
  std::filesystem::path measurements;
  std::string noise;
};

// The numbers of a .npy file, with a row for each index of its first axis. A file of rank 1 is one
// row. A complex row is its real parts and then its imaginary ones.
struct FileRows {
  std::string place;
  std::vector<std::size_t> shape;
  bool is_complex;
  leftinv::Batch<double> values;

  explicit FileRows(const std::filesystem::path& path) : place(path.string()) {
    using leftinv::detail::fail;
    leftinv::detail::NpyFile file(path);
    shape = file.shape();
    is_complex = file.is_complex();
    if (shape.empty() || file.count() == 0)
      fail(place, ": expected rows of numbers, found the shape ", shape_text());
    const auto rows = static_cast<Eigen::Index>(shape.size() == 1 ? 1 : shape[0]);
    const auto columns = static_cast<Eigen::Index>(file.count()) / rows;
    if (is_complex) {
      leftinv::Batch<std::complex<double>> numbers(rows, columns);
      file.read_into<std::complex<double>>(numbers.data());
      values = leftinv::split_complex(numbers);
    } else {
      values.resize(rows, columns);
      file.read_into<double>(values.data());
    }
    for (Eigen::Index i = 0; i < values.size(); ++i) {
      if (leftinv::detail::is_finite(values.data()[i])) continue;
      fail(place, ", row ", i / values.cols(), ", column ", i % columns,
           ": expected a finite number, found ", values.data()[i]);
    }
  }

  [[nodiscard]] Eigen::Index columns() const { return values.cols() / (is_complex ? 2 : 1); }
  [[nodiscard]] std::string shape_text() const { return leftinv::detail::shape_text(shape); }

  void require_columns(Eigen::Index count, const std::string& reason) const {
    if (columns() == count) return;
    leftinv::detail::fail(place, ": expected rows of ", count, " numbers, ", reason,
                          ", found the shape ", shape_text(),
                          values.rows() == count ? "; is it transposed?" : "");
  }

  void require_real() const {
    if (is_complex) leftinv::detail::fail(place, ": expected real numbers, found complex ones");
  }
};

// WIDTH, HEIGHTxWIDTH or CHANNELSxHEIGHTxWIDTH. Images of rank 3 or 4 have a shape of their own.
inline leftinv::Space space_of(const std::string& shape, const FileRows& images) {
  using leftinv::detail::fail;
  std::vector<Eigen::Index> sides{1, 1, 1};
  const std::vector<Eigen::Index> own(images.shape.begin() + 1, images.shape.end());
  if (shape.empty()) {
    if (own.size() < 2 || own.size() > 3)
      fail("--shape: expected one such as 32x32 for the flattened images of ", images.place,
           ", found none");
    sides.insert(sides.end(), own.begin(), own.end());
  } else {
    std::smatch match;
    if (!std::regex_match(shape, match, std::regex(R"((?:(\d{1,9})x)??(?:(\d{1,9})x)?(\d{1,9}))")))
      fail("--shape: expected HEIGHTxWIDTH, such as 32x32, found '", shape, "'");
    for (std::size_t i = 1; i < match.size(); ++i)
      if (match[i].matched) sides.push_back(std::stol(match[i]));
  }
  const auto side = [&](std::size_t back) { return sides[sides.size() - back]; };
  const leftinv::Space space = leftinv::image_space(side(3), side(2), side(1));
  images.require_columns(space.size(), "for --shape " + shape);
  const auto without_ones = [](std::vector<Eigen::Index> all) {
    std::erase(all, 1);
    return all;
  };
  if (own.size() > 1 && without_ones(own) != without_ones(sides))
    fail(images.place, ": expected images of ", shape, ", found the shape ", images.shape_text());
  return space;
}

struct UserProblem {
  leftinv::Space space;
  leftinv::Batch<double> images;
  leftinv::Batch<double> matrix;  // a complex one has its real parts above its imaginary ones
  leftinv::Batch<double> y;
  leftinv::Batch<double> deviations;  // none for counts

  explicit UserProblem(const ProblemFiles& files) {
    using leftinv::detail::fail;
    FileRows train(files.train);
    train.require_real();
    space = space_of(files.shape, train);
    FileRows a(files.matrix);
    a.require_columns(space.size(), "one for each pixel");
    FileRows measured(files.measurements);
    measured.require_columns(a.values.rows(), "one for each row of " + a.place);
    if (a.is_complex != measured.is_complex) {
      fail(measured.place, ": expected ", a.is_complex ? "complex" : "real", " numbers, as ",
           a.place, " has, found ", a.is_complex ? "real" : "complex", " ones");
    }
    if (a.values.isZero(0))
      fail(a.place, ": expected a matrix that measures something, found zeros");
    read_noise(files.noise, measured);
    images = std::move(train.values);
    y = std::move(measured.values);
    if (a.is_complex) {
      matrix.resize(y.cols(), space.size());
      matrix << a.values.leftCols(space.size()), a.values.rightCols(space.size());
    } else {
      matrix = std::move(a.values);
    }
  }

  // The noise of `rows` measurements. They take the rows of `deviations` in turn, cyclically.
  [[nodiscard]] leftinv::NoiseModel noise(Eigen::Index rows) const {
    if (deviations.size() == 0) return leftinv::PoissonNoise{};
    if (deviations.rows() == 1) return deviations;
    return deviations.replicate(rows / deviations.rows() + 1, 1).topRows(rows);
  }

 private:
  void read_noise(const std::string& text, const FileRows& measured) {
    using leftinv::detail::fail;
    if (text == "poisson") return measured.require_real();
    if (text.ends_with(".npy")) {
      const FileRows levels(text);
      levels.require_real();
      levels.require_columns(measured.columns(), "one for each measurement");
      if (levels.values.rows() != 1 && levels.values.rows() != measured.values.rows()) {
        fail(text, ": expected one row or ", measured.values.rows(), ", found ",
             levels.values.rows());
      }
      deviations = levels.values.replicate(1, measured.is_complex ? 2 : 1);
      return;
    }
    char* end = nullptr;
    deviations.setConstant(1, 1, std::strtod(text.c_str(), &end));
    if (end == text.c_str() || *end != 0)
      fail("--noise: expected a deviation, a .npy file of them, or poisson, found '", text, "'");
  }
};

}  // namespace examples
