// The language, models, training, files and C output.
#pragma once

#include "leftinv/dsl.hpp"
#include "leftinv/emit/c_header.hpp"
#include "leftinv/model/composition.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/training/checkpoint.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/model/gradient.hpp"
