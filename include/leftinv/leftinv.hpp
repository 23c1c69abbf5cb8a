// The language, models, training, files and C output.
#pragma once

#include "leftinv/any_model.hpp"
#include "leftinv/dsl.hpp"
#include "leftinv/model/bounds.hpp"
#include "leftinv/model/composition.hpp"
#include "leftinv/model/model.hpp"
