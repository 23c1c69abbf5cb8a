// Random layers, the kernels that they generate, and kernel methods. See docs/kernels.md.
#pragma once

#include "leftinv/kernel_methods/basic_kernels.hpp"
#include "leftinv/kernel_methods/components.hpp"
#include "leftinv/kernel_methods/dimensions.hpp"
#include "leftinv/kernel_methods/features.hpp"
#include "leftinv/kernel_methods/in_degree.hpp"
#include "leftinv/kernel_methods/learning_curve.hpp"
#include "leftinv/kernel_methods/limiting_kernel.hpp"
#include "leftinv/kernel_methods/radial_kernels.hpp"
#include "leftinv/kernel_methods/readout_files.hpp"
#include "leftinv/kernel_methods/ridge.hpp"
#include "leftinv/kernel_methods/svm.hpp"
