// Gaussian processes on any kernel. See docs/gaussian-processes.md.
#pragma once

#include "leftinv/kernel_methods/gp/files.hpp"
#include "leftinv/kernel_methods/gp/fit.hpp"
#include "leftinv/kernels.hpp"
