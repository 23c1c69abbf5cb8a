// A .npy file as a matrix that stays on disk. The system reads its pages as they are touched.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <Eigen/Core>
#include <bit>
#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "leftinv/io/mappings.hpp"
#include "leftinv/io/npy.hpp"

namespace leftinv {

// Copies share the mapping. The file must not shrink while one exists.
template <std::floating_point T>
class MappedMatrix : public Eigen::Map<const detail::RowMajorMatrix<T>> {
 public:
  explicit MappedMatrix(const std::filesystem::path& path) : MappedMatrix(open_file(path)) {}

 private:
  struct Mapping {
    std::shared_ptr<const T> numbers;
    std::size_t rows;
    std::size_t columns;
  };

  explicit MappedMatrix(Mapping mapping)
      : MappedMatrix::Map(mapping.numbers.get(), static_cast<Eigen::Index>(mapping.rows),
                          static_cast<Eigen::Index>(mapping.columns)),
        numbers_(std::move(mapping.numbers)) {}

  static Mapping open_file(const std::filesystem::path& path) {
    detail::InputFile file(path);
    const std::size_t length = file.remaining();
    const detail::NpyHeader header = detail::read_npy_header(file);
    detail::require_real(header, file.name());
    const auto& [type, fortran_order, shape, is_complex] = header;
    if (shape.size() != 2) detail::refuse_rank(path, "2", shape);
    const std::size_t start = length - file.remaining();
    if (type.kind != detail::ElementKind::ieee_float || type.size != sizeof(T) ||
        type.order != std::endian::native || fortran_order || start % sizeof(T) != 0) {
      detail::fail(file.name(), ": expected float", 8 * sizeof(T),
                   " in C order, found another type or order, which only read_matrix converts");
    }
    // The readers' limit on elements guards memory, so it does not apply here.
    const bool overflows = shape[1] > 0 && shape[0] > PTRDIFF_MAX / sizeof(T) / shape[1];
    file.require_exactly(overflows ? PTRDIFF_MAX : shape[0] * shape[1] * sizeof(T),
                         "data for the shape " + detail::shape_text(shape));

    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* const address = mmap(nullptr, length, PROT_READ, MAP_SHARED, descriptor, 0);
    const int error = errno;
    close(descriptor);
    if (address == MAP_FAILED)
      detail::fail(file.name(), ": cannot map: ", std::generic_category().message(error));
    const auto unmap = [address, length](const T* /*numbers*/) { munmap(address, length); };
    const std::shared_ptr<const T> numbers(static_cast<const T*>(address) + start / sizeof(T),
                                           unmap);
    detail::Mappings::add(numbers, length - start);
    return {numbers, shape[0], shape[1]};
  }

  std::shared_ptr<const T> numbers_;
};

}  // namespace leftinv
