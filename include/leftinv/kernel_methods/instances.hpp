// The slow parts to compile are templates, if only of an unused argument, so that a program of many
// files can compile them once: all files define LEFTINV_SHARED_KERNELS, and one of them also
// LEFTINV_COMPILE_KERNELS. The others then do not even read the draws and the stages of limits.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "leftinv/kernel_methods/basic_kernels.hpp"
#include "leftinv/kernel_methods/components.hpp"
#include "leftinv/kernel_methods/feature_sums.hpp"
#include "leftinv/kernel_methods/limiting_kernel.hpp"
#include "leftinv/kernel_methods/ridge.hpp"
#include "leftinv/kernel_methods/svm.hpp"

#ifdef LEFTINV_COMPILE_KERNELS
#define LEFTINV_ONCE template
#else
#define LEFTINV_ONCE extern template
#endif

namespace leftinv {

LEFTINV_ONCE RowMatrix KernelExpansion::evaluate<>(const RowMatrix&, int) const;
LEFTINV_ONCE LinearReadout FeatureSums::solve_here<>(const FeatureRidgeOptions&) const;
LEFTINV_ONCE void FeatureSums::add_products<>(const RowMatrix&);

namespace detail {

LEFTINV_ONCE RowMatrix transposed<>(const RowMatrix&);
LEFTINV_ONCE RowMatrix times<>(const RowMatrix&, const RowMatrix&);
LEFTINV_ONCE RowMatrix inner_products<>(const RowMatrix&, const RowMatrix&);
LEFTINV_ONCE RowMatrix rbf_block<>(const RowMatrix&, const RowMatrix&, double);
LEFTINV_ONCE RowMatrix gram_of<>(const AnyKernel&, const RowMatrix&, const RowMatrix&, int,
                                 const char*);
LEFTINV_ONCE Spectrum raw_spectrum<>(const RowMatrix&, bool, const char*, double);
LEFTINV_ONCE RowMatrix solve_shifted<>(RowMatrix, double, const RowMatrix&, const char*, double);
LEFTINV_ONCE void choose_alpha<>(KernelRidge&, const RowMatrix&, const RowMatrix&,
                                 const std::vector<double>&, bool);
LEFTINV_ONCE LinearReadout
streamed_ridge<>(Eigen::Index, Eigen::Index, Eigen::Index,
                 const std::function<void(FeatureSums&, Eigen::Index, Eigen::Index)>&,
                 const FeatureRidgeOptions&);
LEFTINV_ONCE void draw_units(const UnitLaw&, int, std::span<double>, std::span<double>,
                             std::span<double>, Random&);
LEFTINV_ONCE LimitStage LimitBuilder::stack<>(LimitStage, std::vector<LimitLayer>);
LEFTINV_ONCE LimitStage LimitBuilder::join<>(LimitStage, LimitStage, bool);
LEFTINV_ONCE RowMatrix second_moments<void>(const UnitLaw&);

}  // namespace detail
}  // namespace leftinv

#undef LEFTINV_ONCE
