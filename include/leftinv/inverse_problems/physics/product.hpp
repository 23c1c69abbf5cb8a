// The product of two matrices by the library's own loops, whatever the flags of the user's file.
#pragma once

#include <algorithm>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/numbers.hpp"
#include "leftinv/cpu/loops.hpp"

namespace leftinv::detail {

template <class T>
Batch<T> product_of(const Batch<T>& a, const Batch<T>& b) {
  Numbers<T> padded(b.size() + padding);
  std::copy_n(b.data(), b.size(), padded.data());
  Batch<T> out(a.rows(), b.cols());
  multiply<T>({static_cast<int>(a.rows()), static_cast<int>(a.cols()), static_cast<int>(b.cols()),
               a.data(), a.cols(), 1, padded.data(), b.cols(), out.data(), b.cols()});
  return out;
}

}  // namespace leftinv::detail
