// The Eigen types that models take and return.
#pragma once

#include <Eigen/Core>

namespace leftinv {

// Each row is a sample. Images and fields are flattened channel by channel.
template <class T, int N = Eigen::Dynamic>
using Batch = Eigen::Matrix<T, Eigen::Dynamic, N, N == 1 ? Eigen::ColMajor : Eigen::RowMajor>;

template <class T, int N = Eigen::Dynamic>
using Point = Eigen::Matrix<T, N, 1>;

}  // namespace leftinv
